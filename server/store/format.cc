#include "server/store/format.h"

#include <cstdint>

#include "absl/strings/numbers.h"
#include "core/error.h"

namespace sparsewire {

absl::Status CheckStoreFormat(absl::string_view stated) {
  int64_t format = 0;
  if (!absl::SimpleAtoi(stated, &format) || format < 1) {
    return Error(reason::kStoreDamaged, "the format is ", Quoted(stated),
                 ", which is not a positive number");
  }
  if (format > kStoreFormat) {
    return Error(reason::kStoreTooNew, "the format is ", format, ", but this server reads up to ",
                 kStoreFormat, "; use a newer server");
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
