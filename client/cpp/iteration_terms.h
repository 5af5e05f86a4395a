// The terms of Solve and PageRank, which are like those of requests.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "client/cpp/operand_writer.h"
#include "sparsewire/v1/iteration.pb.h"

namespace sparsewire {

struct SolveTerms {
  static constexpr absl::string_view kMethod = "Solve";
  using Response = v1::SolveResponse;

  static absl::StatusOr<SolveTerms> Of(const LinearSystem& system);
  std::vector<Source*> sources();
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
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Op op = Op::kNone;
  std::optional<Source> seeds;
  PageRankSettings settings;
  bool accept_unconverged = false;
  bool skip_unknown = false;
  bool omit_labels = false;
};

}  // namespace sparsewire
