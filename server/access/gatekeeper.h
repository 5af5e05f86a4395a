#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/access/grant.h"
#include "server/access/tokens.h"

namespace sparsewire {

// What a call shows of who makes it. Either may be empty.
struct Credentials {
  absl::string_view authorization;  // The value of that header.
  absl::string_view certified;      // The name in a client certificate that TLS has verified.
};

// Tells who makes a call: by its token if there is a file of them, and otherwise by its certificate
// or not at all, in which cases it may do anything.
class Gatekeeper {
 public:
  // `tokens` is empty if there is no such file.
  static absl::StatusOr<std::unique_ptr<Gatekeeper>> Open(const std::filesystem::path& tokens);

  // Thread-safe.
  absl::StatusOr<std::shared_ptr<const Grant>> Identify(const Credentials& credentials) const;

  // Reads the file, and takes a new text up once two calls in a row have seen it, since a file that
  // is half written could widen a prefix. One that is bad or missing is logged, and changes
  // nothing. For one thread at a time.
  void Reload();

 private:
  explicit Gatekeeper(std::filesystem::path file) : file_(std::move(file)) {}

  absl::Status TakeUp(const absl::StatusOr<std::string>& text);

  const std::filesystem::path file_;
  const std::shared_ptr<const Grant> anyone_ = std::make_shared<Grant>();
  absl::StatusOr<std::string> last_seen_;
  absl::StatusOr<std::string> last_taken_up_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Tokens> tokens_;
};

}  // namespace sparsewire
