#include "server/store/open_store.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "core/error.h"
#include "server/store/directory_store.h"
#include "server/store/s3/s3_store.h"

namespace sparsewire {

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const StoreLocation& location) {
  const std::string& path = location.path;
  if (!absl::StrContains(path, "://") && !absl::StartsWithIgnoreCase(path, "s3:")) {
    return OpenDirectoryStore(path);
  }
  ASSIGN_OR_RETURN(const s3::Settings settings, s3::Settings::From(location, std::getenv));
  return OpenS3Store(settings);
}

}  // namespace sparsewire
