#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include "client/cli/options.h"
#include "client/cli/security_options.h"
#include "core/parallel.h"

namespace sparsewire::cli {
namespace {

constexpr int kMostCallers = 10'000;
constexpr int kMostConnections = 64;

constexpr std::array kValueDTypes = {DType::kF32, DType::kF64,  DType::kF16, DType::kBF16,
                                     DType::kC64, DType::kC128, DType::kI8};
constexpr std::array kRealDTypes = {DType::kF32, DType::kF64, DType::kF16, DType::kBF16};
constexpr std::array kIndexDTypes = {DType::kI32, DType::kI64};
constexpr std::array kEveryFormat = {Format::kDense, Format::kCoo,     Format::kCsr,   Format::kCsc,
                                     Format::kBsr,   Format::kTwoFour, Format::kOneTwo};
constexpr std::array kPackedLayouts = {GroupLayout::kPlain, GroupLayout::kCutlass,
                                       GroupLayout::kBitmask};

constexpr const char* kInputHelp =
    "A .mtx, .npz, .npy or .safetensors file, or an edge list; plain or gzipped";
constexpr const char* kOutputHelp = "The file to write; its extension names its kind";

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

void AddReading(CLI::App& app, ReadOptions& reading) {
  AddChoice(app, "--dtype", reading.dtype, kValueDTypes,
            "Cast the values (default: a binary file's own float type, or else f64 or c128)");
  AddInteger(app, "--first-index", reading.first_index, 0, 1,
             "Edge lists: the number of the first node (default: 0)")
      ->type_name("0|1");
  AddIntegers(app, "--shape", reading.shape,
              {.separator = 'x', .longest = 2, .least = 0, .example = "300x200"},
              "Edge lists: the shape (default: the least square that has every node)")
      ->type_name("RxC");
  AddIntegers(app, "--edge-columns", reading.edge_columns,
              {.separator = ',', .longest = 3, .least = 1, .example = "1,2 or 1,2,4"},
              "Edge lists: the columns of source, target and weight, counted from 1")
      ->type_name("S,T[,W]");
}

void AddTensorChoice(CLI::App& app, ReadOptions& reading) {
  app.add_option("--tensor", reading.tensor, "Read this tensor of a .safetensors checkpoint")
      ->type_name("NAME");
  app.add_flag("--transpose", reading.transpose, "Take the transpose, as GPT-2's weights need");
}

void AddConversion(CLI::App& app, Conversion& conversion) {
  AddChoice(app, "--format", conversion.format, kEveryFormat,
            "The format to write (default: the array's own, if the file can hold it)");
  AddChoice(app, "--layout", conversion.layout, kPackedLayouts, "Of 2:4 or 1:2 (default: plain)");
  app.add_flag("--drop-zeros", conversion.drop_zeros, "Leave out the entries that are zero");
  AddIntegers(app, "--block-shape", conversion.block_shape,
              {.separator = 'x', .longest = 2, .least = 1, .example = "4x4"},
              "The blocks of bsr, which must divide the shape")
      ->type_name("RxC");
  AddChoice(app, "--index-dtype", conversion.index_dtype, kIndexDTypes,
            "The type of indices and offsets (default: i32)");
}

void Declare(CLI::App& app, PutArguments& put) {
  AddOperand(app, "NAME", put.name, "1 to 128 of A-Za-z0-9_.-");
  AddOperand(app, "FILE", put.file, kInputHelp);
  AddTensorChoice(app, put.reading);
  AddChoice(app, "--pattern", put.pattern, kGroupedFormats,
            "Store it packed; its zeros must have this pattern already");
  AddReading(app, put.reading);
  app.add_flag("--stage", put.options.stage, "Keep the version without moving the name to it");
  app.add_flag("--wait", put.options.wait, "Return only when the kernels are tuned for it");
  AddIfGeneration(app, put.options.if_generation);
}

void Declare(CLI::App& app, GetArguments& get) {
  AddMatrix(app, get.reference);
  app.add_option("-o,--output", get.output, kOutputHelp)->required()->type_name("FILE");
  AddChoice(app, "--dtype", get.conversion.dtype, kDTypes, "Cast the values");
  AddConversion(app, get.conversion);
}

void Declare(CLI::App& app, ConvertArguments& convert) {
  AddOperand(app, "IN", convert.input, kInputHelp);
  AddOperand(app, "OUT", convert.output, kOutputHelp);
  AddConversion(app, convert.conversion);
  AddTensorChoice(app, convert.reading);
  AddReading(app, convert.reading);
}

void Declare(CLI::App& app, CompressArguments& compress) {
  AddOperand(app, "IN", compress.input, "A .safetensors checkpoint, or any file of one matrix");
  AddOperand(app, "OUT", compress.output, kOutputHelp);
  AddChoice(app, "--pattern", compress.pattern, kGroupedFormats,
            "Keep 2 of each 4 values, or in f32, 1 of each 2");
  AddChoice(app, "--prune", compress.prune, kPrunings,
            "Which values a group with too many keeps (default: none, which refuses it)");
  app.get_option("--prune")->needs("--pattern");
  AddChoice(app, "--layout", compress.layout, kGroupLayouts,
            "Default: dense, which PyTorch loads. On its own, it expands or repacks a packed file");
  AddMagnitude(app, "--threshold", compress.threshold, "Drop the magnitudes that are at most this");
  AddInteger(app, "--top-n", compress.top_n, 0, kMaxExtent, "Keep the N largest of each row");
  AddInteger(app, "--axis", compress.axis, 0, 1,
             "Along which groups and rows run (default: 1, for nn.Linear; GPT-2 needs 0)")
      ->type_name("0|1");
  AddGlobs(app, "--include", compress.include,
           "Only the tensors whose whole name matches; may be repeated");
  AddGlobs(app, "--exclude", compress.exclude, "Leave these tensors alone; may be repeated");
  AddReading(app, compress.reading);
}

void Declare(CLI::App& app, SpyArguments& spy) {
  AddMatrix(app, spy.reference);
  app.add_option("-o,--output", spy.output, "A .png file")->required()->type_name("FILE");
  AddInteger(app, "--size", spy.size, 1, kLargestPicture,
             absl::StrCat("Pixels on the longer side (default: ", spy.size, ")"));
}

void Declare(CLI::App& app, ListArguments& list) {
  app.add_option("PREFIX", list.prefix, "List only the names that start with this")->type_name("");
}

void Declare(CLI::App& app, DescribeArguments& describe) {
  AddMatrix(app, describe.reference);
  app.add_flag("--brief", describe.brief,
               "Leave out the structure, so that the server need not read the matrix");
}

void Declare(CLI::App& app, PromoteArguments& promote) {
  AddOperand(app, "NAME@VERSION", promote.reference, "A kept version, as describe lists them");
  AddIfGeneration(app, promote.options.if_generation);
}

void Declare(CLI::App& app, RemoveArguments& remove) {
  AddOperand(app, "NAME", remove.name, "The name to remove");
  AddIfGeneration(app, remove.options.if_generation);
}

// All but the gate and the dtype. `row` and `column` are what those of the product stand for.
void AddEpilogue(CLI::App& app, StatedEpilogue<std::string>& epilogue, const std::string& row,
                 const std::string& column) {
  const auto operand = [&app](const char* flag, auto& target, const std::string& help) {
    return app.add_option(flag, target, help + ": a dense file, or stored:NAME")->type_name("FILE");
  };
  AddScalar(app, "--alpha", epilogue.alpha, "Scale the product, as by 2 or 1-2i (default: 1)");
  CLI::Option* c = operand("--c", epilogue.c, "Add this");
  AddScalar(app, "--beta", epilogue.beta, "Scale c (default: 1)")->needs(c);
  operand("--scale-per-row", epilogue.scale_per_row, "Scale each " + row + " of the product");
  operand("--scale-per-column", epilogue.scale_per_column,
          "Scale each " + column + " of the product");
  operand("--bias-per-row", epilogue.bias_per_row, "Add a number to each " + row);
  operand("--bias-per-column", epilogue.bias_per_column, "Add a number to each " + column);
  AddChoice(app, "--activation", epilogue.activation, kActivations, "Then apply this");
}

void AddGate(CLI::App& app, StatedEpilogue<std::string>& epilogue) {
  AddChoice(app, "--gate", epilogue.gate, kGates, "Or make one row of each two");
  AddChoice(app, "--pairing", epilogue.pairing, kPairings,
            "Of a gate: rows 2i and 2i + 1, or i and M/2 + i (default: interleaved)");
  app.get_option("--gate")->excludes("--activation");
  app.get_option("--pairing")->needs("--gate");
}

void AddDestination(CLI::App& app, auto& arguments, const std::string& result) {
  CLI::Option* output = app.add_option("-o,--output", arguments.output,
                                       "Write " + result + " to a file, not the screen")
                            ->type_name("FILE");
  app.add_option("--store-as", arguments.store_as,
                 "Keep " + result + " on the server, as a version of this name")
      ->type_name("NAME")
      ->excludes(output);
}

void Declare(CLI::App& app, MultiplyArguments& multiply) {
  AddMatrix(app, multiply.reference);
  AddOperand(app, "X", multiply.x, "A dense file, or stored:NAME; cast to the matrix's dtype");
  AddDestination(app, multiply, "y");
  CLI::Option* transpose = app.add_flag_callback(
      "--transpose", [&multiply] { multiply.op = Op::kTranspose; }, "Multiply by the transpose");
  app.add_flag_callback(
         "--adjoint", [&multiply] { multiply.op = Op::kAdjoint; },
         "Multiply by the conjugate transpose")
      ->excludes(transpose);
  AddEpilogue(app, multiply.epilogue, "row", "column");
  AddGate(app, multiply.epilogue);
  AddChoice(app, "--dtype", multiply.epilogue.dtype, kDTypes,
            "Of y (default: that of x, or i32 for i8)");
  app.add_flag("--deterministic", multiply.deterministic,
               "Give the same bits every time, however the call is batched");
}

void Declare(CLI::App& app, ConvGeometry& geometry) {
  AddSize2d(app, "--stride", geometry.stride, "From one output to the next (default: 1)");
  AddPadding(app, "--padding", geometry, "Zeros on each side, or 'same' (default: 0)");
  AddSize2d(app, "--dilation", geometry.dilation, "From one tap to the next (default: 1)");
  AddInteger(app, "--groups", geometry.groups, 1, kMaxExtent,
             "Into how many the channels divide (default: 1)");
  AddChoice(app, "--mode", geometry.mode, kConvModes, "Default: cross_correlation, as in PyTorch");
  AddSize2d(app, "--filter-size", geometry.filter_size, "R and S (default: a square)");
  AddSize2d(app, "--output-size", geometry.output_size, "P and Q (default: as in PyTorch)");
}

void Declare(CLI::App& app, Conv2dArguments& conv) {
  AddOperand(app, "FILTER", conv.filter, "A name, or NAME@VERSION");
  app.add_option("X", conv.x, "NHWC images in a .npy or .safetensors file, or stored:NAME")
      ->type_name("");
  AddDestination(app, conv, "the result");
  Declare(app, conv.geometry);
  AddChoice(app, "--kind", conv.kind, kConvKinds,
            "Compute y (the default), the gradient of x, or that of the filter");
  app.add_option("--dy", conv.dy, "For dgrad and wgrad: the gradient of y, given as X is")
      ->type_name("FILE");
  AddIntegers(app, "--x-shape", conv.x_shape,
              {.separator = ',', .longest = 4, .least = 0, .example = "8,56,56,64", .shortest = 4},
              "For dgrad, or an X that has a row for each pixel, as a stored one does")
      ->type_name("N,H,W,C");
  app.add_flag("--dense-gradient", conv.dense_gradient,
               "For wgrad: at every position, not only at those that the filter stores");
  AddInteger(app, "--split-k", conv.split_k, 0, kMaxExtent,
             "A hint: the parts of each sum (default: 0, which lets the server choose)");
  AddEpilogue(app, conv.epilogue, "channel", "pixel");
  AddChoice(app, "--dtype", conv.epilogue.dtype, kRealDTypes,
            "Of the result (default: that of the images)");
}

void Declare(CLI::App& /*app*/, InfoArguments& /*info*/) {}

void Declare(CLI::App& app, HealthArguments& health) {
  app.add_option("--http", health.http,
                 "Ask /readyz there instead, which takes no TLS (default: $SPARSEWIRE_HTTP)")
      ->type_name("HOST:PORT");
}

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
      "Each command has its own help:\n  sparsewire put --help");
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
  SecurityOptions security;
  RETURN_IF_ERROR(security.ReadSwitches());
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
  } catch (const CLI::ParseError& failure) {
    const std::vector<CLI::App*> commands = program.get_subcommands();
    return absl::InvalidArgumentError(
        absl::StrCat(failure.what(), " (see sparsewire ",
                     commands.empty() ? "" : commands[0]->get_name() + " ", "--help)"));
  }
  if (program.get_subcommands().empty()) {
    return absl::InvalidArgumentError("a command is required (see sparsewire --help)");
  }
  const std::string usual_server = Variable("SPARSEWIRE_SERVER");
  if (!usual_server.empty() && invocation.server != usual_server)
    security.ForgetTheEnvironmentsToken();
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
  if (auto* load = std::get_if<LoadArguments>(&invocation.command)) {
    SettleLoad(program, *load, invocation.client);
  }
  if (auto* health = std::get_if<HealthArguments>(&invocation.command)) {
    RETURN_IF_ERROR(SettleHealth(program, *health, invocation.client));
  }
  return invocation;
}

}  // namespace sparsewire::cli
