#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/store/directory_store.h"
#include "server/store/s3/s3_store.h"
#include "tests/support/minio.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

enum class Medium : uint8_t { kDirectory, kBucket };

inline const auto kEveryMedium = testing::Values(Medium::kDirectory, Medium::kBucket);

inline std::string NameOfMedium(const testing::TestParamInfo<Medium>& medium) {
  return medium.param == Medium::kBucket ? "Bucket" : "Directory";
}

// An empty store for several servers. A bucket has a MinIO of its own, which a test may stop.
class SharedStoreTest : public testing::TestWithParam<Medium> {
 protected:
  void SetUp() override {
    if (GetParam() == Medium::kDirectory) return;
    REQUIRE_PROGRAM("minio");
    minio_.emplace().MakeBucket("shared");
  }

  // What a server needs to find it.
  std::string path() const { return minio_ ? "s3://shared/store" : directory_.path().string(); }
  std::vector<std::string> environment() const {
    return minio_ ? minio_->environment() : std::vector<std::string>();
  }

  std::unique_ptr<Store> Open() const {
    return Must(minio_ ? OpenS3Store(minio_->SettingsFor(path())) : OpenDirectoryStore(path()));
  }

  Minio& minio() { return *minio_; }

 private:
  const ScratchDirectory directory_;
  std::optional<Minio> minio_;
};

}  // namespace sparsewire
