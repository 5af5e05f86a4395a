// The terms of Multiply, Elementwise, Chain and Conv2d, and the messages that they make.
//
// The terms of a call are its arguments as Sources, with c only if it is read. Those of every call
// have kMethod, Response, sources and Request, which is TOO_LARGE if the message would take more
// than `limit` bytes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/operand_writer.h"
#include "sparsewire/v1/compute.pb.h"
#include "sparsewire/v1/conv2d.pb.h"

namespace sparsewire {

struct Terms {
  static constexpr absl::string_view kMethod = "Multiply";
  using Response = v1::MultiplyResponse;

  static absl::StatusOr<Terms> Of(const Product& product);
  std::vector<Source*> sources();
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
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  std::vector<Step> steps;
  Source x;
  bool deterministic = false;
};

// The matrices of its steps come before its sources.
Intent IntentOf(ChainTerms& terms, const v1::Destination* store_as = nullptr);

struct ConvTerms {
  static constexpr absl::string_view kMethod = "Conv2d";
  using Response = v1::Conv2dResponse;

  static absl::StatusOr<ConvTerms> Of(const Convolution& convolution);
  std::vector<Source*> sources();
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

}  // namespace sparsewire
