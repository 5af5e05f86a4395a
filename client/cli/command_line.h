#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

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

using Command =
    std::variant<PutArguments, GetArguments, ConvertArguments, CompressArguments, SpyArguments,
                 ListArguments, DescribeArguments, PromoteArguments, RemoveArguments,
                 MultiplyArguments, Conv2dArguments, SolveArguments, PageRankArguments,
                 TopKArguments, InfoArguments, LoadArguments, HealthArguments>;

// What a command line asks for.
struct Invocation {
  std::optional<std::string> help;  // Or the release. It is printed, and nothing is run.
  std::string server = "127.0.0.1:50051";
  ClientOptions client;
  bool json = false;
  Command command;
};

// `words` follow the program's name. Also reads the variables that stand in for options.
absl::StatusOr<Invocation> ParseCommandLine(std::vector<std::string> words);

}  // namespace sparsewire::cli
