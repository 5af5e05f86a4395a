#pragma once

#include <filesystem>
#include <iterator>
#include <string>

#include "core/io/array_file.h"
#include "core/io/file.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

// A fixture with a directory of its own.
class ScratchFiles : public testing::Test {
 protected:
  std::filesystem::path Path(const std::string& name) const { return directory_.path() / name; }

  std::filesystem::path Save(const std::string& name, const std::string& bytes) const {
    EXPECT_OK(WriteFile(Path(name), absl::Cord(bytes)));
    return Path(name);
  }

  std::string Contents(const std::string& name) const {
    const Buffer bytes = Must(ReadFile(Path(name)));
    return {bytes.As<char>().begin(), bytes.As<char>().end()};
  }

  int64_t FileCount() const {
    return std::distance(std::filesystem::directory_iterator(directory_.path()), {});
  }

  static Rows RowsOf(const absl::StatusOr<Array>& read) {
    const Array array = Must(read);
    if (array.format == Format::kDense) return ToRows(Must(Dense::From(array)).view());
    return ToRows(Must(CanonicalCsr::From(array)));
  }

  static auto IsRefused(const std::string& text) { return Fails(reason::kInvalidFile, text); }

 private:
  ScratchDirectory directory_;
};

}  // namespace sparsewire
