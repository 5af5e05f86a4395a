#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/labels.h"

namespace sparsewire {

// The integer that a label in a file spells, unless that would lose some of its spelling, such
// as a leading zero. A whole number that was saved as a float counts.
std::optional<int64_t> IntegerLabelIn(absl::string_view name);

// kInvalidFile unless it is UTF-8.
absl::Status CheckEncoding(absl::string_view name);

// A name in double quotes, with each quote in it doubled; and what stood between those, undoubled.
std::string InQuotes(absl::string_view name);
std::string Undoubled(absl::string_view quoted);

// Gathers the names that the lines of a file give their nodes, and makes labels of them.
class NodeNames {
 public:
  // The same number for the same name, which must be UTF-8. Threads may call it at once.
  absl::StatusOr<int32_t> NumberOf(absl::string_view name);

  bool Has(absl::string_view name) const { return shards_[ShardOf(name)].numbers.contains(name); }

  // The labels in rising order, so that the order of the lines does not matter: integers if all the
  // names are. Changes each number in `runs` to the position of its label.
  Labels Finish(std::initializer_list<std::span<int32_t>> runs) const;

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<std::string, int32_t> numbers;
  };

  // Within a shard, a table uses the low bits of the hash.
  static size_t ShardOf(absl::string_view name) { return absl::HashOf(name) >> 56; }

  std::array<Shard, 256> shards_;
  std::atomic<int64_t> count_ = 0;
};

}  // namespace sparsewire
