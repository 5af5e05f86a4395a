#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/s3/client.h"

namespace sparsewire::s3 {

// What is directly in one folder of a bucket, page by page in byte order.
class Listing {
 public:
  struct Entry {
    std::string file;  // Its key, less the folder.
    std::string etag;
    int64_t bytes = 0;
  };

  struct Page {
    std::vector<Entry> files;
    std::vector<std::string> folders;
  };

  static constexpr int kLargestPage = 1000;

  // Of the files that start with `prefix` and come after `after`. `folder` is empty or ends in a
  // slash. `client` must outlive this.
  Listing(Client& client, const std::string& folder, absl::string_view prefix = "",
          absl::string_view after = "");

  // A page may be short, or empty, and still not be the last.
  absl::StatusOr<Page> Next(int most = kLargestPage);
  bool done() const { return done_; }

 private:
  Client& client_;
  const std::string folder_;
  Request request_;
  bool done_ = false;
};

}  // namespace sparsewire::s3
