// Zip archives in memory.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/buffer.h"
#include "core/io/byte_source.h"
#include "core/io/file.h"
#include "core/io/read_options.h"

struct zip;

namespace sparsewire {

class ZipArchive {
 public:
  // Refuses a name that occurs twice. `progress` counts the inflated bytes of all members.
  static absl::StatusOr<ZipArchive> Open(Buffer bytes, ReadProgress progress);

  std::vector<std::string> Names() const;
  bool Has(const std::string& name) const { return members_.contains(name); }

  // The archive must outlive the result, and not be moved.
  absl::StatusOr<std::unique_ptr<ByteSource>> OpenMember(const std::string& name);

 private:
  class MemberSource;

  struct Member {
    int64_t index;
    int64_t size;
    int64_t packed_size;
  };

  ZipArchive() = default;

  Buffer bytes_;
  std::shared_ptr<zip> archive_;
  std::map<std::string, Member> members_;
  ReadProgress progress_;
  int64_t inflated_ = 0;
  int64_t total_ = 0;
};

// Gives `sink` an archive of `members`, deflated.
absl::Status WriteZipArchive(const std::map<std::string, absl::Cord>& members, ByteSink sink);

}  // namespace sparsewire
