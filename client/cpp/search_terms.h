// The terms of TopK, which are like those of requests.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/operand_writer.h"
#include "sparsewire/v1/top_k.pb.h"

namespace sparsewire {

struct SearchTerms {
  static constexpr absl::string_view kMethod = "TopK";
  using Response = v1::TopKResponse;

  // Lists of ids need the width of the matrix, and queries by label its dtype. It is then pinned.
  static absl::StatusOr<SearchTerms> Of(Session& session, const Search& search,
                                        absl::Time deadline);
  std::vector<Source*> sources();
  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const;

  Source a;
  Op op = Op::kNone;
  Source queries;
  int64_t k = 0;
  std::optional<Source> exclude;
  std::optional<Source> allow;
  std::optional<double> min_score;
  bool skip_unknown = false;
  bool omit_labels = false;
};

}  // namespace sparsewire
