// The options of the commands that compute on a server. They are defined here so that only one file
// has to compile CLI11.
#pragma once

#include <array>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/catalog_options.h"
#include "client/cli/conv2d_command.h"
#include "client/cli/load_command.h"
#include "client/cli/multiply_command.h"
#include "client/cli/options.h"
#include "client/cli/pagerank_command.h"
#include "client/cli/solve_command.h"
#include "client/cli/topk_command.h"

namespace sparsewire::cli {

inline constexpr int kMostCallers = 10'000;
inline constexpr int kMostConnections = 64;

inline constexpr std::array kRealDTypes = {DType::kF32, DType::kF64, DType::kF16, DType::kBF16};

// All but the gate and the dtype. `row` and `column` are what those of the product stand for.
inline void AddEpilogue(CLI::App& app, StatedEpilogue<std::string>& epilogue,
                        const std::string& row, const std::string& column) {
  const auto operand = [&app](const char* flag, auto& target, const std::string& help) {
    return app.add_option(flag, target, help + ": a dense file, or stored:NAME")->type_name("FILE");
  };
  AddScalar(app, "--alpha", epilogue.alpha, "Scale the product, as by 2 or 1-2i (default: 1)");
  CLI::Option* c = operand("--c", epilogue.c, "Add beta times this");
  c->needs(AddScalar(app, "--beta", epilogue.beta, "Scale c; 1 adds it as it is")->needs(c));
  operand("--scale-per-row", epilogue.scale_per_row, "Scale each " + row + " of the product");
  operand("--scale-per-column", epilogue.scale_per_column,
          "Scale each " + column + " of the product");
  operand("--bias-per-row", epilogue.bias_per_row, "Add a number to each " + row);
  operand("--bias-per-column", epilogue.bias_per_column, "Add a number to each " + column);
  AddChoice(app, "--activation", epilogue.activation, kActivations, "Then apply this");
}

inline void AddGate(CLI::App& app, StatedEpilogue<std::string>& epilogue) {
  AddChoice(app, "--gate", epilogue.gate, kGates, "Or make one row of each two");
  AddChoice(app, "--pairing", epilogue.pairing, kPairings,
            "Of a gate: rows 2i and 2i + 1, or i and M/2 + i (default: interleaved)");
  app.get_option("--gate")->excludes("--activation");
  app.get_option("--pairing")->needs("--gate");
}

CLI::Option* AddStoreAs(CLI::App& app, auto& arguments, const std::string& result) {
  CLI::Option* store_as =
      app.add_option("--store-as", arguments.store_as,
                     "Keep " + result + " on the server, as a version of this name")
          ->type_name("NAME");
  AddStage(app, arguments.storing.stage)->needs(store_as);
  AddIfGeneration(app, arguments.storing.if_generation)->needs(store_as);
  return store_as;
}

void AddDestination(CLI::App& app, auto& arguments, const std::string& result) {
  CLI::Option* output = app.add_option("-o,--output", arguments.output,
                                       "Write " + result + " to a file, not the screen")
                            ->type_name("FILE");
  AddStoreAs(app, arguments, result)->excludes(output);
}

inline void AddOp(CLI::App& app, Op& op, const std::string& verb) {
  CLI::Option* transpose = app.add_flag_callback(
      "--transpose", [&op] { op = Op::kTranspose; }, verb + " the transpose");
  app.add_flag_callback(
         "--adjoint", [&op] { op = Op::kAdjoint; }, verb + " the conjugate transpose")
      ->excludes(transpose);
}

inline void Declare(CLI::App& app, MultiplyArguments& multiply) {
  AddMatrix(app, multiply.reference);
  AddOperand(app, "X", multiply.x,
             "A dense file or a table of text, or stored:NAME; cast to the matrix's dtype");
  AddDestination(app, multiply, "y");
  AddOp(app, multiply.op, "Multiply by");
  AddEpilogue(app, multiply.epilogue, "row", "column");
  AddGate(app, multiply.epilogue);
  AddChoice(app, "--dtype", multiply.epilogue.dtype, kDTypes,
            "Of y (default: that of x, or i32 for i8)");
  app.add_flag("--deterministic", multiply.deterministic,
               "Give the same bits every time, however the call is batched");
}

inline void Declare(CLI::App& app, ConvGeometry& geometry) {
  AddSize2d(app, "--stride", geometry.stride, "From one output to the next (default: 1)");
  AddPadding(app, "--padding", geometry, "Zeros on each side, or 'same' (default: 0)");
  AddSize2d(app, "--dilation", geometry.dilation, "From one tap to the next (default: 1)");
  AddInteger(app, "--groups", geometry.groups, 1, kMaxExtent,
             "Into how many the channels divide (default: 1)");
  AddChoice(app, "--mode", geometry.mode, kConvModes, "Default: cross_correlation, as in PyTorch");
  AddSize2d(app, "--filter-size", geometry.filter_size,
            "R and S (default: a square with an odd side)");
  AddSize2d(app, "--output-size", geometry.output_size, "P and Q (default: as in PyTorch)");
}

inline void Declare(CLI::App& app, Conv2dArguments& conv) {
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

// `flag` is the option that gives the nodes.
inline void AddWeights(CLI::App& app, TypedNodes& nodes, const std::string& flag) {
  const auto take = [&nodes](const std::string& text) {
    for (const absl::string_view part : absl::StrSplit(text, ',')) {
      if (!absl::SimpleAtod(part, &nodes.weights.emplace_back())) return false;
    }
    return true;
  };
  AddOption(app, "--weights", "One for each " + flag + ", in their order (default: 1)",
            "of the form 2,0.5", take)
      ->type_name("W,...")
      ->needs(flag);
}

inline void AddMatching(CLI::App& app, Matching& matching) {
  app.add_flag("--skip-unknown", matching.skip_unknown,
               "Pass over a label that the matrix lacks, in place of failing");
  AddChoice(app, "--nodes", matching.nodes, kOperandNodes,
            "Edge lists: what nodes are (default: bipartite if the matrix has labels)");
  AddHeaderAndSeparator(app, matching.header, matching.separator);
}

inline void Declare(CLI::App& app, TopKArguments& search) {
  AddMatrix(app, search.reference);
  app.add_option("QUERIES", search.queries,
                 "A file, or stored:NAME, with a row for each query; or an edge list of query, "
                 "label and weight")
      ->type_name("");
  AddWords(app, "--query", search.query.words, "LABEL",
           "A label of the one query, in place of QUERIES; may be repeated");
  AddWeights(app, search.query, "--query");
  AddInteger(app, "-k", search.k, 1, kMaxExtent,
             absl::StrCat("The most hits of a query (default: ", search.k, ")"));
  app.add_option("--exclude", search.exclude,
                 "Never these: labels, ids, an edge list of query and label, a matrix with a row "
                 "for each query or one for all, or stored:NAME")
      ->type_name("FILE");
  AddWords(app, "--exclude-label", search.excluded_labels, "LABEL", "Never this; may be repeated")
      ->excludes("--exclude");
  app.add_option("--allow", search.allow,
                 "Only these: labels, ids, a matrix of one row, or stored:NAME")
      ->type_name("FILE");
  AddWords(app, "--allow-label", search.allowed_labels, "LABEL", "Only this; may be repeated")
      ->excludes("--allow");
  AddMatching(app, search.matching);
  const auto take_score = [&score = search.min_score](const std::string& text) {
    return absl::SimpleAtod(text, &score.emplace()) && !std::isnan(*score);
  };
  AddOption(app, "--min-score", "A hit scores at least this", "a number", take_score)
      ->type_name("NUMBER");
  app.add_flag("--transpose", search.transpose, "Find the best rows, by the transpose");
  AddDestination(app, search, "the sparse matrix of hits");
}

inline void AddAcceptance(CLI::App& app, bool& accept) {
  app.add_flag("--accept-unconverged", accept, "Take the last iterate, in place of failing");
}

inline void Declare(CLI::App& app, SolveArguments& solve) {
  SolveSettings& settings = solve.settings;
  AddMatrix(app, solve.reference);
  AddOperand(
      app, "B", solve.b,
      "A dense file or a table of text, or stored:NAME, with a column for each right-hand side");
  AddDestination(app, solve, "x");
  AddOp(app, solve.op, "Solve with");
  AddChoice(app, "--method", settings.method, kSolveMethods,
            "Default: cg, which needs a symmetric and definite matrix");
  AddChoice(app, "--preconditioner", settings.preconditioner, kPreconditioners,
            "Default: none; jacobi divides by the diagonal");
  AddMagnitude(app, "--rtol", settings.rtol,
               "Bounds |b - A x| / |b| (default: 1e-8, or 1e-5 in f32 and c64)");
  AddInteger(app, "--max-iterations", settings.max_iterations, 0,
             std::numeric_limits<int64_t>::max(), "Default: ten times the number of rows");
  app.add_option("--x0", solve.x0, "Where to start, given as B is (default: zero)")
      ->type_name("FILE");
  AddAcceptance(app, solve.accept_unconverged);
}

inline void Declare(CLI::App& app, PageRankArguments& rank) {
  PageRankSettings& settings = rank.settings;
  AddMatrix(app, rank.reference);
  AddInteger(app, "-k", settings.k, 1, kMaxExtent,
             absl::StrCat("Print the best N nodes (default: ", kDefaultK, ", or none with -o)"));
  app.add_option("-o,--output", rank.output, "Write every node's score to a file; .csv has labels")
      ->type_name("FILE");
  AddStoreAs(app, rank, "every node's score")->excludes("--output")->excludes("-k");
  AddWords(app, "--seed", rank.seeds.words, "NODE",
           "Start afresh at this label, or without labels, at this id from 0; may be repeated");
  AddWeights(app, rank.seeds, "--seed");
  app.add_option("--seeds", rank.seed_sets,
                 "A file, or stored:NAME, with a row of weights for each set of seeds; or an edge "
                 "list of set, node and weight")
      ->type_name("FILE")
      ->excludes("--seed");
  AddMatching(app, rank.matching);
  app.add_flag("--transpose", rank.transpose, "Follow each edge backwards");
  AddFraction(app, "--damping", settings.damping,
              absl::StrCat("The chance of following an edge (default: ", settings.damping, ")"));
  AddMagnitude(app, "--tolerance", settings.tolerance,
               "Bounds the L1 change of one step (default: 1e-8, or 1e-6 in f32)");
  AddInteger(app, "--max-iterations", settings.max_iterations, 1,
             std::numeric_limits<int64_t>::max(),
             absl::StrCat("Default: ", settings.max_iterations));
  AddAcceptance(app, rank.accept_unconverged);
}

inline void Declare(CLI::App& app, LoadArguments& load) {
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

}  // namespace sparsewire::cli
