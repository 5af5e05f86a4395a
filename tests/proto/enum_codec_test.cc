// Every value of each enum of the wire is in its table, and paired with the right one of core's.
#include <vector>

#include "proto/conv_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/iteration_codec.h"
#include "proto/structure_codec.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;

// What `decode` makes of each number from 0 to `last`.
template <typename Wire>
auto Meanings(Wire last, auto decode) {
  std::vector<decltype(decode(last))> meanings;
  for (int number = 0; number <= last; ++number)
    meanings.push_back(decode(static_cast<Wire>(number)));
  return meanings;
}

// The same for a field of an Epilogue, which must also survive being sent again.
template <typename Wire, typename Core>
auto MeaningsInEpilogue(Wire last, void (v1::Epilogue::*set)(Wire),
                        Core StatedEpilogue<const v1::Operand*>::*read,
                        Core StatedEpilogue<v1::Operand>::*written) {
  return Meanings(last, [&](Wire value) {
    v1::Epilogue message;
    (message.*set)(value);
    StatedEpilogue<v1::Operand> again;
    again.*written = Must(DecodeEpilogue(message)).*read;
    return Must(DecodeEpilogue(EncodeEpilogue(again))).*read;
  });
}

TEST(EnumCodec, PairsThoseOfAnEpilogue) {
  using Read = StatedEpilogue<const v1::Operand*>;
  using Written = StatedEpilogue<v1::Operand>;
  EXPECT_THAT(
      MeaningsInEpilogue(v1::Activation_MAX, &v1::Epilogue::set_activation, &Read::activation,
                         &Written::activation),
      ElementsAre(Activation::kNone, Activation::kRelu, Activation::kReluSq, Activation::kGelu,
                  Activation::kGeluTanh, Activation::kSilu, Activation::kTanh));
  EXPECT_THAT(
      MeaningsInEpilogue(v1::Gate_MAX, &v1::Epilogue::set_gate, &Read::gate, &Written::gate),
      ElementsAre(Gate::kNone, Gate::kGlu, Gate::kSwiglu, Gate::kReglu, Gate::kGeglu,
                  Gate::kSwigluOai));
  EXPECT_THAT(MeaningsInEpilogue(v1::Pairing_MAX, &v1::Epilogue::set_pairing, &Read::pairing,
                                 &Written::pairing),
              ElementsAre(Pairing::kInterleaved, Pairing::kInterleaved, Pairing::kConcatenated));
  EXPECT_THAT(
      MeaningsInEpilogue(v1::Order_MAX, &v1::Epilogue::set_order, &Read::order, &Written::order),
      ElementsAre(Order::kRowMajor, Order::kRowMajor, Order::kColumnMajor));
}

TEST(EnumCodec, PairsThoseOfAConvolution) {
  EXPECT_THAT(Meanings(v1::ConvKind_MAX, [](auto kind) { return Must(DecodeConvKind(kind)); }),
              ElementsAre(ConvKind::kFprop, ConvKind::kFprop, ConvKind::kDgrad, ConvKind::kWgrad));
  const auto mode = [](v1::ConvMode value) {
    v1::ConvGeometry message;
    message.set_mode(value);
    return Must(DecodeConvGeometry(message)).mode;
  };
  EXPECT_THAT(Meanings(v1::ConvMode_MAX, mode),
              ElementsAre(ConvMode::kCrossCorrelation, ConvMode::kCrossCorrelation,
                          ConvMode::kConvolution));
}

TEST(EnumCodec, PairsThoseOfAnIteration) {
  v1::SolveSettings settings;
  const auto method = [&](v1::SolveMethod value) {
    settings.set_method(value);
    return Must(DecodeSettings(settings)).method;
  };
  EXPECT_THAT(Meanings(v1::SolveMethod_MAX, method),
              ElementsAre(SolveMethod::kCg, SolveMethod::kCg, SolveMethod::kBicgstab));
  const auto preconditioner = [&](v1::Preconditioner value) {
    settings.set_preconditioner(value);
    return Must(DecodeSettings(settings)).preconditioner;
  };
  EXPECT_THAT(Meanings(v1::Preconditioner_MAX, preconditioner),
              ElementsAre(Preconditioner::kNone, Preconditioner::kJacobi));
  const auto stop = [](v1::Stop value) {
    v1::Convergence message;
    message.set_stop(value);
    return DecodeConvergence(message).stop;
  };
  EXPECT_THAT(Meanings(v1::Stop_MAX, stop),
              ElementsAre(Stop::kBreakdown, Stop::kConverged, Stop::kMaxIterations,
                          Stop::kStagnated, Stop::kBreakdown));
}

TEST(EnumCodec, PairsThoseOfAVersion) {
  EXPECT_THAT(Meanings(v1::LabelKind_MAX, DecodeLabelKind),
              ElementsAre(LabelKind::kNone, LabelKind::kInteger, LabelKind::kText));
  const auto symmetry = [](v1::Symmetry value) {
    v1::Structure message;
    message.set_symmetry(value);
    return Must(DecodeStructure(message)).symmetry;
  };
  using enum SymmetryClass;
  EXPECT_THAT(Meanings(v1::Symmetry_MAX, symmetry),
              ElementsAre(std::nullopt, kSymmetric, kHermitian, kSkewSymmetric, kPattern, kNone));
}

TEST(EnumCodec, NeverSendsAValueThatItsTableLacksAsTheDefault) {
  EXPECT_THAT(DecodeEpilogue(EncodeEpilogue({.activation = static_cast<Activation>(77)})),
              Fails(reason::kInvalidField, "activation is -1"));
}

}  // namespace
}  // namespace sparsewire
