#include "tests/bench/kernels/spot_check.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/error.h"
#include "core/parallel.h"
#include "core/product_types.h"

namespace sparsewire::bench {
namespace {

using Window = SpotCheck::Window;

constexpr int64_t kWindows = 24;
constexpr int64_t kRowsPerWindow = 160;

// About how many products of two numbers the host works out for one check.
constexpr int64_t kMostTerms = 1 << 25;

// A result with no more elements than this is checked whole, if kMostTerms allows.
constexpr int64_t kSmallResult = 1 << 17;

int64_t LongestRow(const CanonicalCsr& a) {
  const std::span<const int32_t> offsets = a.offsets();
  int64_t longest = 0;
  for (int64_t row = 1; row < a.rows(); ++row) {
    if (offsets[row + 1] - offsets[row] > offsets[longest + 1] - offsets[longest]) longest = row;
  }
  return longest;
}

std::vector<Window> ChooseWindows(const CanonicalCsr& a, int64_t width) {
  const int64_t affordable = kMostTerms * a.rows() / std::max<int64_t>(1, a.entries() * width);
  const int64_t rows = std::clamp<int64_t>(affordable / kWindows, 1, kRowsPerWindow);
  const bool small = affordable >= a.rows() && a.rows() * width <= kSmallResult;
  if (small || kWindows * rows >= a.rows()) return {{0, a.rows()}};
  std::vector<Window> windows;
  for (int64_t i = 0; i < kWindows; ++i) {
    windows.push_back({(a.rows() - rows) * i / (kWindows - 1), rows});
  }
  windows.push_back({LongestRow(a), 1});
  return windows;
}

CanonicalCsr RowsOf(const CanonicalCsr& a, Window window) {
  const std::span<const int32_t> whole = a.offsets().subspan(window.first, window.rows + 1);
  std::vector<int32_t> offsets;
  for (const int32_t offset : whole) offsets.push_back(offset - whole.front());
  const int64_t entries = offsets.back();
  return *CanonicalCsr::From(CsrArray(window.rows, a.columns(), Elements::Own(std::move(offsets)),
                                      a.array().column_indices.Slice(whole.front(), entries),
                                      a.values().Slice(whole.front(), entries)));
}

int64_t BytesOf(View view) { return view.layout.reach() * SizeOf(view.dtype); }

}  // namespace

SpotCheck::SpotCheck(const CanonicalCsr& a, View x, Gate gate, std::optional<DType> result)
    : epilogue_({.gate = gate}),
      result_(result.value_or(SumDType(a.dtype()))),
      windows_(ChooseWindows(a, x.columns())) {
  const int64_t step = epilogue_.rows_per_result();
  std::vector<std::optional<ProductCheck>> checks(windows_.size());
  ParallelFor(std::ssize(windows_), 1, [&](int64_t i, int64_t) {
    Window& window = windows_[i];
    window = {window.first / step, DivideUp(window.rows, step)};
    checks[i].emplace(RowsOf(a, {window.first * step, window.rows * step}), x, epilogue_, result_);
  });
  for (std::optional<ProductCheck>& check : checks) checks_.push_back(*std::move(check));

  // Huge, but finite in the dtype of any sums: a library may clear y by multiplying it by 0.
  const Layout longest = OperandLayout(result_, windows_.front().rows, x.columns());
  poison_ = Buffer::Allocate(longest.reach() * SizeOf(result_));
  std::memset(poison_.data(), 0x7f, poison_.size());
}

void SpotCheck::Poison(Lane& lane, MutableView y) const {
  for (const Window& window : windows_) {
    const MutableView rows = y.Rows(window.first, window.rows);
    lane.Copy(poison_.data(), rows.data, BytesOf(rows));
  }
}

absl::Status SpotCheck::Verify(Lane& lane, View y) const {
  const Buffer host = Buffer::Allocate(poison_.size());
  for (size_t i = 0; i < windows_.size(); ++i) {
    const View rows = y.Rows(windows_[i].first, windows_[i].rows);
    lane.Copy(rows.data, host.data(), BytesOf(rows));
    RETURN_IF_ERROR(lane.Wait());
    RETURN_IF_ERROR(Prefixed(absl::StrCat("counting from row ", windows_[i].first, ", "),
                             checks_[i].Verify({host.data(), y.dtype, rows.layout})));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire::bench
