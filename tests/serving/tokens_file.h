#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "tests/support/scratch_directory.h"

namespace sparsewire {

// What every token of these tests starts with.
inline constexpr const char* kSecret = "kept-very-secret";

inline std::string TokenOf(const std::string& principal) { return kSecret + ("-" + principal); }

// A file for --tokens. Each grant is `PRINCIPAL ROLE PREFIX...`.
class TokensFile {
 public:
  explicit TokensFile(const std::vector<std::string>& grants) { Write(grants); }

  void Write(const std::vector<std::string>& grants) const {
    std::ofstream file(path());
    for (const std::string& grant : grants) {
      file << TokenOf(grant.substr(0, grant.find(' '))) << ' ' << grant << '\n';
    }
  }

  std::string path() const { return directory_.path() / "tokens"; }

 private:
  ScratchDirectory directory_;
};

}  // namespace sparsewire
