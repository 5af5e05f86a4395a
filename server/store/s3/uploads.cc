#include "server/store/s3/uploads.h"

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "core/sizes.h"
#include "server/store/s3/listing.h"
#include "server/store/s3/overlap.h"

namespace sparsewire::s3 {
namespace {

constexpr size_t kPartBytes = 16 * kMiB;
constexpr size_t kMostParts = 10'000;
constexpr size_t kPartsAtOnce = 4;

// Returns the ETag of each part.
absl::StatusOr<std::vector<std::string>> SendParts(Client& client, const Upload& upload,
                                                   const absl::Cord& bytes) {
  const size_t part_bytes = std::max(kPartBytes, bytes.size() / kMostParts + 1);
  std::vector<std::string> etags((bytes.size() + part_bytes - 1) / part_bytes);
  RETURN_IF_ERROR(Overlap(etags.size(), kPartsAtOnce, [&](size_t part) -> absl::Status {
    ASSIGN_OR_RETURN(
        const Reply reply,
        client.Demand({.method = "PUT",
                       .key = upload.key,
                       .query = {{"partNumber", absl::StrCat(part + 1)}, {"uploadId", upload.id}},
                       .body = bytes.Subcord(part * part_bytes, part_bytes)}));
    etags[part] = reply.etag;
    return absl::OkStatus();
  }));
  return etags;
}

absl::Cord ListOfParts(const std::vector<std::string>& etags) {
  pugi::xml_document xml;
  pugi::xml_node parts = xml.append_child("CompleteMultipartUpload");
  for (size_t i = 0; i < etags.size(); ++i) {
    pugi::xml_node part = parts.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = etags[i].c_str();
  }
  std::ostringstream text;
  xml.save(text, "", pugi::format_raw);
  return absl::Cord(text.str());
}

absl::Status Finish(Client& client, const Upload& upload, const absl::Cord& bytes) {
  ASSIGN_OR_RETURN(const std::vector<std::string> etags, SendParts(client, upload, bytes));
  ASSIGN_OR_RETURN(const Reply reply, client.Ask({.method = "POST",
                                                  .key = upload.key,
                                                  .query = {{"uploadId", upload.id}},
                                                  .body = ListOfParts(etags),
                                                  .document = "CompleteMultipartUploadResult",
                                                  .lengthy = true}));
  if (reply.code != "NoSuchUpload" || !reply.repeated) return reply.error;
  // The attempt whose reply was lost may have completed it.
  ASSIGN_OR_RETURN(const Listing::Page page, Listing(client, "", upload.key).Next(1));
  const bool completed = !page.files.empty() && page.files[0].file == upload.key &&
                         page.files[0].bytes == std::ssize(bytes);
  return completed ? absl::OkStatus() : reply.error;
}

}  // namespace

absl::Status WriteObject(Client& client, const std::string& key, const absl::Cord& bytes) {
  if (bytes.size() <= kPartBytes) {
    return client.Demand({.method = "PUT", .key = key, .body = bytes}).status();
  }
  ASSIGN_OR_RETURN(const Reply begun, client.Demand({.method = "POST",
                                                     .key = key,
                                                     .query = {{"uploads", ""}},
                                                     .document = "InitiateMultipartUploadResult"}));
  const Upload upload = {key, begun.root().child_value("UploadId")};
  absl::Status status = Finish(client, upload, bytes);
  // If this fails too, it is left to the collector.
  if (!status.ok()) Abort(client, upload).IgnoreError();
  return status;
}

absl::StatusOr<std::vector<Upload>> ListUploads(Client& client) {
  std::vector<Upload> uploads;
  Request request = {.query = {{"uploads", ""}}, .document = "ListMultipartUploadsResult"};
  while (true) {
    ASSIGN_OR_RETURN(const Reply reply, client.Ask(request));
    if (reply.code == "AccessDenied") return uploads;
    RETURN_IF_ERROR(reply.error);
    for (const pugi::xml_node upload : reply.root().children("Upload")) {
      uploads.push_back({upload.child_value("Key"), upload.child_value("UploadId")});
    }
    const auto asked = request.query;
    request.query["key-marker"] = reply.root().child_value("NextKeyMarker");
    request.query["upload-id-marker"] = reply.root().child_value("NextUploadIdMarker");
    if (!reply.root().child("IsTruncated").text().as_bool() || request.query == asked) {
      return uploads;
    }
  }
}

absl::Status Abort(Client& client, const Upload& upload) {
  ASSIGN_OR_RETURN(
      const Reply reply,
      client.Ask({.method = "DELETE", .key = upload.key, .query = {{"uploadId", upload.id}}}));
  return reply.code == "NoSuchUpload" ? absl::OkStatus() : reply.error;
}

}  // namespace sparsewire::s3
