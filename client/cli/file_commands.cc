#include "client/cli/file_commands.h"

#include <unistd.h>

#include <utility>
#include <vector>

#include "client/cli/transfers.h"
#include "client/cli/typography.h"
#include "core/io/array_file.h"
#include "core/name.h"

namespace sparsewire::cli {
namespace {

// The format that the user named, or that the other options imply, or else the one nearest to
// `source` that the file can hold.
Format ChooseFormat(const std::string& output, const Conversion& conversion, Format source) {
  if (conversion.format) return *conversion.format;
  if (!conversion.block_shape.empty()) return Format::kBsr;
  if (conversion.layout != GroupLayout::kPlain)
    return IsGrouped(source) ? source : Format::kTwoFour;
  const bool stores_zeros = source == Format::kDense || source == Format::kBsr || IsGrouped(source);
  return UsualFormat(output, conversion.drop_zeros && stores_zeros ? Format::kCsr : source);
}

// Needs no knowledge of the source, since any kind of file has a usual format for it.
absl::Status CheckOutput(const std::string& output, const Conversion& conversion) {
  return CheckExtension(output, ChooseFormat(output, conversion, Format::kCsr));
}

absl::StatusOr<Written> Write(const std::string& output, const FoldedArray& folded,
                              const LabelFiles& label_files) {
  ASSIGN_OR_RETURN(LabelFate labels, SaveLabels(label_files, output, folded.array));
  RETURN_IF_ERROR(WriteFilter(output, folded));
  return Written{output, Outline::Of(folded.array), folded.array.values.size(), std::move(labels)};
}

// `edges` is as an edge list gives it. Only a square one without labels has nodes to spare.
int64_t NodesWithoutEdges(const Array& edges) {
  if (edges.row_labels || edges.rows() != edges.columns()) return 0;
  std::vector<bool> has_edge(edges.rows());
  int64_t count = edges.rows();
  for (const Elements& nodes : {edges.row_indices, edges.column_indices}) {
    for (int64_t at = 0; at < nodes.size(); ++at) {
      if (!has_edge[nodes.IndexAt(at)]) --count;
      has_edge[nodes.IndexAt(at)] = true;
    }
  }
  return count;
}

absl::StatusOr<FoldedArray> ReadToPut(const PutArguments& arguments) {
  ReadOptions reading = arguments.reading;
  if (!arguments.labels.any() || reading.nodes != Nodes::kAuto || !HoldsLabels(arguments.file)) {
    return Read(arguments.file, FourAxes::kFilter, reading);
  }
  // A file of labels goes by position, however far apart the nodes lie.
  reading.nodes = Nodes::kPositions;
  absl::StatusOr<FoldedArray> file = Read(arguments.file, FourAxes::kFilter, reading);
  if (ReasonOf(file.status()) != reason::kInvalidFile.name) return file;
  return Suffixed(file.status(), " (beside a file of labels, nodes are positions)");
}

absl::StatusOr<Array> InPattern(FoldedArray file, Format pattern) {
  ASSIGN_OR_RETURN(const Canonical source, Canonical::From(std::exchange(file.array, {})));
  absl::StatusOr<Array> packed = Convert(source, {pattern}, Recoder::Host(), CheckMemory);
  if (ReasonOf(packed.status()) != reason::kOverfullGroup.name) return packed;
  if (file.extents) return Suffixed(packed.status(), "; prune it first, with compress");
  return Suffixed(packed.status(),
                  "; give --transpose if, and only if, it was compressed with --axis 0");
}

}  // namespace

absl::Status CheckMemory(int64_t bytes) {
  const int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes <= memory) return absl::OkStatus();
  return Error(reason::kTooLarge, "the result would take ", BytesText(bytes),
               ", but this machine has ", BytesText(memory), " of memory");
}

absl::StatusOr<Stored> Run(const Client& client, const PutArguments& arguments) {
  RETURN_IF_ERROR(CheckName(arguments.name));
  ASSIGN_OR_RETURN(FoldedArray file, ReadToPut(arguments));
  Array& array = file.array;
  RETURN_IF_ERROR(AttachLabels(arguments.labels, arguments.file, array));
  const bool is_bare_graph =
      HoldsLabels(arguments.file) && array.format != Format::kDense && !arguments.labels.any();
  const int64_t nodes_without_edges = is_bare_graph ? NodesWithoutEdges(array) : 0;
  if (arguments.pattern) {
    ASSIGN_OR_RETURN(array, InPattern({std::move(array), file.extents}, *arguments.pattern));
  }
  ASSIGN_OR_RETURN(const Matrix matrix, Upload(client, arguments.name, array, arguments.options));
  ASSIGN_OR_RETURN(Stored stored, Receipt(matrix));
  stored.filter_shape = file.extents;
  stored.nodes_without_edges = nodes_without_edges;
  return stored;
}

absl::StatusOr<Saved> Run(const Client& client, const GetArguments& arguments) {
  RETURN_IF_ERROR(CheckOutput(arguments.output, arguments.conversion));
  ASSIGN_OR_RETURN(const PinnedMatrix pinned, Pin(client, arguments.reference));
  Conversion conversion = arguments.conversion;
  conversion.format = ChooseFormat(arguments.output, conversion, pinned.outline.format);
  ASSIGN_OR_RETURN(const Array array, Download(pinned.matrix, conversion));
  ASSIGN_OR_RETURN(const Written written, Write(arguments.output, {array}, arguments.labels));
  return Saved{pinned.matrix.name(), pinned.version.version, written};
}

absl::StatusOr<Written> Run(const ConvertArguments& arguments) {
  RETURN_IF_ERROR(CheckOutput(arguments.output, arguments.conversion));
  ASSIGN_OR_RETURN(FoldedArray file, Read(arguments.input, FourAxes::kFilter, arguments.reading));
  Array& array = file.array;
  Conversion conversion = arguments.conversion;
  conversion.format = ChooseFormat(arguments.output, conversion, array.format);
  if (conversion.format == Format::kBsr && conversion.block_shape.empty()) {
    conversion.block_shape = array.block_shape;
  }
  RETURN_IF_ERROR(CheckConversion(Outline::Of(array), conversion).status());
  // The array as it was read is let go before the result takes its own memory.
  ASSIGN_OR_RETURN(const Canonical source, Canonical::From(std::exchange(array, {})));
  ASSIGN_OR_RETURN(const Array result, Convert(source, conversion, Recoder::Host(), CheckMemory));
  return Write(arguments.output, {result, file.extents}, arguments.labels);
}

}  // namespace sparsewire::cli
