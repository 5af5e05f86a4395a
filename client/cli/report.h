// What each command prints: text for a person, or one JSON value for a script. Both end in a
// newline.
#pragma once

#include <string>
#include <variant>

#include "client/cli/catalog_commands.h"
#include "client/cli/compress_command.h"
#include "client/cli/conv2d_command.h"
#include "client/cli/file_commands.h"
#include "client/cli/health_command.h"
#include "client/cli/load_command.h"
#include "client/cli/multiply_command.h"
#include "client/cli/pagerank_command.h"
#include "client/cli/solve_command.h"
#include "client/cli/spy_command.h"
#include "client/cli/topk_command.h"

namespace sparsewire::cli {

// What a command gives when it has run to its end. A NameInfo comes from promote.
using Report = std::variant<Stored, Saved, Written, CompressOutcome, Drawn, Listing, Description,
                            NameInfo, Removed, MultiplyOutcome, Conv2dOutcome, Solved, Ranked,
                            TopKOutcome, ServerInfo, LoadReport, HealthReport>;

std::string ToText(const Report& report);
std::string ToJson(const Report& report);

// What --json prints on standard error.
std::string FailureJson(const absl::Status& failure);

}  // namespace sparsewire::cli
