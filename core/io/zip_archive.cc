#include "core/io/zip_archive.h"

#include <zip.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

// On numbers, higher levels take several times as long and save little.
constexpr int kFastestLevel = 1;

absl::Status Damaged(zip_error_t* error) {
  return Error(reason::kInvalidFile, "the zip data cannot be read: ", zip_error_strerror(error));
}

// An archive in memory has no other way to fail.
absl::Status NoMemory() { return Error(reason::kOutOfMemory, "there is no memory to zip with"); }

// The archive takes a reference of its own on `source`.
absl::StatusOr<Archive> OpenArchive(const Source& source, int flags) {
  if (!source) return NoMemory();
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup free_error = [&] { zip_error_fini(&error); };
  Archive archive(zip_open_from_source(source.get(), flags, &error), zip_discard);
  if (!archive) return Damaged(&error);
  zip_source_keep(source.get());
  return archive;
}

absl::Status AddMember(zip_t* archive, const std::string& name, const absl::Cord& bytes) {
  std::vector<zip_buffer_fragment_t> fragments;
  for (const absl::string_view chunk : bytes.Chunks()) {
    // libzip only reads them.
    fragments.push_back(
        {reinterpret_cast<uint8_t*>(const_cast<char*>(chunk.data())), chunk.size()});
  }
  Source source(zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0),
                zip_source_free);
  const int64_t index = source ? zip_file_add(archive, name.c_str(), source.get(), 0) : -1;
  if (index < 0) return NoMemory();
  zip_source_keep(source.get());
  zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, kFastestLevel);
  return absl::OkStatus();
}

absl::Status PourSource(zip_source_t* source, ByteSink sink) {
  if (zip_source_open(source) != 0) return NoMemory();
  const absl::Cleanup close_source = [&] { zip_source_close(source); };
  std::string piece(kMiB, '\0');
  while (const int64_t count = zip_source_read(source, piece.data(), piece.size())) {
    if (count < 0) return NoMemory();
    RETURN_IF_ERROR(sink({piece.data(), static_cast<size_t>(count)}));
  }
  return absl::OkStatus();
}

}  // namespace

class ZipArchive::MemberSource : public ByteSource {
 public:
  MemberSource(ZipArchive& archive, const Member& member, zip_file_t* file)
      : archive_(archive), member_(member), file_(file, zip_fclose) {}

  int64_t most_bytes() const override {
    return std::min(member_.size, SaturatingProduct(member_.packed_size, kBestDeflateRatio));
  }

 private:
  absl::StatusOr<int64_t> ReadSome(std::span<char> bytes) override {
    const int64_t count = zip_fread(file_.get(), bytes.data(), bytes.size());
    if (count < 0) return Damaged(zip_file_get_error(file_.get()));
    archive_.inflated_ = std::min(archive_.inflated_ + count, archive_.total_);
    if (archive_.progress_) archive_.progress_(archive_.inflated_, archive_.total_);
    return count;
  }

  ZipArchive& archive_;
  Member member_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

absl::StatusOr<ZipArchive> ZipArchive::Open(Buffer bytes, ReadProgress progress) {
  const Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr),
                      zip_source_free);
  ZipArchive opened;
  opened.bytes_ = std::move(bytes);
  opened.progress_ = std::move(progress);
  ASSIGN_OR_RETURN(opened.archive_, OpenArchive(source, ZIP_RDONLY));
  zip_t* const archive = opened.archive_.get();
  for (int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t about;
    if (zip_stat_index(archive, index, 0, &about) != 0) return Damaged(zip_get_error(archive));
    const Member member = {.index = index,
                           .size = static_cast<int64_t>(std::min<uint64_t>(about.size, kSaturated)),
                           .packed_size = static_cast<int64_t>(
                               std::min<uint64_t>(about.comp_size, opened.bytes_.size()))};
    if (!opened.members_.emplace(about.name, member).second) {
      return Error(reason::kInvalidFile, "the archive has two members named ", Quoted(about.name));
    }
    opened.total_ = SaturatingSum(opened.total_, member.size);
  }
  return opened;
}

std::vector<std::string> ZipArchive::Names() const {
  std::vector<std::string> names;
  names.reserve(members_.size());
  for (const auto& [name, member] : members_) names.push_back(name);
  return names;
}

absl::StatusOr<std::unique_ptr<ByteSource>> ZipArchive::OpenMember(const std::string& name) {
  const auto found = members_.find(name);
  if (found == members_.end()) return Error(reason::kInvalidFile, "the archive has no such member");
  zip_file_t* const file = zip_fopen_index(archive_.get(), found->second.index, 0);
  if (file == nullptr) return Damaged(zip_get_error(archive_.get()));
  return std::make_unique<MemberSource>(*this, found->second, file);
}

absl::Status WriteZipArchive(const std::map<std::string, absl::Cord>& members, ByteSink sink) {
  const Source output(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  ASSIGN_OR_RETURN(Archive archive, OpenArchive(output, ZIP_TRUNCATE));
  for (const auto& [name, bytes] : members) RETURN_IF_ERROR(AddMember(archive.get(), name, bytes));
  // Closing frees the archive only if it succeeds.
  zip_t* const closing = archive.release();
  if (zip_close(closing) == 0) return PourSource(output.get(), sink);
  zip_discard(closing);
  return NoMemory();
}

}  // namespace sparsewire
