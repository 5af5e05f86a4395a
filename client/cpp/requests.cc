#include "client/cpp/requests.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "client/cpp/slices.h"
#include "core/canonical.h"
#include "core/index_checks.h"
#include "proto/array_codec.h"
#include "proto/conv_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/iteration_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

// Gathers the operands of one message.
class OperandWriter {
 public:
  explicit OperandWriter(int64_t limit) : limit_(limit) {}

  absl::Status Write(const char* field, const Source& source, v1::Operand* message) {
    if (const auto* reference = std::get_if<Reference>(&source)) {
      message->set_name(reference->ToString());
      return absl::OkStatus();
    }
    const auto& array = std::get<Array>(source);
    RETURN_IF_ERROR(CheckFits(field, BytesToSend(array)));
    *message->mutable_array() = EncodeArray(WithoutGaps(array), payloads_);
    return absl::OkStatus();
  }

  absl::Status Write(const StatedEpilogue<Source>& epilogue, v1::Epilogue* message) {
    const auto write = [this](const char* field,
                              const Source& source) -> absl::StatusOr<v1::Operand> {
      v1::Operand operand;
      RETURN_IF_ERROR(Write(field, source, &operand));
      return operand;
    };
    ASSIGN_OR_RETURN(const auto written, Translate<v1::Operand>(epilogue, write));
    *message = EncodeEpilogue(written);
    return absl::OkStatus();
  }

  template <typename Request>
  absl::StatusOr<absl::Cord> Finish(Request& request, const v1::Destination* store_as) const {
    if (store_as != nullptr) *request.mutable_store_as() = *store_as;
    if (payloads_.size() > kMostPayloads) {
      return Error(reason::kTooLarge, "the request has more than ", kMostPayloads, " arrays");
    }
    RETURN_IF_ERROR(CheckFits("the request", SerializedSize(request, payloads_)));
    return SerializeMessage(request, payloads_);
  }

 private:
  absl::Status CheckFits(const char* what, int64_t bytes) const {
    if (bytes <= limit_) return absl::OkStatus();
    return Error(reason::kTooLarge, what, " takes ", bytes,
                 " bytes, but the server's largest message is ", limit_);
  }

  const int64_t limit_;
  std::vector<Elements> payloads_;
};

absl::Status CheckReadable(const Array& array) {
  RETURN_IF_ERROR(CheckOutline(array));
  if (array.values.data() == nullptr && !array.values.empty()) {
    return Error(reason::kInvalidField, "values has ", array.values.size(),
                 " elements, but its data is null");
  }
  if (array.batch_offsets.empty()) return absl::OkStatus();
  return CheckOffsets("batch_offsets", array.batch_offsets,
                      array.values.size() / array.block_size());
}

absl::StatusOr<Source> DenseSourceOf(const char* field, const Operand& operand) {
  const auto* array = std::get_if<Array>(&operand);
  if (array == nullptr || array->format == Format::kDense) return SourceOf(field, operand);
  return Error(reason::kInvalidField, field, ".format is ", NameOf(array->format),
               ", but must be dense");
}

// `first`, and then those of the epilogue.
std::vector<Source*> SourcesOf(std::vector<Source*> first, StatedEpilogue<Source>& epilogue) {
  for (std::optional<Source>* operand : epilogue.operands()) {
    if (*operand) first.push_back(&**operand);
  }
  return first;
}

// `first`, and then the names among the sources.
std::vector<absl::string_view> NamesOf(std::span<const Source* const> sources,
                                       std::vector<absl::string_view> first = {}) {
  for (const Source* source : sources) {
    if (const auto* reference = std::get_if<Reference>(source)) first.emplace_back(reference->name);
  }
  return first;
}

Intent IntentOn(const std::vector<absl::string_view>& operands, const v1::Destination* store_as) {
  Intent intent = {operands.empty() ? "" : std::string(operands[0])};
  if (store_as == nullptr) return intent;
  if (operands.empty()) intent.matrix = store_as->name();
  // Run twice, x = A x would give A A x.
  intent.effect = std::ranges::count(operands, store_as->name()) > 0
                      ? Intent::Effect::kSingleWrite
                      : Intent::OfWrite(store_as->has_if_generation());
  return intent;
}

}  // namespace

absl::Status CheckArray(const char* field, const Array& array) {
  const absl::Status fault = CheckReadable(array);
  return fault.ok() ? fault : Prefixed(absl::StrCat(field, "."), fault);
}

absl::StatusOr<Source> SourceOf(const char* field, const Operand& operand) {
  if (const auto* matrix = std::get_if<Matrix>(&operand)) {
    return Reference{matrix->name(), matrix->version()};
  }
  RETURN_IF_ERROR(CheckArray(field, std::get<Array>(operand)));
  return std::get<Array>(operand);
}

