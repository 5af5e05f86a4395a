#include "client/cli/compress_command.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/cli/file_commands.h"
#include "client/cli/progress_bar.h"
#include "client/cli/recipe.h"
#include "client/cli/transfers.h"
#include "core/io/array_file.h"
#include "core/io/checkpoint.h"

namespace sparsewire::cli {
namespace {

constexpr absl::string_view kExtension = ".safetensors";

// A name is always a match for itself, whatever it would mean as a glob.
bool Matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

bool MatchesAny(const std::vector<std::string>& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return Matches(glob, name); });
}

std::vector<std::string> Unmatched(const CompressArguments& arguments,
                                   const std::vector<CheckpointTensor>& tensors) {
  std::vector<std::string> globs = arguments.include;
  globs.insert(globs.end(), arguments.exclude.begin(), arguments.exclude.end());
  std::erase_if(globs, [&](const std::string& glob) {
    return std::ranges::any_of(tensors, [&](auto& tensor) { return Matches(glob, tensor.name); });
  });
  return globs;
}

// For a tensor that is to be left alone, the error is the reason.
absl::StatusOr<Recipe> RecipeFor(const CompressArguments& arguments,
                                 const CheckpointTensor& tensor) {
  if (!arguments.include.empty() && !MatchesAny(arguments.include, tensor.name)) {
    return absl::CancelledError("not included");
  }
  if (MatchesAny(arguments.exclude, tensor.name)) return absl::CancelledError("excluded");
  const std::optional<DType> dtype = tensor.dtype();
  if (!dtype) return Error(reason::kDTypeMismatch, "its dtype is not supported");
  if (tensor.bytes() == 0) return Error(reason::kInvalidShape, "it is empty");
  // Pruning would ruin an attention mask or a table of positions, which models keep in this shape.
  if (tensor.shape.size() == 4 && tensor.shape[0] == 1 && !tensor.packing &&
      std::ranges::count(arguments.include, tensor.name) == 0) {
    return Error(reason::kInvalidShape,
                 "its first extent is 1, as a mask's is; if it is a filter, --include it by name");
  }
  return Recipe::For(arguments, {Format::kDense, *dtype, tensor.shape}, tensor.packing);
}

// Gives the reason of the largest tensor that the user chose, which is most likely a weight.
absl::Status NothingToCompress(const std::vector<CheckpointTensor>& tensors,
                               const std::vector<absl::StatusOr<Recipe>>& recipes) {
  std::optional<size_t> largest;
  for (size_t at = 0; at < tensors.size(); ++at) {
    if (absl::IsCancelled(recipes[at].status())) continue;
    if (!largest || tensors[at].bytes() > tensors[*largest].bytes()) largest = at;
  }
  if (largest) {
    return Prefixed(
        absl::StrCat("nothing to compress: tensor ", Quoted(tensors[*largest].name), ": "),
        recipes[*largest].status());
  }
  if (tensors.empty()) return Error(reason::kInvalidFile, "the file has no tensors");
  return Error(reason::kInvalidField,
               "--include and --exclude leave no tensor; they take globs for whole names, such as "
               "'*mlp*', and the first name is ",
               Quoted(tensors[0].name));
}

absl::StatusOr<CompressedTensor> CompressTensor(const Checkpoint& source,
                                                const CheckpointTensor& tensor,
                                                const Recipe& recipe,
                                                const CheckpointWriter& writer) {
  ASSIGN_OR_RETURN(FoldedArray held, source.Read(tensor, FourAxes::kFilter));
  ASSIGN_OR_RETURN(Compressed result, recipe.Apply(std::move(held.array)));
  const CheckpointTensor stored = recipe.Result(tensor.name);
  RETURN_IF_ERROR(writer.Write(stored, result.array));
  result.report.bytes_before = tensor.bytes();
  result.report.bytes_after = stored.bytes();
  return recipe.Describe(tensor.name, result.report);
}

// Adds each tensor to `outcome` as it is written.
absl::Status Fill(const Checkpoint& source, const std::vector<absl::StatusOr<Recipe>>& recipes,
                  const CheckpointWriter& writer, CompressOutcome& outcome) {
  ProgressBar bar("Compressing");
  const ReadProgress progress = bar.callback();
  int64_t done = 0;
  for (size_t at = 0; at < recipes.size(); ++at) {
    const CheckpointTensor& tensor = source.contents().tensors[at];
    if (recipes[at].ok()) {
      const auto compressed = CompressTensor(source, tensor, *recipes[at], writer);
      RETURN_IF_ERROR(Prefixed("tensor " + Quoted(tensor.name) + ": ", compressed.status()));
      outcome.compressed.push_back(*compressed);
    } else {
      RETURN_IF_ERROR(writer.Copy(tensor, source));
      outcome.copied.push_back({tensor.name, tensor.shape, absl::AsciiStrToLower(tensor.code()),
                                std::string(recipes[at].status().message())});
    }
    done += tensor.bytes();
    if (progress) progress(done, source.bytes());
  }
  return absl::OkStatus();
}

