#include "core/cast.h"

#include <cstring>

#include "absl/strings/str_format.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

// Returns false, leaving `to` unfinished, if some element does not fit.
template <typename From, typename To>
bool CastAll(std::span<const From> from, std::span<To> to) {
  std::atomic<bool> held = true;
  ParallelFor(std::ssize(from), 1 << 18, [&](int64_t begin, int64_t end) {
    int64_t at = begin;
    for (; at < end && Holds<To>(from[at]); ++at) to[at] = Cast<To>(from[at]);
    if (at < end) held = false;
  });
  return held;
}

}  // namespace

absl::StatusOr<Elements> CastElements(const Elements& elements, DType dtype) {
  if (elements.dtype() == dtype) return elements;
  const Buffer cast = Buffer::Allocate(elements.size() * SizeOf(dtype));
  int64_t misfit = -1;
  Complex<double> number = 0;
  VisitDType(elements.dtype(), [&]<typename From>(From) {
    const std::span<const From> from = elements.As<From>();
    VisitDType(dtype, [&]<typename To>(To) {
      if (CastAll(from, cast.As<To>())) return;
      for (misfit = 0; Holds<To>(from[misfit]);) ++misfit;
      number = Cast<Complex<double>>(from[misfit]);
    });
  });
  if (misfit < 0) return Elements(dtype, cast);
  return Error(reason::kDTypeMismatch, "[", misfit, "] is ", NumberText(number), ", which ",
               NameOf(dtype), " cannot hold");
}

Elements CopyOf(const Elements& elements) {
  const Buffer copy = Buffer::Allocate(elements.bytes());
  ParallelFor(copy.size(), 256 * kKiB, [&](int64_t begin, int64_t end) {
    std::memcpy(copy.data() + begin, elements.data() + begin, end - begin);
  });
  return {elements.dtype(), copy};
}

std::string NumberText(Complex<double> number) {
  return number.imag == 0 ? absl::StrFormat("%.16g", number.real)
                          : absl::StrFormat("%.16g%+.16gi", number.real, number.imag);
}

}  // namespace sparsewire
