#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "kernels/planner/ranking.h"
#include "server/catalog/loaded_version.h"
#include "server/store/store.h"

namespace sparsewire {

// Rankings as notes in the store, for any server of this release with the same device and kernels.
// Its calls wait for the store. Thread-safe.
class RankingCache {
 public:
  // `store` and `kernels` outlive it.
  RankingCache(Store& store, std::string device, std::span<const Kernel> kernels)
      : store_(store), device_(std::move(device)), kernels_(kernels) {}

  // None if the note is missing, cannot be read or makes no sense.
  std::vector<Ranking> Read(const OperatorId& a) const;

  absl::Status Write(const OperatorId& a, std::span<const Ranking> rankings) const;

 private:
  std::string Topic(const OperatorId& a) const;

  Store& store_;
  const std::string device_;
  const std::span<const Kernel> kernels_;
};

}  // namespace sparsewire
