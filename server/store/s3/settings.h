#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/store/open_store.h"

namespace sparsewire::s3 {

// All that it takes to reach a store in a bucket.
struct Settings {
  using Environment = absl::FunctionRef<const char*(const char* variable)>;

  // Makes no request and reads no file. An error is kInvalidField, and repeats no secret.
  static absl::StatusOr<Settings> From(const StoreLocation& location, Environment environment);

  std::string bucket_url;  // With no slash at its end.
  std::string prefix;      // Empty, or with a slash at its end.
  std::string region;
  bool loopback = false;

  std::string access_key;
  std::string secret_key;
  std::string session_token;  // May be empty.
  std::string ca_bundle;      // If empty, the system's authorities are trusted.

  // How long a request may go without moving a byte.
  absl::Duration patience = absl::Seconds(4);
};

absl::Status CheckEndpoint(const std::string& endpoint);
absl::Status CheckRegion(const std::string& region);

}  // namespace sparsewire::s3
