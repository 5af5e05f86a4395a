#include "server/store/s3/claim.h"

#include <cstring>
#include <optional>

#include "core/error.h"
#include "server/store/format.h"
#include "server/store/layout.h"
#include "server/store/s3/listing.h"

namespace sparsewire::s3 {
namespace {

constexpr const char* kIfAbsent = "If-None-Match: *";

// A bucket has no empty folders, so this stands for the folder of names.
constexpr const char* kPlaceholder = ".keep";

std::string PlaceholderKey(const std::string& prefix) {
  return absl::StrCat(prefix, layout::kNames, "/", kPlaceholder);
}

// Something in `folder` that counts, if there is anything.
absl::StatusOr<std::optional<std::string>> AnyIn(Client& client, const std::string& folder) {
  for (Listing listing(client, folder); !listing.done();) {
    ASSIGN_OR_RETURN(Listing::Page page, listing.Next(/*most=*/8));
    for (const Listing::Entry& entry : page.files) page.folders.push_back(entry.file);
    for (const std::string& found : page.folders) {
      if (!layout::CountsAsEmpty(found)) return found;
    }
  }
  return std::nullopt;
}

// Returns the text of the format marker, which it writes if the prefix is empty.
absl::StatusOr<std::string> Mark(Client& client, const std::string& prefix) {
  // As in a directory, listing first lets two servers start at once: whatever the other has added
  // by now, the marker came before it.
  ASSIGN_OR_RETURN(const std::optional<std::string> held, AnyIn(client, prefix));
  const std::string key = prefix + layout::kMarker;
  if (!held) {
    ASSIGN_OR_RETURN(const Reply made,
                     client.Ask({.method = "PUT",
                                 .key = key,
                                 .condition = kIfAbsent,
                                 .body = absl::Cord(absl::StrCat(kStoreFormat, "\n"))}));
    if (made.status != 412) RETURN_IF_ERROR(made.error);
  }
  ASSIGN_OR_RETURN(const Reply marker, client.Ask({.key = key}));
  if (held && marker.code == "NoSuchKey") {
    return Error(reason::kNotAStore, "it holds ", Quoted(*held),
                 " but is not a Sparsewire store; give an empty or a new prefix");
  }
  RETURN_IF_ERROR(marker.error);
  return std::string(marker.text());
}

// With no names, the collector would remove every version.
absl::Status CheckNamesAreNotLost(Client& client, const std::string& prefix) {
  ASSIGN_OR_RETURN(const auto data, AnyIn(client, prefix + layout::kData + "/"));
  ASSIGN_OR_RETURN(const auto name, AnyIn(client, prefix + layout::kNames + "/"));
  if (name || !data) return absl::OkStatus();
  return Error(reason::kStoreDamaged, "it has data but nothing in \"names\"; restore that, or put ",
               "an empty names/", kPlaceholder, " there to give up every name");
}

// On a service that ignores a condition, racing writers would silently undo each other. This writes
// the marker as it is, so it does no harm there either.
absl::Status CheckConditionsHold(Client& client, const std::string& prefix,
                                 const std::string& marker) {
  for (const char* condition : {kIfAbsent, "If-Match: \"00000000000000000000000000000000\""}) {
    ASSIGN_OR_RETURN(const Reply reply, client.Ask({.method = "PUT",
                                                    .key = prefix + layout::kMarker,
                                                    .condition = condition,
                                                    .body = absl::Cord(marker)}));
    if (reply.error.ok() || reply.status == 501) {
      return Error(reason::kStoreFailure, "the service does not honour ",
                   Quoted(absl::string_view(condition, std::strcspn(condition, ":"))),
                   " on a write, so writers could undo each other; use one that does");
    }
    // A server whose keys may not write, or whose bucket is full, can still serve.
    if (reply.status == 403 || absl::IsResourceExhausted(reply.error)) continue;
    if (reply.status != 412) return reply.error;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Claim(Client& client, const std::string& prefix) {
  ASSIGN_OR_RETURN(const std::string marker, Mark(client, prefix));
  RETURN_IF_ERROR(CheckStoreFormat(marker));
  RETURN_IF_ERROR(CheckNamesAreNotLost(client, prefix));
  RETURN_IF_ERROR(CheckConditionsHold(client, prefix, marker));
  // Any answer will do: it is there already, or these keys can write no data either.
  return client.Ask({.method = "PUT", .key = PlaceholderKey(prefix), .condition = kIfAbsent})
      .status();
}

absl::StatusOr<bool> HasFolderOfNames(Client& client, const std::string& prefix) {
  ASSIGN_OR_RETURN(const Reply reply, client.Ask({.key = PlaceholderKey(prefix)}));
  if (reply.code == "NoSuchKey") return false;
  RETURN_IF_ERROR(reply.error);
  return true;
}

}  // namespace sparsewire::s3
