#include "client/cpp/local.h"

#include "core/canonical.h"

namespace sparsewire {

absl::StatusOr<Array> Convert(const Array& source, const Conversion& conversion) {
  return CatchBadAlloc([&]() -> absl::StatusOr<Array> {
    ASSIGN_OR_RETURN(const Canonical canonical, Canonical::From(source));
    return Convert(canonical, conversion);
  });
}

absl::StatusOr<Compressed> Compress(const Array& source, const Compression& compression) {
  return CatchBadAlloc([&]() -> absl::StatusOr<Compressed> {
    ASSIGN_OR_RETURN(const Canonical canonical, Canonical::From(source));
    return Compress(canonical, compression);
  });
}

}  // namespace sparsewire
