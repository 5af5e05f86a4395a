#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/s3/client.h"
#include "server/store/s3/record_cache.h"
#include "server/store/store.h"

namespace sparsewire::s3 {

// The records in one folder of a bucket. A tag is an ETag, and each call does what Store says of
// its like. Thread-safe.
class Records {
 public:
  // `client` must outlive this.
  Records(Client& client, std::string folder) : client_(client), folder_(std::move(folder)) {}

  Store::FoundRecord Read(absl::string_view name);
  absl::StatusOr<bool> Swap(absl::string_view name, const std::optional<std::string>& tag,
                            absl::string_view text);
  absl::Status Remove(absl::string_view name, absl::string_view tag);

  // Fetches only the records whose tags in the listing are new to it, and several at a time.
  absl::Status Scan(absl::string_view prefix, absl::string_view after, Store::RecordVisitor visit);

 private:
  struct Listed {
    std::string name;
    std::string tag;
  };
  using Page = std::vector<Listed>;

  std::string KeyOf(absl::string_view name) const;
  absl::StatusOr<bool> HasTag(absl::string_view name, absl::string_view tag);

  // Visits the names in their own byte order, until `visit` returns false.
  absl::Status ForEachPage(absl::string_view prefix, absl::string_view after,
                           absl::FunctionRef<bool(const Page&)> visit);
  std::vector<Store::FoundRecord> ReadAll(const Page& page);

  Client& client_;
  const std::string folder_;
  RecordCache cache_;
};

}  // namespace sparsewire::s3
