// What the SDK's calls take and return.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/dtype.h"
#include "core/epilogue.h"

namespace sparsewire {

struct ClientOptions {
  // The deadline of a call that states none. Put and Get, which move whole matrices, have their
  // own.
  absl::Duration timeout = absl::Seconds(60);
  absl::Duration transfer_timeout = absl::Minutes(30);
  // Calls take turns over this many connections, each with a thread for asynchronous replies. One
  // connection carries about what one core can copy.
  int connections = 1;
};

struct CallOptions {
  std::optional<absl::Duration> timeout;
};

struct WriteOptions {
  // Fail with Aborted unless the name has this generation. 0 means that it must not exist.
  std::optional<int64_t> if_generation;
  std::optional<absl::Duration> timeout;
};

// Told how many bytes of how many have been moved.
using Progress = std::function<void(int64_t done, int64_t total)>;

struct PutOptions {
  // Keep the version without moving the name to it.
  bool stage = false;
  std::optional<int64_t> if_generation;  // As in WriteOptions.
  std::optional<absl::Duration> timeout;
  Progress progress;
};

struct GetOptions {
  std::optional<absl::Duration> timeout;
  Progress progress;
};

// y = alpha op(A) x + beta c.
struct MultiplyOptions {
  Op op = Op::kNone;
  double alpha = 1;
  double beta = 0;
  View c;  // Not read when beta is 0. It may be y itself.
  std::optional<absl::Duration> timeout;
};

// How a call was served.
struct CallInfo {
  std::string version;  // Empty for an inline matrix.
  std::string kernel;
  int64_t batch_size = 0;  // How many calls shared the pass over the matrix.
  absl::Duration queue_time;
  absl::Duration compute_time;
};

struct VersionInfo {
  std::string version;
  DType dtype = DType::kF64;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  int64_t stored_bytes = 0;
  absl::Time created;
};

struct NameInfo {
  std::string name;
  int64_t generation = 0;
  std::string current;                // Empty while the name has only staged versions.
  std::vector<VersionInfo> versions;  // Oldest first.
};

struct PlanInfo {
  Op op = Op::kNone;
  std::string kernel;
  int64_t bytes = 0;
};

struct Description {
  NameInfo name;
  VersionInfo version;  // The pinned one, or else the current one, or else the newest staged.
  int64_t resident_bytes = 0;
  std::vector<PlanInfo> plans;
};

struct ServerInfo {
  std::string release;
  std::string backend;
  std::string device;
  int64_t max_message_bytes = 0;
  int64_t max_admitted_bytes = 0;
  int64_t max_extent = 0;
  int64_t max_batch = 0;
};

}  // namespace sparsewire
