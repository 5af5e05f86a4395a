#include "server/store/s3/s3_store.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/error.h"
#include "server/store/layout.h"
#include "server/store/s3/claim.h"
#include "server/store/s3/listing.h"
#include "server/store/s3/records.h"
#include "server/store/s3/uploads.h"

namespace sparsewire {
namespace {

// The key of an unfinished upload is KEY/ID. No other has a slash.
class S3Store final : public Store {
 public:
  explicit S3Store(const s3::Settings& settings)
      : client_(settings),
        prefix_(settings.prefix),
        records_(client_, settings.prefix + layout::kNames + "/"),
        data_(settings.prefix + layout::kData + "/") {}

  absl::Status Claim() {
    RETURN_IF_ERROR(s3::Claim(client_, prefix_));
    ASSIGN_OR_RETURN(had_folder_of_names_, s3::HasFolderOfNames(client_, prefix_));
    return absl::OkStatus();
  }

  FoundRecord ReadRecord(absl::string_view name) override { return records_.Read(name); }

  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    return records_.Swap(name, tag, text);
  }

  absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) override {
    return records_.Remove(name, tag);
  }

  absl::Status ScanRecords(absl::string_view prefix, absl::string_view after,
                           RecordVisitor visit) override {
    return records_.Scan(prefix, after, visit);
  }

  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    return s3::WriteObject(client_, absl::StrCat(data_, key), bytes);
  }

  absl::StatusOr<Buffer> ReadData(absl::string_view key) override {
    ASSIGN_OR_RETURN(const s3::Reply reply, client_.Ask({.key = absl::StrCat(data_, key)}));
    if (reply.code == "NoSuchKey") return Error(reason::kStoreDamaged, "it is missing");
    RETURN_IF_ERROR(reply.error);
    return reply.body;
  }

  absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) override {
    // The 404 of a HEAD would not say whether it is the key or the bucket that is missing.
    for (s3::Listing listing(client_, data_, key); !listing.done();) {
      ASSIGN_OR_RETURN(const s3::Listing::Page page, listing.Next(1));
      if (page.files.empty()) continue;
      if (page.files[0].file != key) break;
      return page.files[0].bytes;
    }
    return std::nullopt;
  }

  absl::StatusOr<Sizes> MeasureData() override {
    RETURN_IF_ERROR(CheckNamesRemain());
    Sizes sizes;
    for (s3::Listing listing(client_, data_); !listing.done();) {
      ASSIGN_OR_RETURN(const s3::Listing::Page page, listing.Next());
      for (const s3::Listing::Entry& entry : page.files) sizes.emplace(entry.file, entry.bytes);
    }
    ASSIGN_OR_RETURN(const std::vector<s3::Upload> uploads, s3::ListUploads(client_));
    for (const s3::Upload& upload : uploads) {
      absl::string_view key = upload.key;
      if (absl::ConsumePrefix(&key, data_) && !absl::StrContains(key, '/')) {
        sizes.emplace(absl::StrCat(key, "/", upload.id), 0);
      }
    }
    return sizes;
  }

  absl::Status RemoveData(absl::string_view key) override {
    const std::pair<std::string, std::string> parts = absl::StrSplit(key, absl::MaxSplits('/', 1));
    if (!parts.second.empty()) return s3::Abort(client_, {data_ + parts.first, parts.second});
    ASSIGN_OR_RETURN(const s3::Reply reply,
                     client_.Ask({.method = "DELETE", .key = data_ + parts.first}));
    return reply.code == "NoSuchKey" ? absl::OkStatus() : reply.error;
  }

 private:
  // A folder that was removed lists as an empty one, and then no data would seem to be in use.
  absl::Status CheckNamesRemain() {
    if (!had_folder_of_names_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool remains, s3::HasFolderOfNames(client_, prefix_));
    if (remains) return absl::OkStatus();
    return Error(reason::kStoreDamaged,
                 "names/.keep is gone, so records may be too; restore the folder \"names\"");
  }

  s3::Client client_;
  const std::string prefix_;
  s3::Records records_;
  const std::string data_;
  bool had_folder_of_names_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenS3Store(const s3::Settings& settings) {
  auto store = std::make_unique<S3Store>(settings);
  RETURN_IF_ERROR(Prefixed(
      absl::StrCat("the store under the prefix ", Quoted(settings.prefix), ": "), store->Claim()));
  return store;
}

}  // namespace sparsewire
