#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/sizes.h"
#include "server/rpc/tls_files.h"

namespace sparsewire {

// --help says what each means.
struct Flags {
  std::string listen = "127.0.0.1:50051";
  std::string http = "127.0.0.1:9400";
  std::string backend = "auto";
  std::string kernels = "auto";
  std::vector<std::string> preload;
  std::optional<absl::Duration> busy_wait;
  std::string log_level = "info";
  std::string log_format = "text";

  std::string store = "sparsewire-store";
  std::string s3_endpoint;
  std::string s3_region;
  int keep_versions = 10;
  absl::Duration grace = absl::Minutes(10);
  int64_t max_names = 100'000;
  int64_t max_stored_bytes = 0;

  int64_t max_batch = 64;
  int64_t max_calls = 1024;
  int64_t max_connections = 10'000;
  int64_t max_streams = 1024;
  int64_t max_message_bytes = 256 * kMiB;
  // The defaults of these four depend on the back end.
  int64_t max_admitted_bytes = 0;
  int64_t cache_bytes = 0;
  int64_t workspace_bytes = 0;
  int64_t resident_bytes = kSaturated;
  absl::Duration idle_timeout = absl::Seconds(60);
  absl::Duration max_connection_age = absl::Minutes(5);
  absl::Duration drain_delay;
  absl::Duration drain_timeout = absl::Seconds(10);
  std::optional<absl::Duration> lane_timeout;

  TlsFiles tls;
  std::string tokens;
  bool insecure = false;
  bool insecure_http = false;
};

// Takes each flag that is not given from its environment variable. Exits after --help or
// --version, or with one line on a bad flag.
Flags ParseFlags(int argc, char** argv);

}  // namespace sparsewire
