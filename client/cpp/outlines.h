#pragma once

#include "absl/status/statusor.h"
#include "client/cpp/types.h"
#include "core/canonical.h"
#include "core/error.h"

namespace sparsewire {

// A format that only a later release knows counts as CSR, as which the server can give it. No
// operand can be made to suit such a dtype, so that is BAD_REPLY.
inline absl::StatusOr<Outline> OutlineOf(absl::string_view name, const VersionInfo& version) {
  if (!version.dtype) {
    return Error(reason::kBadReply, Quoted(name), " has a dtype that only a later client knows");
  }
  return Outline{version.format.value_or(Format::kCsr), *version.dtype, version.shape,
                 version.batch};
}

}  // namespace sparsewire
