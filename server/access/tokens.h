#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/access/grant.h"

namespace sparsewire {

// The bearer tokens of one file, of which it keeps only digests. Immutable.
class Tokens {
 public:
  // Each line is `TOKEN PRINCIPAL ROLE PREFIX...`, and # starts a comment. An error gives the line
  // and the field, but quotes nothing: a misplaced field may be a secret.
  static absl::StatusOr<Tokens> Parse(absl::string_view text);

  // Null if it is none of them. The time that it takes tells nothing about the known ones.
  std::shared_ptr<const Grant> Find(absl::string_view token) const;

  size_t size() const { return entries_.size(); }

 private:
  using Digest = std::array<uint8_t, 32>;

  struct Entry {
    Digest digest;
    std::shared_ptr<const Grant> grant;
  };

  static Digest DigestOf(absl::string_view token);

  std::vector<Entry> entries_;
};

}  // namespace sparsewire
