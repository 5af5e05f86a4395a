#pragma once

#include <cstdint>
#include <string>

#include "core/host_memory.h"
#include "core/sizes.h"

namespace sparsewire {

struct Flags {
  std::string listen = "127.0.0.1:50051";
  std::string http = "127.0.0.1:9400";
  std::string store = "sparsewire-store";
  std::string backend = "auto";
  std::string kernels = "auto";
  std::string log_level = "info";
  int64_t max_batch = 64;
  int64_t max_message_bytes = 256 * kMiB;
  int64_t max_admitted_bytes = HostMemoryBytes() / 2;
  int64_t workspace_bytes = 0;
};

// Exits after --help or --version, or with one line on a bad flag.
Flags ParseFlags(int argc, char** argv);

}  // namespace sparsewire
