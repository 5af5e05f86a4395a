#include "core/dense.h"

#include "core/error.h"

namespace sparsewire {

Layout LayoutOf(const Array& dense) {
  const bool vector = dense.shape.size() == 1;
  Layout layout = Layout::RowMajor(dense.shape[0], vector ? 1 : dense.shape[1]);
  if (!dense.strides.empty()) {
    layout.row_stride = dense.strides[0];
    if (!vector) layout.column_stride = dense.strides[1];
  }
  return layout;
}

absl::StatusOr<Dense> Dense::From(Array unchecked) {
  if (unchecked.format != Format::kDense) {
    return Error(reason::kInvalidField, "format is ", NameOf(unchecked.format),
                 ", but must be dense");
  }
  RETURN_IF_ERROR(CheckOutline(unchecked));
  return Dense(std::move(unchecked));
}

Array DenseView(View view) {
  const Layout& layout = view.layout;
  return {.shape = {layout.rows, layout.columns},
          .strides = {layout.row_stride, layout.column_stride},
          .values = Elements::Borrow(view.dtype, view.data, layout.reach())};
}

}  // namespace sparsewire
