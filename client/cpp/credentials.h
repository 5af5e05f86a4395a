// What a client shows to a server, and what it trusts. No error here quotes a secret.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/types.h"

namespace sparsewire {

// The PEM text of a ClientTls's files. It is checked here, as gRPC would only log what is wrong.
struct ClientPems {
  static absl::StatusOr<ClientPems> Read(const ClientTls& tls);

  std::string roots;  // Empty for the system's.
  std::string certificate;
  std::string key;
};

// A token that was given, or else whatever a file holds. Thread-safe.
class BearerToken {
 public:
  // Null if the options have neither.
  static absl::StatusOr<std::shared_ptr<BearerToken>> Of(const ClientOptions& options);

  // The value of the authorization header. A file that was last read over a second ago is read
  // again, and passed over if it is bad: it may be in the middle of being replaced.
  std::string Header();

  // Has the next call read the file again.
  void Expire();

 private:
  BearerToken() = default;

  std::string file_;  // Empty if there is none to read again.
  std::mutex mutex_;
  std::string header_;
  absl::Time read_at_;
};

}  // namespace sparsewire