int64_t InlineBytes(const Source& source) {
  const auto* array = std::get_if<Array>(&source);
  return array != nullptr ? BytesToSend(*array) : 0;
}

int64_t InlineBytes(const std::optional<Source>& source) {
  return source ? InlineBytes(*source) : 0;
}

absl::Status CheckVector(const char* field, const std::optional<Source>& array, int64_t size,
                         const char* what) {
  if (!array) return absl::OkStatus();
  const Outline vector = Outline::Of(std::get<Array>(*array));
  if (vector.size() == size && (vector.rows() == 1 || vector.columns() == 1)) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, field, " is ", ShapeText(vector.shape, vector.batch),
               ", but must be a vector of ", size, ", one for each ", what);
}

absl::StatusOr<Terms> Terms::Of(const Product& product) {
  Terms terms = {.op = product.op, .deterministic = product.deterministic};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", product.a));
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", product.x));
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(product.epilogue, DenseSourceOf));
  return terms;
}

absl::StatusOr<MappingTerms> MappingTerms::Of(const Mapping& mapping) {
  MappingTerms terms = {.transpose = mapping.transpose};
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", mapping.x));
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(mapping.epilogue, DenseSourceOf));
  return terms;
}

absl::StatusOr<ChainTerms> ChainTerms::Of(const ProductChain& chain) {
  ChainTerms terms = {.deterministic = chain.deterministic};
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", chain.x));
  for (const ProductChain::Step& step : chain.steps) {
    auto epilogue = Translate<Source>(step.epilogue, DenseSourceOf);
    if (!epilogue.ok()) {
      return Prefixed(absl::StrCat("steps[", terms.steps.size(), "]: "), epilogue.status());
    }
    terms.steps.push_back({step.matrix.reference(), step.op, *std::move(epilogue)});
  }
  return terms;
}

absl::StatusOr<ConvTerms> ConvTerms::Of(const Convolution& convolution) {
  ConvTerms terms = {.kind = convolution.kind,
                     .x_shape = convolution.x_shape,
                     .geometry = convolution.geometry,
                     .split_k = convolution.split_k,
                     .dense_gradient = convolution.dense_gradient};
  ASSIGN_OR_RETURN(terms.filter, SourceOf("filter", convolution.filter));
  if (convolution.x) {
    ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", *convolution.x));
  }
  if (convolution.dy) {
    ASSIGN_OR_RETURN(terms.dy, DenseSourceOf("dy", *convolution.dy));
  }
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(convolution.epilogue, DenseSourceOf));
  return terms;
}

absl::StatusOr<SolveTerms> SolveTerms::Of(const LinearSystem& system) {
  RETURN_IF_ERROR(CheckSettings(system.settings));
  SolveTerms terms = {.op = system.op,
                      .settings = system.settings,
                      .accept_unconverged = system.accept_unconverged};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", system.a));
  ASSIGN_OR_RETURN(terms.b, DenseSourceOf("b", system.b));
  if (system.x0) {
    ASSIGN_OR_RETURN(terms.x0, DenseSourceOf("x0", *system.x0));
  }
  return terms;
}

absl::StatusOr<WalkTerms> WalkTerms::Of(const RandomWalk& walk) {
  RETURN_IF_ERROR(CheckSettings(walk.settings));
  WalkTerms terms = {
      .op = walk.op, .settings = walk.settings, .accept_unconverged = walk.accept_unconverged};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", walk.a));
  if (walk.seeds) {
    ASSIGN_OR_RETURN(terms.seeds, SourceOf("seeds", *walk.seeds));
  }
  return terms;
}

std::vector<Source*> Terms::sources() { return SourcesOf({&a, &x}, epilogue); }

std::vector<Source*> MappingTerms::sources() { return SourcesOf({&x}, epilogue); }

std::vector<Source*> ChainTerms::sources() {
  std::vector<Source*> all = {&x};
  for (Step& step : steps) all = SourcesOf(std::move(all), step.epilogue);
  return all;
}

std::vector<Source*> ConvTerms::sources() {
  std::vector<Source*> all = {&filter};
  if (x) all.push_back(&*x);
  if (dy) all.push_back(&*dy);
  return SourcesOf(std::move(all), epilogue);
}

std::vector<Source*> SolveTerms::sources() {
  return x0 ? std::vector{&a, &b, &*x0} : std::vector{&a, &b};
}

std::vector<Source*> WalkTerms::sources() {
  return seeds ? std::vector{&a, &*seeds} : std::vector{&a};
}

std::vector<Source*> SearchTerms::sources() {
  std::vector<Source*> all = {&a, &queries};
  if (exclude) all.push_back(&*exclude);
  if (allow) all.push_back(&*allow);
  return all;
}

