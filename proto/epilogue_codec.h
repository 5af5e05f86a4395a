// Between the message Epilogue and StatedEpilogue. Each side translates the operands itself.
#pragma once

#include "absl/status/statusor.h"
#include "core/stated_epilogue.h"
#include "sparsewire/v1/compute.pb.h"

namespace sparsewire {

// The operands are those of the message, and c is there if and only if beta is not 0. Errors start
// with the name of the field at fault.
absl::StatusOr<StatedEpilogue<const v1::Operand*>> DecodeEpilogue(const v1::Epilogue& message);

v1::Epilogue EncodeEpilogue(const StatedEpilogue<v1::Operand>& epilogue);

}  // namespace sparsewire
