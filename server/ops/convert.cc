#include "server/ops/convert.h"

#include <utility>

#include "core/error.h"
#include "server/ops/put.h"
#include "server/ops/scheduled_recoder.h"

namespace sparsewire {
namespace {

// Whether the result is just the parts that a version holds, and so takes no memory of its own.
bool ChangesNothing(const Outline& held, const Conversion& conversion) {
  const bool same = conversion.format.value_or(held.format) == held.format &&
                    conversion.dtype.value_or(held.dtype) == held.dtype;
  return same && (held.format == Format::kDense ||
                  (!held.batch && !conversion.drop_zeros && !conversion.capacity &&
                   conversion.index_dtype == DType::kI32));
}

}  // namespace

absl::StatusOr<Result> Convert(const Context& context, const Operand& source,
                               const Conversion& conversion, const Delivery& delivery,
                               ByteBudget::Reservation admitted, const Caller& caller) {
  MatrixHandle named;
  const Array* given = std::get_if<Array>(&source);
  if (given != nullptr) {
    RETURN_IF_ERROR(Prefixed("source.array.", Canonical::CheckOutline(*given)));
  } else {
    ASSIGN_OR_RETURN(named, context.catalog.Open(std::get<Reference>(source)));
  }
  const Outline outline = named ? named->array().outline() : Outline::Of(*given);
  const auto check_size = [&](int64_t bytes) {
    return Prefixed(absl::StrCat("the result is ", ShapeText(outline.shape, outline.batch), ": "),
                    delivery.CheckSize(bytes, conversion.dtype.value_or(outline.dtype)));
  };
  const absl::StatusOr<int64_t> fewest_bytes = CheckConversion(outline, conversion);
  RETURN_IF_ERROR(Prefixed("conversion.", fewest_bytes.status()));
  RETURN_IF_ERROR(check_size(*fewest_bytes));

  const auto admit = [&](int64_t bytes) { return context.admission.AdmitMore(admitted, bytes); };
  const bool free = named && ChangesNothing(outline, conversion);
  const Array& parts = named ? named->array().parts() : *given;
  if (conversion.format.value_or(outline.format) == Format::kDense &&
      outline.format == Format::kDense) {
    if (!named) RETURN_IF_ERROR(admit(Canonical::BytesToBuild(parts)));
  } else if (!free) {
    RETURN_IF_ERROR(admit(CanonicalCsr::BytesToBuild(parts)));
  }
  const ScheduledRecoder recoder(context.scheduler, caller);
  const absl::StatusOr<Canonical> canonical =
      named ? named->array() : Canonical::From(*given, recoder);
  RETURN_IF_ERROR(Prefixed("source.array.", canonical.status()));
  ASSIGN_OR_RETURN(Array array, Convert(*canonical, conversion, recoder, [&](int64_t bytes) {
                     RETURN_IF_ERROR(check_size(bytes));
                     return free ? absl::OkStatus() : admit(bytes);
                   }));

  Result result = {{}, named ? named->version() : "", recoder.steps(), recoder.ride()};
  if (delivery.store_as) {
    RETURN_IF_ERROR(admit(Canonical::BytesToBuild(array)));
    ASSIGN_OR_RETURN(result.value, Put(context, *delivery.store_as, array));
    return result;
  }
  const auto shared = std::make_shared<ByteBudget::Reservation>(std::move(admitted));
  for (Elements* part :
       {&array.values, &array.offsets, &array.row_indices, &array.column_indices}) {
    *part = {part->dtype(), part->buffer().Holding(shared)};
  }
  result.value = std::move(array);
  return result;
}

}  // namespace sparsewire
