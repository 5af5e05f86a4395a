#pragma once

#include <string>

#include "tests/support/minio.h"

namespace sparsewire {

// A MinIO for all the tests of this process that leave it running. It has a bucket named "shared".
inline const Minio& SharedMinio() {
  static const struct WithBucket : Minio {
    WithBucket() { MakeBucket("shared"); }
  } kMinio;
  return kMinio;
}

inline s3::Settings SharedBucket(const std::string& prefix) {
  return SharedMinio().SettingsFor("s3://shared/" + prefix);
}

}  // namespace sparsewire
