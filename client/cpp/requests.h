// From the caller's operands to the messages of the computing calls.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/cord.h"
#include "client/cpp/client.h"
#include "client/cpp/intent.h"
#include "core/name.h"
#include "sparsewire/v1/compute.pb.h"
#include "sparsewire/v1/conv2d.pb.h"
#include "sparsewire/v1/iteration.pb.h"
#include "sparsewire/v1/top_k.pb.h"

namespace sparsewire {

// An Operand whose array has passed CheckArray. It has no share in the session, so a call in flight
// may hold it.
using Source = std::variant<Array, Reference>;

// Checks all that the SDK relies on to read and to cut `array`. Errors start with `field`.
absl::Status CheckArray(const char* field, const Array& array);

absl::StatusOr<Source> SourceOf(const char* field, const Operand& operand);

// What a source adds to a message: nothing if it is a name.
int64_t InlineBytes(const Source& source);
int64_t InlineBytes(const std::optional<Source>& source);

// That an array, if there is one, is a vector with an element for each of `size` of `what`.
absl::Status CheckVector(const char* field, const std::optional<Source>& array, int64_t size,
                         const char* what);

// Of a call on one source. A call is about its first named operand, or else its destination.
Intent IntentOf(const Source& source, const v1::Destination* store_as = nullptr);

// These are a Product, a Mapping, a ProductChain, a Convolution, a LinearSystem and a RandomWalk of
// Sources, with c only if it is read. Request is TOO_LARGE if the message would take more than
// `limit` bytes.

struct Terms {
  static constexpr absl::string_view kMethod = "Multiply";
  using Response = v1::MultiplyResponse;

  static absl::StatusOr<Terms> Of(const Product& product);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Source x;
  Op op = Op::kNone;
  StatedEpilogue<Source> epilogue;
  bool deterministic = false;
};

struct MappingTerms {
  static constexpr absl::string_view kMethod = "Elementwise";
  using Response = v1::ElementwiseResponse;

  static absl::StatusOr<MappingTerms> Of(const Mapping& mapping);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source x;
  bool transpose = false;
  StatedEpilogue<Source> epilogue;
};

struct ChainTerms {
  static constexpr absl::string_view kMethod = "Chain";
  using Response = v1::ChainResponse;

  struct Step {
    std::string matrix;
    Op op = Op::kNone;
    StatedEpilogue<Source> epilogue;
  };

  static absl::StatusOr<ChainTerms> Of(const ProductChain& chain);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  std::vector<Step> steps;
  Source x;
  bool deterministic = false;
};

struct ConvTerms {
  static constexpr absl::string_view kMethod = "Conv2d";
  using Response = v1::Conv2dResponse;

  static absl::StatusOr<ConvTerms> Of(const Convolution& convolution);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  ConvKind kind = ConvKind::kFprop;
  Source filter;
  std::optional<Source> x;
  std::optional<Source> dy;
  std::array<int64_t, 4> x_shape = {};
  ConvGeometry geometry;
  StatedEpilogue<Source> epilogue;
  int64_t split_k = 0;
  bool dense_gradient = false;
};

struct SolveTerms {
  static constexpr absl::string_view kMethod = "Solve";
  using Response = v1::SolveResponse;

  static absl::StatusOr<SolveTerms> Of(const LinearSystem& system);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Source b;
  Op op = Op::kNone;
  std::optional<Source> x0;
  SolveSettings settings;
  bool accept_unconverged = false;
};

struct WalkTerms {
  static constexpr absl::string_view kMethod = "PageRank";
  using Response = v1::PageRankResponse;

  static absl::StatusOr<WalkTerms> Of(const RandomWalk& walk);
  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Op op = Op::kNone;
  std::optional<Source> seeds;
  PageRankSettings settings;
  bool accept_unconverged = false;
};

// It has no Of, as lists of ids become rows only once the server has told how long those are.
struct SearchTerms {
  static constexpr absl::string_view kMethod = "TopK";
  using Response = v1::TopKResponse;

  std::vector<Source*> sources();
  Intent intent(const v1::Destination* store_as = nullptr);
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Op op = Op::kNone;
  Source queries;
  int64_t k = 0;
  std::optional<Source> exclude;
  std::optional<Source> allow;
  std::optional<double> min_score;
};

absl::StatusOr<v1::Destination> DestinationOf(absl::string_view name, const StoreOptions& options);

// These are TOO_LARGE if the message would take more than `limit` bytes.
absl::StatusOr<absl::Cord> ConvertRequest(const Source& source, const Conversion& conversion,
                                          int64_t limit, const v1::Destination* store_as = nullptr);
absl::StatusOr<absl::Cord> CompressRequest(const Source& source, const Compression& compression,
                                           int64_t limit,
                                           const v1::Destination* store_as = nullptr);

// Whether a smaller call, or one by name, might succeed in place of this one.
bool IsTooLarge(const absl::Status& status);

}  // namespace sparsewire
