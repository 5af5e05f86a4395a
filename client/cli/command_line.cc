#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "client/cli/catalog_options.h"
#include "client/cli/compute_options.h"
#include "client/cli/options.h"
#include "client/cli/security_options.h"
#include "core/parallel.h"

namespace sparsewire::cli {
namespace {

// Declared on the program and on each command, so that they work, and show in help, in both places.
void DeclareSharedOptions(CLI::App& app, Invocation& invocation) {
  app.add_option("--server", invocation.server,
                 "HOST:PORT, unix:PATH, dns:///NAME:PORT or a list with commas (default: " +
                     invocation.server + ")")
      ->type_name("ADDRESS");
  AddDuration(app, "--timeout", "The deadline of each call, such as 30s",
              [&client = invocation.client](absl::Duration timeout) {
                client.timeout = client.transfer_timeout = timeout;
              });
  app.add_flag("--failover,!--no-failover", invocation.client.failover,
               "Repeat what a replica fails on another (default: on, except in load)");
  app.add_flag("--json", invocation.json, "Print JSON, for scripts");
}

template <typename Arguments>
void AddCommand(CLI::App& program, Invocation& invocation, const std::string& name,
                const std::string& summary, const std::string& example) {
  CLI::App& app = *program.add_subcommand(name, summary);
  const auto arguments = std::make_shared<Arguments>();
  Declare(app, *arguments);
  DeclareSharedOptions(app, invocation);
  app.footer(absl::StrCat("Example:\n  sparsewire ", name, example.empty() ? "" : " ", example));
  app.callback([&invocation, arguments] { invocation.command = *arguments; });
}

void DeclareProgram(CLI::App& program, Invocation& invocation, SecurityOptions& security) {
  program.require_subcommand(0, 1);
  program.footer(
      "--server and each option of security has a variable, such as SPARSEWIRE_TOKEN_FILE.\n"
      "Those of security count only for the server that SPARSEWIRE_SERVER names, or its default.\n"
      "Each command has its own help:\n  sparsewire put --help");
  program.set_version_flag("--version", SPARSEWIRE_RELEASE, "Print the release and exit");
  DeclareSharedOptions(program, invocation);
  AddCommand<PutArguments>(program, invocation, "put", "Store a matrix from a file",
                           "web graph.mtx.gz --dtype f32");
  AddCommand<GetArguments>(program, invocation, "get", "Save a matrix to a file",
                           "web -o web.npz --format csc");
  AddCommand<ConvertArguments>(program, invocation, "convert",
                               "Turn one file into another, without a server",
                               "in.mtx out.npz --format csr");
  AddCommand<CompressArguments>(
      program, invocation, "compress", "Prune a checkpoint or a matrix, without a server",
      "model.safetensors out.safetensors --pattern 2:4 --prune magnitude --include '*.mlp.*'");
  AddCommand<ListArguments>(program, invocation, "ls", "List the matrices", "web");
  AddCommand<DescribeArguments>(program, invocation, "describe",
                                "Show a matrix's structure, versions and kernels", "web");
  AddCommand<SpyArguments>(program, invocation, "spy", "Draw a matrix's pattern as a PNG",
                           "web -o web.png --size 512");
  AddCommand<PromoteArguments>(program, invocation, "promote",
                               "Point a name at one of its kept versions", "web@3f9a1c07be52");
  AddCommand<RemoveArguments>(program, invocation, "rm", "Remove a name with all its versions",
                              "web");
  AddCommand<MultiplyArguments>(program, invocation, "multiply",
                                "Compute y = A x, with any epilogue",
                                "web x.npy -o y.npy --transpose");
  AddCommand<Conv2dArguments>(program, invocation, "conv2d",
                              "Convolve images with a stored filter, or take a gradient",
                              "layer1 x.npy -o y.npy --stride 2 --padding same --activation relu");
  AddCommand<TopKArguments>(program, invocation, "topk",
                            "Find the best k columns of queries A, for each query",
                            "items queries.npz -k 10 --exclude seen.npz");
  AddCommand<SolveArguments>(program, invocation, "solve", "Solve A x = b by CG or BiCGSTAB",
                             "K b.npy -o x.npy --preconditioner jacobi --rtol 1e-10");
  AddCommand<PageRankArguments>(program, invocation, "pagerank",
                                "Rank the nodes of a graph, where A[i, j] leads from i to j",
                                "web -k 10 --seed 4 --seed 17 --weights 1,2.5");
  AddCommand<LoadArguments>(program, invocation, "load",
                            "Measure many callers at once, checking every answer",
                            "web --concurrency 64 --duration 10s");
  AddCommand<InfoArguments>(program, invocation, "info",
                            "Show the server's device and limits, and your access", "");
  AddCommand<HealthArguments>(program, invocation, "health",
                              "Exit with 0 if every server serves, and otherwise with 1",
                              "--http 127.0.0.1:9400");
  security.Declare(program);
  for (CLI::App* command : program.get_subcommands({})) security.Declare(*command);
}

// CLI11 would print it among the words that it did not expect.
absl::Status CheckHasNoToken(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word != "--token" && !absl::StartsWith(word, "--token=")) continue;
    return absl::InvalidArgumentError(
        "others can read a command line, so give the token in --token-file or SPARSEWIRE_TOKEN");
  }
  return absl::OkStatus();
}

