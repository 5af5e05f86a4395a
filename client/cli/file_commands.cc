#include "client/cli/file_commands.h"

#include <unistd.h>

#include <utility>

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

absl::StatusOr<Written> Write(const std::string& output, const FoldedArray& folded) {
  RETURN_IF_ERROR(WriteFilter(output, folded));
  return Written{output, Outline::Of(folded.array), folded.array.values.size()};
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
  ASSIGN_OR_RETURN(FoldedArray file, Read(arguments.file, FourAxes::kFilter, arguments.reading));
  Array& array = file.array;
  if (arguments.pattern) {
    ASSIGN_OR_RETURN(array, InPattern({std::move(array), file.extents}, *arguments.pattern));
  }
  ASSIGN_OR_RETURN(const Matrix matrix, Upload(client, arguments.name, array, arguments.options));
  ASSIGN_OR_RETURN(Stored stored, Receipt(matrix));
  stored.filter_shape = file.extents;
  return stored;
}

absl::StatusOr<Saved> Run(const Client& client, const GetArguments& arguments) {
  RETURN_IF_ERROR(CheckOutput(arguments.output, arguments.conversion));
  ASSIGN_OR_RETURN(const PinnedMatrix pinned, Pin(client, arguments.reference));
  Conversion conversion = arguments.conversion;
  conversion.format = ChooseFormat(arguments.output, conversion, pinned.version.format);
  ASSIGN_OR_RETURN(const Array array, Download(pinned.matrix, conversion));
  ASSIGN_OR_RETURN(const Written written, Write(arguments.output, {array}));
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
  return Write(arguments.output, {result, file.extents});
}

}  // namespace sparsewire::cli
