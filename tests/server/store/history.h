#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>

#include "absl/status/status.h"

namespace sparsewire {

// What a store may hold, going only by what its writers were told. A version is a positive number.
class History {
 public:
  enum class Verb { kPut, kStage, kPromote, kDelete };

  struct Write {
    Verb verb;
    std::string name;
    int version = 0;
  };

  // A name that keeps nothing does not exist.
  struct State {
    int current = 0;
    std::set<int> kept;

    auto operator<=>(const State&) const = default;
  };

  using Contents = std::map<std::string, State>;

  // A write that failed may have happened all the same, but only wholly.
  void Note(const Write& write, bool acknowledged);

  // The grace period has passed, so what is not current may be pruned from now on.
  void AllowPruning();

  // Says which name holds what it cannot.
  absl::Status Check(const Contents& found) const;

  // Drops every doubt: the store holds this.
  void Settle(const Contents& found);

 private:
  struct Possibility {
    State state;
    std::set<int> prunable;  // Some of those kept.

    bool Allows(const State& found) const;
    auto operator<=>(const Possibility&) const = default;
  };

  std::map<std::string, std::set<Possibility>> names_;
};

}  // namespace sparsewire
