#pragma once

#include <string>

#include "absl/status/status.h"

namespace sparsewire {

// The paths of PEM files. With no certificate there is no TLS.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_ca;  // If set, each client needs a certificate that one of these signed.

  // Says what is wrong with them. gRPC would start all the same, and fail every handshake.
  absl::Status Check() const;
};

}  // namespace sparsewire
