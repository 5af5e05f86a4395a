#include "core/compress.h"

#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/pruning.h"

namespace sparsewire {
namespace {

Format FormatOf(const Outline& source, const Compression& compression) {
  return compression.format.value_or(KeptFormat(source.format));
}

absl::Status CheckSteps(const Compression& compression, Format format) {
  if (compression.threshold && !(*compression.threshold >= 0)) {
    return Error(reason::kInvalidField, "threshold is ", *compression.threshold,
                 ", but must be at least 0");
  }
  if (compression.top_n.value_or(0) < 0) {
    return Error(reason::kInvalidField, "top_n is ", *compression.top_n,
                 ", but must be at least 0");
  }
  if (IsGrouped(format)) return absl::OkStatus();
  if (format == Format::kBsr) {
    return Error(reason::kInvalidField, "format is bsr, which only a conversion can give");
  }
  if (compression.prune != Pruning::kNone) {
    return Error(reason::kInvalidField, "prune is ", NameOf(compression.prune),
                 ", but that needs a format of 2:4 or 1:2");
  }
  if (compression.threshold || compression.top_n) return absl::OkStatus();
  return Error(reason::kInvalidField,
               "format is not 2:4 or 1:2, and neither threshold nor top_n is set");
}

// The last step, after any threshold or top_n.
absl::StatusOr<Grouped> ToFormat(const Canonical& source, Format format,
                                 const Compression& compression, const Recoder& recoder,
                                 const ResultGuard& guard) {
  const Conversion conversion = {.format = format, .layout = compression.layout};
  if (!IsGrouped(format)) {
    ASSIGN_OR_RETURN(Array array, Convert(source, conversion, recoder, guard));
    return Grouped{std::move(array), {}};
  }
  if (guard) RETURN_IF_ERROR(guard(*CheckConversion(source.outline(), conversion)));
  ASSIGN_OR_RETURN(Array dense, Convert(source, {.format = Format::kDense}, recoder));
  const View view = Dense::From(dense)->view();
  return ToGrouped(
      view, {view.rows(), view.columns(), GroupWidthOf(format), view.dtype, conversion.layout},
      compression.prune, recoder);
}

CompressionReport ReportOf(const Loss& loss, const Array& before, const Array& after) {
  return {.entries_before = loss.non_zeros,
          .entries_after = loss.non_zeros - loss.dropped,
          .bytes_before = before.bytes(),
          .bytes_after = after.bytes(),
          .relative_error = loss.dropped == 0 ? 0 : std::sqrt(loss.dropped_squares / loss.squares),
          .largest_dropped = loss.largest_dropped};
}

}  // namespace

const char* NameOf(Pruning pruning) {
  constexpr std::array kNames = {"none", "position", "magnitude"};
  return kNames[static_cast<size_t>(pruning)];
}

absl::StatusOr<int64_t> CheckCompression(const Outline& source, const Compression& compression) {
  const Format format = FormatOf(source, compression);
  RETURN_IF_ERROR(CheckSteps(compression, format));
  return CheckConversion(source, {.format = format, .layout = compression.layout});
}

absl::StatusOr<Compressed> Compress(const Canonical& source, const Compression& compression,
                                    const Recoder& recoder, const ResultGuard& guard) {
  RETURN_IF_ERROR(CheckCompression(source.outline(), compression).status());
  std::optional<Pruned> pruned;
  if (compression.threshold || compression.top_n) {
    pruned = Prune(source, compression.threshold, compression.top_n);
  }
  ASSIGN_OR_RETURN(Grouped result,
                   ToFormat(pruned ? pruned->array : source.With({}),
                            FormatOf(source.outline(), compression), compression, recoder, guard));
  if (pruned) {
    // What the last step started from has been counted already.
    result.loss.non_zeros = 0;
    result.loss.squares = 0;
    result.loss += pruned->loss;
  }
  const CompressionReport report = ReportOf(result.loss, source.parts(), result.array);
  return Compressed{source.labels().On(std::move(result.array)), report};
}

}  // namespace sparsewire
