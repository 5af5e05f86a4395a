#pragma once

#include <string>

#include "client/cli/compress_command.h"

namespace sparsewire::cli {

// A table of the tensors that were left alone, one of those that were compressed, and the totals.
std::string CompressionText(const CompressOutcome& outcome);

}  // namespace sparsewire::cli
