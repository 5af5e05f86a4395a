#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"
#include "server/store/s3/settings.h"

namespace sparsewire::s3 {

struct Request {
  absl::string_view method = "GET";
  std::string key;  // Empty for the bucket itself.
  // Sorted, because libcurl signs a query as it is written.
  std::map<std::string, std::string> query;
  std::string condition;  // A whole header, if any.
  absl::Cord body;
  absl::string_view document;  // The root element of a good reply, if that is XML.
  bool lengthy = false;        // The service may work on it for minutes before it answers.
};

// What came of sending a request once.
struct Exchange {
  std::string failure;  // Why there is no whole reply. Empty if there is one.
  int sends = 0;  // libcurl itself sends again if a connection that it has used before breaks.

  int status = 0;
  std::string etag;
  std::string bucket_region;
  Buffer body;

  absl::string_view text() const { return {body.As<char>().data(), body.As<char>().size()}; }
};

// Signed HTTP to one bucket, over connections that are kept. Follows no redirect. Thread-safe.
class Transport {
 public:
  explicit Transport(Settings settings);

  const Settings& settings() const { return settings_; }

  // Takes as long as bytes keep moving. Throws std::bad_alloc if the reply does not fit in memory.
  Exchange Send(const Request& request);

 private:
  // A handle of libcurl's, which holds one connection.
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle Take();
  void Keep(Handle handle);
  void DropIdle();

  const Settings settings_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace sparsewire::s3
