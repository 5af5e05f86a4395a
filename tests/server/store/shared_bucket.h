#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/store/s3/client.h"
#include "server/store/s3/listing.h"
#include "tests/support/minio.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

// A MinIO for all the tests of this process that leave it running. It has a bucket named "shared".
inline const Minio& SharedMinio() {
  struct WithBucket : Minio {
    WithBucket() { MakeBucket("shared"); }
  };
  static const WithBucket minio;
  return minio;
}

inline s3::Settings SharedBucket(const std::string& prefix) {
  return SharedMinio().SettingsFor("s3://shared/" + prefix);
}

// Gives each test an empty prefix of the shared bucket, and a client to look behind the store.
class InBucket : public ::testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("minio");
    settings_ = SharedBucket(scratch_.path().filename());
    client_.emplace(settings_);
  }

  // All that is under the prefix, with its bytes.
  std::map<std::string, std::string> Objects(const std::string& folder = "") {
    std::map<std::string, std::string> objects;
    const s3::Listing::Page page = Must(s3::Listing(*client_, settings_.prefix + folder).Next());
    for (const std::string& inner : page.folders) objects.merge(Objects(folder + inner + "/"));
    for (const s3::Listing::Entry& entry : page.files) {
      const std::string path = folder + entry.file;
      objects.emplace(path, Must(client_->Demand({.key = settings_.prefix + path})).text());
    }
    return objects;
  }

  const ScratchDirectory scratch_;
  s3::Settings settings_;
  std::optional<s3::Client> client_;
};

}  // namespace sparsewire
