#include "server/store/s3/records.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "server/store/layout.h"
#include "server/store/s3/listing.h"
#include "server/store/s3/overlap.h"

namespace sparsewire::s3 {
namespace {

// Enough for a List of the default size.
constexpr int kFirstPage = 128;
constexpr size_t kReadsAtOnce = 16;

// A bucket sorts "a.json" after "a-b.json", though "a" comes before "a-b". These are the names that
// a listing which has come as far as `file` may still owe, if they exist: each is a start of it.
std::vector<std::string> NamesOvertakenBy(const std::string& file) {
  std::vector<std::string> names;
  for (size_t size = 1; size < file.size(); ++size) {
    std::string name = file.substr(0, size);
    if (name + layout::kRecordSuffix > file && CheckName(name).ok()) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace

Store::FoundRecord Records::Read(absl::string_view name) {
  ASSIGN_OR_RETURN(const Reply reply, client_.Ask({.key = KeyOf(name)}));
  // No other 404: a bucket that has gone away must not pass for a store with nothing in it.
  if (reply.code == "NoSuchKey") return std::nullopt;
  RETURN_IF_ERROR(reply.error);
  if (reply.etag.empty()) return Error(reason::kStoreFailure, "S3 sent a record with no ETag");
  Store::TaggedText record = {std::string(reply.text()), reply.etag};
  cache_.Keep(name, record);
  return record;
}

absl::StatusOr<bool> Records::Swap(absl::string_view name, const std::optional<std::string>& tag,
                                   absl::string_view text) {
  if (tag) {
    // MinIO lets If-Match pass if there is no object at all.
    ASSIGN_OR_RETURN(const bool tagged, HasTag(name, *tag));
    if (!tagged) return false;
  }
  ASSIGN_OR_RETURN(const Reply reply,
                   client_.Ask({.method = "PUT",
                                .key = KeyOf(name),
                                .condition = tag ? "If-Match: " + *tag : "If-None-Match: *",
                                .body = absl::Cord(text)}));
  if (reply.status != 412 && reply.code != "NoSuchKey") {
    RETURN_IF_ERROR(reply.error);
    cache_.Keep(name, {std::string(text), reply.etag});
    return true;
  }
  ASSIGN_OR_RETURN(const std::optional<Store::TaggedText> found, Read(name));
  if (!reply.repeated) {
    if (!found || found->tag != tag) return false;
    // To call this a lost race would have the writer try for ever.
    return Error(reason::kStoreFailure,
                 "the service refused an If-Match that holds, on a write of ", Quoted(name),
                 "; use one that honours it");
  }
  // The writer who came first may be this one, in an attempt whose reply was lost.
  if (found && found->text == text) return true;
  return Error(reason::kStoreFailure, "S3's reply to a write of ", Quoted(name),
               " was lost and another has followed, so it may or may not have happened");
}

absl::Status Records::Remove(absl::string_view name, absl::string_view tag) {
  // MinIO ignores a condition on DELETE.
  ASSIGN_OR_RETURN(const bool tagged, HasTag(name, tag));
  if (!tagged) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Reply reply, client_.Ask({.method = "DELETE",
                                                   .key = KeyOf(name),
                                                   .condition = absl::StrCat("If-Match: ", tag)}));
  return reply.status == 412 || reply.code == "NoSuchKey" ? absl::OkStatus() : reply.error;
}

absl::Status Records::Scan(absl::string_view prefix, absl::string_view after,
                           Store::RecordVisitor visit) {
  const int64_t mark = cache_.Mark();
  bool wanted = true;
  RETURN_IF_ERROR(ForEachPage(prefix, after, [&](const Page& page) {
    const std::vector<Store::FoundRecord> records = ReadAll(page);
    for (size_t i = 0; wanted && i < page.size(); ++i) wanted = visit(page[i].name, records[i]);
    return wanted;
  }));
  if (wanted && prefix.empty() && after.empty()) cache_.DropUnusedSince(mark);
  return absl::OkStatus();
}

std::string Records::KeyOf(absl::string_view name) const {
  return absl::StrCat(folder_, name, layout::kRecordSuffix);
}

absl::StatusOr<bool> Records::HasTag(absl::string_view name, absl::string_view tag) {
  ASSIGN_OR_RETURN(const std::optional<Store::TaggedText> found, Read(name));
  return found && found->tag == tag;
}

absl::Status Records::ForEachPage(absl::string_view prefix, absl::string_view after,
                                  absl::FunctionRef<bool(const Page&)> visit) {
  // A prefix is a user's text, and the service would refuse some that no name can start with.
  if (!prefix.empty() && !CheckName(prefix).ok()) return absl::OkStatus();
  std::string last(after);
  const auto is_due = [&](absl::string_view name) {
    return name > last && absl::StartsWith(name, prefix);
  };
  Listing listing(client_, folder_, prefix, after);
  for (int most = kFirstPage; !listing.done(); most = Listing::kLargestPage) {
    ASSIGN_OR_RETURN(const Listing::Page listed, listing.Next(most));
    Page page;
    for (const Listing::Entry& entry : listed.files) {
      const std::optional<absl::string_view> name = layout::NameOfRecord(entry.file);
      if (name && is_due(*name)) page.push_back({std::string(*name), entry.etag});
    }
    if (page.empty()) continue;
    if (!listing.done()) {
      for (const std::string& name : NamesOvertakenBy(listed.files.back().file)) {
        if (!is_due(name)) continue;
        ASSIGN_OR_RETURN(const std::optional<Store::TaggedText> found, Read(name));
        if (found) page.push_back({name, found->tag});
      }
    }
    std::ranges::sort(page, {}, &Listed::name);
    last = page.back().name;
    if (!visit(page)) break;
  }
  return absl::OkStatus();
}

std::vector<Store::FoundRecord> Records::ReadAll(const Page& page) {
  std::vector<Store::FoundRecord> records;
  std::vector<size_t> unknown;
  for (const Listed& listed : page) {
    if (!*records.emplace_back(cache_.Find(listed.name, listed.tag))) {
      unknown.push_back(records.size() - 1);
    }
  }
  // Each failure is the visitor's to judge, so none ends this.
  Overlap(unknown.size(), kReadsAtOnce, [&](size_t i) {
    records[unknown[i]] = Read(page[unknown[i]].name);
    return absl::OkStatus();
  }).IgnoreError();
  return records;
}

}  // namespace sparsewire::s3
