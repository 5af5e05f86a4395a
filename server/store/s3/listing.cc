#include "server/store/s3/listing.h"

#include "absl/strings/strip.h"
#include "core/error.h"

namespace sparsewire::s3 {

Listing::Listing(Client& client, const std::string& folder, absl::string_view prefix,
                 absl::string_view after)
    : client_(client),
      folder_(folder),
      request_{.query = {{"delimiter", "/"},
                         {"list-type", "2"},
                         {"prefix", absl::StrCat(folder, prefix)}},
               .document = "ListBucketResult"} {
  if (!after.empty()) request_.query["start-after"] = absl::StrCat(folder, after);
}

absl::StatusOr<Listing::Page> Listing::Next(int most) {
  request_.query["max-keys"] = absl::StrCat(most);
  ASSIGN_OR_RETURN(const Reply reply, client_.Demand(request_));
  Page page;
  for (const pugi::xml_node object : reply.root().children("Contents")) {
    const absl::string_view file = absl::StripPrefix(object.child_value("Key"), folder_);
    // A console makes a folder as an empty object of the folder's own name.
    if (file.empty()) continue;
    page.files.push_back(
        {std::string(file), object.child_value("ETag"), object.child("Size").text().as_llong()});
  }
  for (const pugi::xml_node folder : reply.root().children("CommonPrefixes")) {
    page.folders.emplace_back(
        absl::StripSuffix(absl::StripPrefix(folder.child_value("Prefix"), folder_), "/"));
  }
  done_ = !reply.root().child("IsTruncated").text().as_bool();
  const std::string token = reply.root().child_value("NextContinuationToken");
  if (!done_ && (token.empty() || token == request_.query["continuation-token"])) {
    return Error(reason::kStoreFailure, "S3 cut a listing short and gave no way to go on");
  }
  request_.query["continuation-token"] = token;
  return page;
}

}  // namespace sparsewire::s3
