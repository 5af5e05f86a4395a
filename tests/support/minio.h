#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "server/store/s3/settings.h"
#include "tests/e2e/process.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {

// A real S3 server, empty at first, on a free port of 127.0.0.1. Make it, and restart it, on a
// thread that outlives it. Whatever fails throws.
class Minio {
 public:
  static constexpr const char* kAccessKey = "test-access-key";
  static constexpr const char* kSecretKey = "test/secret+key";

  // Returns once it serves. `settings` are more of MinIO's variables, as NAME=VALUE.
  explicit Minio(std::vector<std::string> settings = {});

  // As http://127.0.0.1:PORT.
  std::string endpoint() const;
  int port() const { return port_; }

  // NAME=VALUE for a Process, so that `--store s3://BUCKET/PREFIX` leads here and nowhere else.
  std::vector<std::string> environment() const;

  // The same for this process: `path` is s3://BUCKET/PREFIX. They wait long enough for any machine.
  s3::Settings SettingsFor(const std::string& path) const;

  void MakeBucket(const std::string& bucket) const;

  // While paused it accepts connections, and answers once it is resumed.
  void Pause();
  void Resume();

  // Stop kills it. Restart brings it back on the same port with the same data.
  void Stop();
  void Restart();

 private:
  const ScratchDirectory directory_;
  const int port_ = FreePort();
  std::vector<std::string> settings_;
  std::optional<Process> process_;
};

}  // namespace sparsewire

// Skips the test if an outside program, such as "minio", is not on the PATH. With CI=true it fails.
#define REQUIRE_PROGRAM(name)                                                                   \
  do {                                                                                          \
    if (!::sparsewire::FindOnPath(name).empty()) break;                                         \
    ASSERT_STRNE(std::getenv("CI"), "true") << (name) << " is not on the PATH, but CI is true"; \
    GTEST_SKIP() << (name) << " is not on the PATH";                                            \
  } while (false)