// Whether a shared option was given, before the command or after it.
bool IsGiven(const CLI::App& program, const std::string& flag) {
  return program.count(flag) + program.get_subcommands().front()->count(flag) > 0;
}

void SettleLoad(const CLI::App& program, LoadArguments& load, ClientOptions& client) {
  if (load.connections == 0) load.connections = DefaultConnections(load.concurrency, ThreadCount());
  client.connections = load.connections;
  // A repeat would hide a failure from the count.
  if (!IsGiven(program, "--failover")) client.failover = false;
}

// A flag wins over either variable, and SPARSEWIRE_HTTP over SPARSEWIRE_SERVER.
absl::Status SettleHealth(const CLI::App& program, HealthArguments& health, ClientOptions& client) {
  if (!IsGiven(program, "--timeout")) client.timeout = kHealthTimeout;
  if (!IsGiven(program, "--server")) {
    if (health.http.empty()) health.http = Variable("SPARSEWIRE_HTTP");
  } else if (!health.http.empty()) {
    return absl::InvalidArgumentError("give --server or --http, not both");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(std::vector<std::string> words) {
  Invocation invocation;
  if (!Variable("SPARSEWIRE_SERVER").empty()) invocation.server = Variable("SPARSEWIRE_SERVER");
  const std::string usual_server = invocation.server;
  SecurityOptions security;
  RETURN_IF_ERROR(CheckHasNoToken(words));
  CLI::App program("Keeps sparse matrices on a Sparsewire server, and multiplies by them.",
                   "sparsewire");
  DeclareProgram(program, invocation, security);
  try {
    // CLI11 takes its words from the back.
    std::ranges::reverse(words);
    program.parse(words);
  } catch (const CLI::CallForHelp&) {
    return Invocation{.help = program.help()};
  } catch (const CLI::CallForVersion&) {
    return Invocation{.help = SPARSEWIRE_RELEASE "\n"};
  } catch (const CLI::ParseError& failure) {
    const std::vector<CLI::App*> commands = program.get_subcommands();
    // CLI11 would list every word that is left, backwards.
    const std::vector<std::string> left = program.remaining(/*recurse=*/true);
    const bool is_extra =
        dynamic_cast<const CLI::ExtrasError*>(&failure) != nullptr && !left.empty();
    return absl::InvalidArgumentError(absl::StrCat(
        is_extra ? Quoted(left[0]) + (commands.empty() && left[0][0] != '-' ? " is not a command"
                                                                            : " was not expected")
                 : failure.what(),
        " (see sparsewire ", commands.empty() ? "" : commands[0]->get_name() + " ", "--help)"));
  }
  if (program.get_subcommands().empty()) {
    return absl::InvalidArgumentError("a command is required (see sparsewire --help)");
  }
  if (invocation.server == usual_server) RETURN_IF_ERROR(security.FillFromEnvironment());
  security.ApplyTo(invocation.client);
  if (const auto* compress = std::get_if<CompressArguments>(&invocation.command)) {
    if (!compress->pattern && !compress->threshold && !compress->top_n && !compress->layout) {
      return absl::InvalidArgumentError(
          "one of --pattern, --threshold, --top-n and --layout is required (see sparsewire "
          "compress --help)");
    }
  }
  if (const auto* conv = std::get_if<Conv2dArguments>(&invocation.command)) {
    RETURN_IF_ERROR(CheckSuitsKind(*conv));
  }
  if (const auto* search = std::get_if<TopKArguments>(&invocation.command)) {
    RETURN_IF_ERROR(CheckQueries(*search));
  }
  if (const auto* rank = std::get_if<PageRankArguments>(&invocation.command)) {
    RETURN_IF_ERROR(rank->seeds.CheckWeights("--seed"));
  }
  if (auto* load = std::get_if<LoadArguments>(&invocation.command)) {
    SettleLoad(program, *load, invocation.client);
  }
  if (auto* health = std::get_if<HealthArguments>(&invocation.command)) {
    RETURN_IF_ERROR(SettleHealth(program, *health, invocation.client));
  }
  return invocation;
}

}  // namespace sparsewire::cli
