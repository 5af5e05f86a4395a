#include "core/dense.h"
#include "core/error.h"
#include "core/io/matrix_market.h"
#include "core/io/text_writer.h"

namespace sparsewire {

absl::Status WriteMatrixMarket(const Array& array, ByteSink sink) {
  const DType dtype = array.dtype();
  const auto header = [&](const char* format) {
    const char* field = IsComplex(dtype) ? "complex" : IsInteger(dtype) ? "integer" : "real";
    return absl::StrCat("%%MatrixMarket matrix ", format, " ", field, " general\n", array.rows(),
                        " ", array.columns());
  };
  if (array.format == Format::kDense) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(array));
    RETURN_IF_ERROR(sink(header("array") + "\n"));
    return WriteElementLines(dense.view(), sink);
  }
  ASSIGN_OR_RETURN(const CanonicalCsr sparse, CanonicalCsr::From(array));
  RETURN_IF_ERROR(sink(absl::StrCat(header("coordinate"), " ", sparse.entries(), "\n")));
  return WriteEntryLines(sparse, /*first_index=*/1, ' ', sink);
}

}  // namespace sparsewire
