// An input as pieces with a mark between them. No piece states its length, so a mutation that makes
// one longer or shorter leaves the others whole.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace sparsewire {

class Pieces {
 public:
  static std::string Join(const std::vector<std::string>& pieces) {
    return absl::StrJoin(pieces, kMark);
  }

  explicit Pieces(absl::string_view input) : pieces_(absl::StrSplit(input, kMark)) {}

  bool done() const { return taken_ == pieces_.size(); }

  // Empty after the last.
  absl::string_view Take() { return done() ? "" : pieces_[taken_++]; }

 private:
  static constexpr absl::string_view kMark = "~|~";

  std::vector<absl::string_view> pieces_;
  size_t taken_ = 0;
};

}  // namespace sparsewire