Intent IntentOf(const Source& source, const v1::Destination* store_as) {
  return IntentOn(NamesOf(std::array{&source}), store_as);
}

Intent Terms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

Intent MappingTerms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

Intent ChainTerms::intent(const v1::Destination* store_as) {
  std::vector<absl::string_view> matrices;
  matrices.reserve(steps.size());
  for (const Step& step : steps) {
    matrices.push_back(absl::string_view(step.matrix).substr(0, step.matrix.find('@')));
  }
  return IntentOn(NamesOf(sources(), std::move(matrices)), store_as);
}

Intent ConvTerms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

Intent SolveTerms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

Intent WalkTerms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

Intent SearchTerms::intent(const v1::Destination* store_as) {
  return IntentOn(NamesOf(sources()), store_as);
}

absl::StatusOr<v1::Destination> DestinationOf(absl::string_view name, const StoreOptions& options) {
  RETURN_IF_ERROR(CheckName(name));
  v1::Destination destination;
  destination.set_name(std::string(name));
  destination.set_stage(options.stage);
  if (options.if_generation) destination.set_if_generation(*options.if_generation);
  return destination;
}

absl::StatusOr<absl::Cord> Terms::Request(int64_t limit, const v1::Destination* store_as) const {
  v1::MultiplyRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_op(EncodeOp(op));
  request.set_deterministic(deterministic);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> MappingTerms::Request(int64_t limit,
                                                 const v1::Destination* store_as) const {
  v1::ElementwiseRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_transpose(transpose);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> ChainTerms::Request(int64_t limit,
                                               const v1::Destination* store_as) const {
  v1::ChainRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  for (const Step& step : steps) {
    v1::ChainStep& message = *request.add_steps();
    message.set_matrix(step.matrix);
    message.set_op(EncodeOp(step.op));
    RETURN_IF_ERROR(operands.Write(step.epilogue, message.mutable_epilogue()));
  }
  request.set_deterministic(deterministic);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> ConvTerms::Request(int64_t limit,
                                              const v1::Destination* store_as) const {
  v1::Conv2dRequest request;
  OperandWriter operands(limit);
  request.set_kind(EncodeConvKind(kind));
  RETURN_IF_ERROR(operands.Write("filter", filter, request.mutable_filter()));
  if (x) RETURN_IF_ERROR(operands.Write("x", *x, request.mutable_x()));
  if (dy) RETURN_IF_ERROR(operands.Write("dy", *dy, request.mutable_dy()));
  request.mutable_x_shape()->Add(x_shape.begin(), x_shape.end());
  *request.mutable_geometry() = EncodeConvGeometry(geometry);
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_split_k(split_k);
  request.set_dense_gradient(dense_gradient);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> SolveTerms::Request(int64_t limit,
                                               const v1::Destination* store_as) const {
  v1::SolveRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("b", b, request.mutable_b()));
  if (x0) RETURN_IF_ERROR(operands.Write("x0", *x0, request.mutable_x0()));
  request.set_op(EncodeOp(op));
  *request.mutable_settings() = EncodeSettings(settings);
  request.set_store_unconverged(store_as != nullptr && accept_unconverged);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> WalkTerms::Request(int64_t limit,
                                              const v1::Destination* store_as) const {
  v1::PageRankRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  if (seeds) RETURN_IF_ERROR(operands.Write("seeds", *seeds, request.mutable_seeds()));
  request.set_op(EncodeOp(op));
  *request.mutable_settings() = EncodeSettings(settings);
  request.set_store_unconverged(store_as != nullptr && accept_unconverged);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> SearchTerms::Request(int64_t limit,
                                                const v1::Destination* store_as) const {
  v1::TopKRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("queries", queries, request.mutable_queries()));
  if (exclude) RETURN_IF_ERROR(operands.Write("exclude", *exclude, request.mutable_exclude()));
  if (allow) RETURN_IF_ERROR(operands.Write("allow", *allow, request.mutable_allow()));
  request.set_op(EncodeOp(op));
  request.set_k(k);
  if (min_score) request.set_min_score(*min_score);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> ConvertRequest(const Source& source, const Conversion& conversion,
                                          int64_t limit, const v1::Destination* store_as) {
  v1::ConvertRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
  *request.mutable_conversion() = EncodeConversion(conversion);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> CompressRequest(const Source& source, const Compression& compression,
                                           int64_t limit, const v1::Destination* store_as) {
  v1::CompressRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
  *request.mutable_compression() = EncodeCompression(compression);
  return operands.Finish(request, store_as);
}

bool IsTooLarge(const absl::Status& status) {
  return absl::IsInvalidArgument(status) && ReasonOf(status) == reason::kTooLarge.name;
}

}  // namespace sparsewire
