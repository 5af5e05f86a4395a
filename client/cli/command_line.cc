#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "client/cli/typography.h"
#include "core/parallel.h"

namespace sparsewire::cli {
namespace {

constexpr int kMostCallers = 10'000;
constexpr int kMostConnections = 64;

// CLI11 would read 010 as octal and let a number that overflows pass, so Abseil reads integers.
template <typename Target>
CLI::Option* AddInteger(CLI::App& app, const std::string& flag, Target& target, int64_t least,
                        int64_t most, const std::string& help) {
  const auto parse = [=, &target](const std::string& text) {
    int64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
      throw CLI::ValidationError(
          flag, absl::StrCat(Quoted(text), " is not a whole number from ", least, " to ", most));
    }
    target = number;
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

void AddDuration(CLI::App& app, const std::string& flag, const std::string& help,
                 const std::function<void(absl::Duration)>& set) {
  const auto parse = [=](const std::string& text) {
    const std::optional<absl::Duration> duration = ParseDuration(text);
    if (!duration) {
      throw CLI::ValidationError(flag, Quoted(text) + " is not a duration such as 10s or 500ms");
    }
    set(*duration);
  };
  app.add_option_function<std::string>(flag, parse, help)->type_name("TIME");
}

void AddOperand(CLI::App& app, const std::string& name, std::string& target,
                const std::string& help) {
  app.add_option(name, target, help)->required()->type_name("");
}

void AddMatrix(CLI::App& app, std::string& reference) {
  AddOperand(app, "NAME", reference, "A name, or NAME@VERSION");
}

void AddIfGeneration(CLI::App& app, std::optional<int64_t>& generation) {
  AddInteger(app, "--if-generation", generation, 0, std::numeric_limits<int64_t>::max(),
             "Fail unless the name has this generation; 0 means that it is new");
}

void Declare(CLI::App& app, PutArguments& put) {
  std::vector<std::string> dtypes;
  for (DType dtype : kDTypes) {
    if (IsValue(dtype)) dtypes.emplace_back(NameOf(dtype));
  }
  AddOperand(app, "NAME", put.name, "1 to 128 of A-Za-z0-9_.-");
  AddOperand(app, "FILE", put.file, "A .mtx or .npy file, plain or gzipped");
  app.add_option_function<std::string>(
         "--dtype", [&put](const std::string& name) { put.dtype = DTypeNamed(name); },
         "Cast the values (default: f64, or f32 if the file holds that)")
      ->check(CLI::IsMember(dtypes).description(""))
      ->type_name(absl::StrJoin(dtypes, "|"));
  app.add_flag("--stage", put.options.stage, "Keep the version without moving the name to it");
  AddIfGeneration(app, put.options.if_generation);
}

void Declare(CLI::App& app, GetArguments& get) {
  AddMatrix(app, get.reference);
  app.add_option("-o,--output", get.output, "A .mtx or .mtx.gz file")
      ->required()
      ->type_name("FILE");
}

void Declare(CLI::App& app, ListArguments& list) {
  app.add_option("PREFIX", list.prefix, "List only the names that start with this")->type_name("");
}

void Declare(CLI::App& app, DescribeArguments& describe) { AddMatrix(app, describe.reference); }

void Declare(CLI::App& app, PromoteArguments& promote) {
  AddOperand(app, "NAME@VERSION", promote.reference, "A kept version, as describe lists them");
  AddIfGeneration(app, promote.options.if_generation);
}

void Declare(CLI::App& app, RemoveArguments& remove) {
  AddOperand(app, "NAME", remove.name, "The name to remove");
  AddIfGeneration(app, remove.options.if_generation);
}

void Declare(CLI::App& app, MultiplyArguments& multiply) {
  AddMatrix(app, multiply.reference);
  AddOperand(app, "X", multiply.x, "A .npy or a Matrix Market array; cast to the matrix's dtype");
  app.add_option("-o,--output", multiply.output, "Write y to a .npy or .mtx file, not the screen")
      ->type_name("FILE");
  app.add_flag("--transpose", multiply.transpose, "Multiply by the transpose");
  app.add_option("--alpha", multiply.alpha, "Scale the product (default: 1)");
  CLI::Option* c = app.add_option("--c", multiply.c, "Add this array")->type_name("FILE");
  app.add_option("--beta", multiply.beta, "Scale c (default: 1)")->needs(c);
}

void Declare(CLI::App& /*app*/, InfoArguments& /*info*/) {}

void Declare(CLI::App& app, LoadArguments& load) {
  AddMatrix(app, load.reference);
  AddInteger(app, "--concurrency", load.concurrency, 1, kMostCallers,
             absl::StrCat("How many callers (default: ", load.concurrency, ")"));
  AddDuration(app, "--duration",
              absl::StrCat("How long (default: ", absl::FormatDuration(load.duration), ")"),
              [&load](absl::Duration duration) { load.duration = duration; });
  AddInteger(app, "--width", load.width, 1, kMaxExtent, "Columns of each x (default: 1)");
  app.add_flag("--transpose", load.transpose, "Multiply by the transpose");
  AddInteger(app, "--connections", load.connections, 1, kMostConnections,
             "How many connections (default: up to 8, by callers and cores)");
}

// Declared on the program and on each command, so that they work, and show in help, in both places.
void DeclareSharedOptions(CLI::App& app, Invocation& invocation) {
  app.add_option("--server", invocation.server,
                 "HOST:PORT or unix:PATH (default: " + invocation.server + ")")
      ->type_name("ADDRESS");
  AddDuration(app, "--timeout", "The deadline of each call, such as 30s",
              [&client = invocation.client](absl::Duration timeout) {
                client.timeout = client.transfer_timeout = timeout;
              });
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

void DeclareProgram(CLI::App& program, Invocation& invocation) {
  program.require_subcommand(0, 1);
  program.footer(
      "SPARSEWIRE_SERVER sets the default of --server. Each command has its own help:\n  "
      "sparsewire put --help");
  DeclareSharedOptions(program, invocation);
  AddCommand<PutArguments>(program, invocation, "put", "Store a matrix from a file",
                           "web graph.mtx.gz --dtype f32");
  AddCommand<GetArguments>(program, invocation, "get", "Save a matrix to a file",
                           "web -o web.mtx.gz");
  AddCommand<ListArguments>(program, invocation, "ls", "List the matrices", "web");
  AddCommand<DescribeArguments>(program, invocation, "describe",
                                "Show a matrix, its versions and its kernels", "web");
  AddCommand<PromoteArguments>(program, invocation, "promote",
                               "Point a name at one of its kept versions", "web@3f9a1c07be52");
  AddCommand<RemoveArguments>(program, invocation, "rm", "Remove a name with all its versions",
                              "web");
  AddCommand<MultiplyArguments>(program, invocation, "multiply", "Compute y = alpha A x + beta c",
                                "web x.npy -o y.npy --transpose");
  AddCommand<LoadArguments>(program, invocation, "load",
                            "Measure many callers at once, checking every answer",
                            "web --concurrency 64 --duration 10s");
  AddCommand<InfoArguments>(program, invocation, "info", "Show the server's device and limits", "");
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(std::vector<std::string> words) {
  Invocation invocation;
  const char* const server = std::getenv("SPARSEWIRE_SERVER");
  if (server != nullptr && *server != '\0') invocation.server = server;
  CLI::App program("Keeps sparse matrices on a Sparsewire server, and multiplies by them.",
                   "sparsewire");
  DeclareProgram(program, invocation);
  try {
    // CLI11 takes its words from the back.
    std::ranges::reverse(words);
    program.parse(words);
  } catch (const CLI::CallForHelp&) {
    return Invocation{.help = program.help()};
  } catch (const CLI::ParseError& failure) {
    const std::vector<CLI::App*> commands = program.get_subcommands();
    return absl::InvalidArgumentError(
        absl::StrCat(failure.what(), " (see sparsewire ",
                     commands.empty() ? "" : commands[0]->get_name() + " ", "--help)"));
  }
  if (program.get_subcommands().empty()) {
    return absl::InvalidArgumentError("a command is required (see sparsewire --help)");
  }
  if (auto* load = std::get_if<LoadArguments>(&invocation.command)) {
    if (load->connections == 0) {
      load->connections = DefaultConnections(load->concurrency, ThreadCount());
    }
    invocation.client.connections = load->connections;
  }
  return invocation;
}

}  // namespace sparsewire::cli
