// The options of the commands that move arrays, and that show or change what a server holds. They
// are defined here so that only one file has to compile CLI11.
#pragma once

#include <array>
#include <limits>

#include "client/cli/catalog_commands.h"
#include "client/cli/compress_command.h"
#include "client/cli/file_commands.h"
#include "client/cli/health_command.h"
#include "client/cli/options.h"
#include "client/cli/spy_command.h"

namespace sparsewire::cli {

inline constexpr std::array kValueDTypes = {DType::kF32, DType::kF64,  DType::kF16, DType::kBF16,
                                            DType::kC64, DType::kC128, DType::kI8};
inline constexpr std::array kIndexDTypes = {DType::kI32, DType::kI64};
inline constexpr std::array kEveryFormat = {Format::kDense, Format::kCoo, Format::kCsr,
                                            Format::kCsc,   Format::kBsr, Format::kTwoFour,
                                            Format::kOneTwo};
inline constexpr std::array kPackedLayouts = {GroupLayout::kPlain, GroupLayout::kCutlass,
                                              GroupLayout::kBitmask};

inline constexpr const char* kInputHelp =
    "A .mtx, .npz, .npy or .safetensors file, an edge list, or a table; plain or gzipped";
inline constexpr const char* kOutputHelp = "The file to write; its extension names its kind";

inline CLI::Option* AddStage(CLI::App& app, bool& stage) {
  return app.add_flag("--stage", stage, "Keep the version without moving the name to it");
}

inline CLI::Option* AddIfGeneration(CLI::App& app, std::optional<int64_t>& generation) {
  return AddInteger(app, "--if-generation", generation, 0, std::numeric_limits<int64_t>::max(),
                    "Fail unless the name has this generation; 0 means that it is new");
}

inline void AddReading(CLI::App& app, ReadOptions& reading) {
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
  AddChoice(app, "--nodes", reading.nodes, kNodeKinds,
            "Edge lists: what nodes are (default: labels if they are names or lie far apart)");
  app.add_flag("--table", reading.table,
               "A text file is a dense table with a row on each line, not an edge list")
      ->excludes("--first-index", "--shape", "--edge-columns", "--nodes");
  AddHeaderAndSeparator(app, reading.header, reading.separator);
}

// `prefix` starts each flag, and `verb` each help.
inline void AddLabelFiles(CLI::App& app, LabelFiles& files, const std::string& prefix,
                          const std::string& verb) {
  const auto add = [&](const char* flag, std::optional<std::string>& file, const char* axes) {
    return app
        .add_option(prefix + flag, file,
                    absl::StrCat(verb, " the labels of ", axes, ", one on each line"))
        ->type_name("FILE");
  };
  CLI::Option* both = add("labels", files.both, "both axes");
  add("row-labels", files.rows, "the rows")->excludes(both);
  add("column-labels", files.columns, "the columns")->excludes(both);
}

inline void AddTensorChoice(CLI::App& app, ReadOptions& reading) {
  app.add_option("--tensor", reading.tensor, "Read this tensor of a .safetensors checkpoint")
      ->type_name("NAME");
  app.add_flag("--transpose", reading.transpose, "Take the transpose, as GPT-2's weights need");
}

inline void AddConversion(CLI::App& app, Conversion& conversion) {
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

inline void Declare(CLI::App& app, PutArguments& put) {
  AddOperand(app, "NAME", put.name, "1 to 128 of A-Za-z0-9_.-");
  AddOperand(app, "FILE", put.file, kInputHelp);
  AddTensorChoice(app, put.reading);
  AddChoice(app, "--pattern", put.pattern, kGroupedFormats,
            "Store it packed; its zeros must have this pattern already");
  AddReading(app, put.reading);
  AddLabelFiles(app, put.labels, "--", "Read");
  AddStage(app, put.options.stage);
  app.add_flag("--wait", put.options.wait, "Return only when the kernels are tuned for it");
  AddIfGeneration(app, put.options.if_generation);
}

inline void Declare(CLI::App& app, GetArguments& get) {
  AddMatrix(app, get.reference);
  app.add_option("-o,--output", get.output, kOutputHelp)->required()->type_name("FILE");
  AddChoice(app, "--dtype", get.conversion.dtype, kDTypes, "Cast the values");
  AddConversion(app, get.conversion);
  AddLabelFiles(app, get.labels, "--", "Write");
}

inline void Declare(CLI::App& app, ConvertArguments& convert) {
  AddOperand(app, "IN", convert.input, kInputHelp);
  AddOperand(app, "OUT", convert.output, kOutputHelp);
  AddConversion(app, convert.conversion);
  AddTensorChoice(app, convert.reading);
  AddReading(app, convert.reading);
  AddLabelFiles(app, convert.labels, "--save-", "Write");
}

inline void Declare(CLI::App& app, CompressArguments& compress) {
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
  AddWords(app, "--include", compress.include, "GLOB",
           "Only the tensors whose whole name matches; may be repeated");
  AddWords(app, "--exclude", compress.exclude, "GLOB",
           "Leave these tensors alone; may be repeated");
  AddReading(app, compress.reading);
}

inline void Declare(CLI::App& app, SpyArguments& spy) {
  AddMatrix(app, spy.reference);
  app.add_option("-o,--output", spy.output, "A .png file")->required()->type_name("FILE");
  AddInteger(app, "--size", spy.size, 1, kLargestPicture,
             absl::StrCat("Pixels on the longer side (default: ", spy.size, ")"));
}

inline void Declare(CLI::App& app, ListArguments& list) {
  app.add_option("PREFIX", list.prefix, "List only the names that start with this")->type_name("");
}

inline void Declare(CLI::App& app, DescribeArguments& describe) {
  AddMatrix(app, describe.reference);
  app.add_flag("--brief", describe.brief,
               "Leave out the structure, so that the server need not read the matrix");
}

inline void Declare(CLI::App& app, PromoteArguments& promote) {
  AddOperand(app, "NAME@VERSION", promote.reference, "A kept version, as describe lists them");
  AddIfGeneration(app, promote.options.if_generation);
}

inline void Declare(CLI::App& app, RemoveArguments& remove) {
  AddOperand(app, "NAME", remove.name, "The name to remove");
  AddIfGeneration(app, remove.options.if_generation);
}

inline void Declare(CLI::App& /*app*/, InfoArguments& /*info*/) {}

inline void Declare(CLI::App& app, HealthArguments& health) {
  app.add_option("--http", health.http,
                 "Ask /readyz there instead, which takes no TLS (default: $SPARSEWIRE_HTTP)")
      ->type_name("HOST:PORT");
}

}  // namespace sparsewire::cli
