// The matrices on a set of replicas, and every write that they have acknowledged.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/load/history.h"
#include "tests/load/scenarios.h"

namespace sparsewire::load {

class Stock {
 public:
  using Group = std::deque<Subject>;
  using Check = std::function<absl::Status(const Array&)>;

  Group in_use;    // Read throughout. The first is replaced over and over.
  Group stranded;  // Not read before the pause, so each is in the memory of one replica alone.
  Group cold;      // The same, but that replica has been killed by then.

  explicit Stock(const Setting& setting) : setting_(setting), seeds_(setting.seed) {}

  // Puts `count` more names in the group, which nobody may be reading.
  absl::Status Add(Group& group, int count, const Client& client);

  // These three note an acknowledged write, and are thread-safe.
  void Kept(const Matrix& version, const Rotation& matrix);
  void Kept(const Matrix& version, Check check);
  void Moved(const Matrix& version);  // Only for a name with one writer.

  // DataLoss unless the server has each name where it was left, and gives back every version.
  absl::Status Audit(const Client& server) const;

  int64_t versions() const { return std::ssize(kept_); }

 private:
  const Setting& setting_;
  Random seeds_;
  int names_ = 0;

  std::mutex mutex_;                            // Guards what follows.
  std::map<std::string, Check> kept_;           // By name@version.
  std::map<std::string, std::string> current_;  // By name.
};

}  // namespace sparsewire::load