absl::StatusOr<CompressOutcome> CompressCheckpoint(const CompressArguments& arguments,
                                                   const Checkpoint& source) {
  const std::vector<CheckpointTensor>& tensors = source.contents().tensors;
  CheckpointContents result = {.metadata = source.contents().metadata};
  std::vector<absl::StatusOr<Recipe>> recipes;
  for (const CheckpointTensor& tensor : tensors) {
    const auto& recipe = recipes.emplace_back(RecipeFor(arguments, tensor));
    result.tensors.push_back(recipe.ok() ? recipe->Result(tensor.name) : tensor);
  }
  if (std::ranges::none_of(recipes, &absl::StatusOr<Recipe>::ok)) {
    return NothingToCompress(tensors, recipes);
  }
  CompressOutcome outcome = {.output = arguments.output,
                             .input_bytes = source.bytes(),
                             .unmatched = Unmatched(arguments, tensors)};
  const auto fill = [&](const auto& writer) { return Fill(source, recipes, writer, outcome); };
  ASSIGN_OR_RETURN(const int64_t size, CheckpointWriter::WriteFile(arguments.output, result, fill));
  outcome.output_bytes = size;
  return outcome;
}

absl::StatusOr<CompressOutcome> CompressMatrix(const CompressArguments& arguments) {
  const bool packs = arguments.layout.value_or(GroupLayout::kDense) != GroupLayout::kDense;
  if (!arguments.include.empty() || !arguments.exclude.empty() || (packs && arguments.axis == 0)) {
    return Error(reason::kInvalidField,
                 "--include, --exclude and packing along --axis 0 need a checkpoint: both names "
                 "must end in ",
                 kExtension);
  }
  RETURN_IF_ERROR(CheckExtension(
      arguments.output, packs ? Format::kTwoFour : UsualFormat(arguments.output, Format::kCsr)));
  ASSIGN_OR_RETURN(FoldedArray file, Read(arguments.input, FourAxes::kFilter, arguments.reading));
  Array& matrix = file.array;
  const Outline outline = Outline::Of(matrix);
  std::optional<Packing> packing;
  if (IsGrouped(matrix.format)) packing = {GroupingOf(matrix)};
  const absl::StatusOr<Recipe> recipe = Recipe::For(arguments, outline, packing);
  RETURN_IF_ERROR(Prefixed(Quoted(arguments.input) + ": ", recipe.status()));
  // They are set aside, so that the report counts only the bytes of the entries.
  std::optional<Labels> row_labels = std::exchange(matrix.row_labels, {});
  std::optional<Labels> column_labels = std::exchange(matrix.column_labels, {});
  ASSIGN_OR_RETURN(Compressed result, recipe->Apply(std::move(matrix)));
  if (!packs) {
    const bool dense = outline.format == Format::kDense || packing;
    const Format format = UsualFormat(arguments.output, dense ? Format::kDense : Format::kCsr);
    ASSIGN_OR_RETURN(const Canonical pruned, Canonical::From(std::exchange(result.array, {})));
    ASSIGN_OR_RETURN(result.array, Convert(pruned, {format}, Recoder::Host(), CheckMemory));
    result.report.bytes_after = result.array.bytes();
  }
  result.array.row_labels = std::move(row_labels);
  result.array.column_labels = std::move(column_labels);
  ASSIGN_OR_RETURN(const LabelFate labels, SaveLabels({}, arguments.output, result.array));
  RETURN_IF_ERROR(WriteFilter(arguments.output, {result.array, file.extents}));
  ASSIGN_OR_RETURN(const int64_t input_bytes, SizeOfFile(arguments.input));
  ASSIGN_OR_RETURN(const int64_t output_bytes, SizeOfFile(arguments.output));
  const std::string name = std::filesystem::path(arguments.input).filename();
  return CompressOutcome{.output = arguments.output,
                         .input_bytes = input_bytes,
                         .output_bytes = output_bytes,
                         .compressed = {recipe->Describe(name, result.report)},
                         .labels_left_out = labels.left_out};
}

}  // namespace

absl::StatusOr<CompressOutcome> Run(const CompressArguments& arguments) {
  if (std::error_code absent;
      std::filesystem::equivalent(arguments.input, arguments.output, absent)) {
    return Error(reason::kInvalidField, Quoted(arguments.output),
                 " is the input, and what is pruned would be lost for good; name another file");
  }
  const std::string input = absl::AsciiStrToLower(arguments.input);
  if (!absl::EndsWith(absl::StripSuffix(input, ".gz"), kExtension))
    return CompressMatrix(arguments);
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(arguments.input));
  const absl::StatusOr<Checkpoint> source = Checkpoint::Open(file);
  RETURN_IF_ERROR(Prefixed(Quoted(arguments.input) + ": ", source.status()));
  const bool stays_one = absl::EndsWithIgnoreCase(arguments.output, kExtension);
  if (source->IsOneArray() || (!stays_one && source->contents().tensors.size() == 1)) {
    return CompressMatrix(arguments);
  }
  if (stays_one) return CompressCheckpoint(arguments, *source);
  return Error(reason::kInvalidFile, Quoted(arguments.output),
               ": for a checkpoint, the name must end in ", kExtension);
}

}  // namespace sparsewire::cli
