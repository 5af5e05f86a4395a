#include "tests/server/store/history.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sparsewire {
namespace {

std::string TextOf(const History::State& state) {
  return absl::StrCat(" ", state.current, " of {", absl::StrJoin(state.kept, ", "), "}");
}

}  // namespace

void History::Note(const Write& write, bool acknowledged) {
  std::set<Possibility>& possibilities =
      names_.try_emplace(write.name, std::set{Possibility()}).first->second;
  std::set<Possibility> next = acknowledged ? std::set<Possibility>() : possibilities;
  for (Possibility each : possibilities) {
    if (write.verb == Verb::kPromote && !each.state.kept.contains(write.version)) continue;
    each.state.kept.insert(write.version);
    each.prunable.erase(write.version);
    if (write.verb != Verb::kStage) each.state.current = write.version;
    next.insert(write.verb == Verb::kDelete ? Possibility() : each);
  }
  possibilities = std::move(next);
}

void History::AllowPruning() {
  for (auto& [name, possibilities] : names_) {
    for (Possibility each : std::exchange(possibilities, {})) {
      each.prunable = each.state.kept;
      each.prunable.erase(each.state.current);
      possibilities.insert(each);
    }
  }
}

absl::Status History::Check(const Contents& found) const {
  for (const auto& [name, state] : found) {
    if (!names_.contains(name)) return absl::DataLossError(name + " was never written");
  }
  for (const auto& [name, possibilities] : names_) {
    const State state = found.contains(name) ? found.at(name) : State();
    if (std::ranges::any_of(possibilities, [&](const auto& each) { return each.Allows(state); })) {
      continue;
    }
    std::string text = absl::StrCat(name, " is at", TextOf(state), ", but may only be at:");
    for (const Possibility& each : possibilities) text += TextOf(each.state);
    return absl::DataLossError(text);
  }
  return absl::OkStatus();
}

void History::Settle(const Contents& found) {
  names_.clear();
  for (const auto& [name, state] : found) names_[name] = {{state}};
}

bool History::Possibility::Allows(const State& found) const {
  State unpruned = found;
  unpruned.kept.insert(prunable.begin(), prunable.end());
  return unpruned == state;
}

}  // namespace sparsewire
