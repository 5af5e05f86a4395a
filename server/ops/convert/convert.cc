#include "server/ops/convert/convert.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/error.h"
#include "server/ops/convert/scheduled_recoder.h"
#include "server/ops/put.h"

namespace sparsewire {
namespace {

// Whether the result is just the parts that a version holds, and so takes no memory of its own.
bool ChangesNothing(const Outline& held, const Conversion& conversion) {
  const bool same = conversion.format.value_or(held.format) == held.format &&
                    conversion.dtype.value_or(held.dtype) == held.dtype &&
                    conversion.layout == GroupLayout::kPlain;
  return same && (held.format != Format::kCsr ||
                  (!held.batch && !conversion.drop_zeros && !conversion.capacity &&
                   conversion.index_dtype == DType::kI32));
}

// What Convert and Compress share: one source, the memory admitted for it, and one result.
class RecodingCall {
 public:
  RecodingCall(const Context& context, const Delivery& delivery, const Caller& caller)
      : context_(context), delivery_(delivery), caller_(caller), recoder_(context, caller) {}

  absl::Status Open(const Operand& source) {
    if (const Array* given = std::get_if<Array>(&source)) {
      RETURN_IF_ERROR(Prefixed("source.array.", Canonical::CheckOutline(*given)));
      parts_ = *given;
      outline_ = Outline::Of(*given);
      labels_ = LabelOutline::Of(*given);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(named_, context_.catalog.Open(std::get<Reference>(source)));
    parts_ = named_->array().labels().On(named_->array().parts());
    outline_ = named_->array().outline();
    labels_ = named_->array().labels().outline();
    return absl::OkStatus();
  }

  bool is_named() const { return named_ != nullptr; }
  const Array& parts() const { return parts_; }
  const Outline& outline() const { return outline_; }
  const Recoder& recoder() const { return recoder_; }

  absl::Status Admit(int64_t bytes) { return caller_.Admit(bytes); }

  // Admits what lies between the source and a result of this format and dtype.
  absl::Status AdmitWorkspace(std::optional<Format> asked, DType dtype) {
    const Format from = KeptFormat(outline_.format);
    const Format to = KeptFormat(asked.value_or(from));
    if (from == Format::kCsr || to == Format::kCsr) {
      RETURN_IF_ERROR(Admit(CanonicalCsr::BytesToBuild(parts_)));
      if (!is_named()) RETURN_IF_ERROR(Admit(labels_.BytesToIndex(outline_.matrix())));
    } else if (!is_named()) {
      RETURN_IF_ERROR(Admit(Canonical::BytesToBuild(parts_)));
    }
    // The way to 2:4, and from it, is through all the elements.
    if (!IsGrouped(from) && !IsGrouped(to)) return absl::OkStatus();
    return Admit(
        SaturatingProduct(outline_.size(), std::max(SizeOf(dtype), SizeOf(outline_.dtype))));
  }

  absl::Status CheckSize(int64_t bytes, DType dtype) const {
    return delivery_.CheckSize(outline_, SaturatingSum(bytes, labels_.bytes), dtype);
  }

  absl::StatusOr<Canonical> Source() const {
    if (is_named()) return named_->array();
    return Prefixed("source.array.", Canonical::From(parts_, recoder_));
  }

  absl::StatusOr<OpResult> Deliver(Array array) {
    OpResult result = {{}, is_named() ? named_->version() : "", recoder_.steps(), recoder_.ride()};
    if (delivery_.store_as) {
      RETURN_IF_ERROR(Admit(Canonical::BytesToBuild(array)));
      ASSIGN_OR_RETURN(result.value, Put(context_, *delivery_.store_as, array));
      return result;
    }
    // The parts may be the version's own, which then stays counted as in memory while they are
    // sent.
    const auto hold = [&](Elements& part) { part = {part.dtype(), part.buffer().Holding(named_)}; };
    for (Elements* part :
         {&array.values, &array.offsets, &array.row_indices, &array.column_indices, &array.meta}) {
      hold(*part);
    }
    if (array.row_labels) hold(array.row_labels->values);
    if (array.column_labels) hold(array.column_labels->values);
    result.value = std::move(array);
    return result;
  }

 private:
  const Context& context_;
  const Delivery& delivery_;
  const Caller& caller_;
  const ScheduledRecoder recoder_;
  MatrixHandle named_;
  Array parts_;
  Outline outline_;
  LabelOutline labels_;
};

}  // namespace

absl::StatusOr<OpResult> Convert(const Context& context, const Operand& source,
                                 const Conversion& conversion, const Delivery& delivery,
                                 const Caller& caller) {
  RecodingCall call(context, delivery, caller);
  RETURN_IF_ERROR(call.Open(source));
  const DType dtype = conversion.dtype.value_or(call.outline().dtype);
  const absl::StatusOr<int64_t> fewest_bytes = CheckConversion(call.outline(), conversion);
  RETURN_IF_ERROR(Prefixed("conversion.", fewest_bytes.status()));
  RETURN_IF_ERROR(call.CheckSize(*fewest_bytes, dtype));

  const bool free = call.is_named() && ChangesNothing(call.outline(), conversion);
  if (!free) RETURN_IF_ERROR(call.AdmitWorkspace(conversion.format, dtype));
  ASSIGN_OR_RETURN(const Canonical canonical, call.Source());
  ASSIGN_OR_RETURN(Array array, Convert(canonical, conversion, call.recoder(), [&](int64_t bytes) {
                     RETURN_IF_ERROR(call.CheckSize(bytes, dtype));
                     return free ? absl::OkStatus() : call.Admit(bytes);
                   }));
  return call.Deliver(std::move(array));
}

absl::StatusOr<OpResult> LabelsOnly(const Context& context, const Reference& source,
                                    const Caller& caller) {
  const Delivery streamed;
  RecodingCall call(context, streamed, caller);
  RETURN_IF_ERROR(call.Open(source));
  return call.Deliver({.shape = call.outline().shape,
                       .values = {call.outline().dtype, {}},
                       .row_labels = call.parts().row_labels,
                       .column_labels = call.parts().column_labels});
}

absl::StatusOr<OpResult> Compress(const Context& context, const Operand& source,
                                  const Compression& compression, const Delivery& delivery,
                                  const Caller& caller, CompressionReport& report) {
  RecodingCall call(context, delivery, caller);
  RETURN_IF_ERROR(call.Open(source));
  const DType dtype = call.outline().dtype;
  const absl::StatusOr<int64_t> fewest_bytes = CheckCompression(call.outline(), compression);
  RETURN_IF_ERROR(Prefixed("compression.", fewest_bytes.status()));
  RETURN_IF_ERROR(call.CheckSize(*fewest_bytes, dtype));

  RETURN_IF_ERROR(call.AdmitWorkspace(compression.format, dtype));
  if (compression.threshold || compression.top_n) {
    // They work on a copy.
    RETURN_IF_ERROR(call.Admit(Canonical::BytesToBuild(call.parts())));
  }
  ASSIGN_OR_RETURN(const Canonical canonical, call.Source());
  ASSIGN_OR_RETURN(Compressed compressed,
                   Compress(canonical, compression, call.recoder(), [&](int64_t bytes) {
                     RETURN_IF_ERROR(call.CheckSize(bytes, dtype));
                     return call.Admit(bytes);
                   }));
  report = compressed.report;
  return call.Deliver(std::move(compressed.array));
}

}  // namespace sparsewire
