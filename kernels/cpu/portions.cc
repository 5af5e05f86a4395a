#include "kernels/cpu/portions.h"

#include <algorithm>
#include <utility>

#include "core/parallel.h"
#include "kernels/lane.h"

namespace sparsewire::cpu {
namespace {

// Columns of x in one pass over the matrix. This bounds the workspace for partial sums.
constexpr int64_t kPassWidth = 256;

// Multiplications in one task: enough to hide the microsecond that it takes to hand one out.
constexpr int64_t kWorkPerTask = 1 << 15;

void AddRow(View row, MutableView sums) {
  VisitDType(sums.dtype, [&]<typename S>(S) {
    if constexpr (std::is_same_v<S, Sum<S>>) {
      for (int64_t j = 0; j < sums.columns(); ++j) {
        sums.At<S>(0, j) = Add(sums.At<S>(0, j), row.At<S>(0, j));
      }
    }
  });
}

void ApplyInPlace(const Epilogue& epilogue, const Portion& portion, MutableView y) {
  if (epilogue.is_identity()) return;
  VisitDType(y.dtype, [&]<typename S>(S) {
    for (int64_t i = portion.first_row; i < portion.first_row + portion.rows; ++i) {
      for (int64_t j = 0; j < y.columns(); ++j) {
        y.At<S>(i, j) = epilogue.Apply<S>(y.At<S>(i, j), i, j);
      }
    }
  });
}

}  // namespace

std::vector<Portion> DivideByEntries(const ResidentCsr& a, int64_t most_rows,
                                     int64_t most_entries) {
  const auto offsets = a.offsets.As<const int32_t>();
  std::vector<Portion> portions;
  for (int32_t row = 0; row < a.rows;) {
    const auto ends = offsets.subspan(row + 1, std::min(most_rows, a.rows - row));
    const auto fitting = std::ranges::upper_bound(ends, offsets[row] + most_entries) - ends.begin();
    const auto rows = static_cast<int32_t>(std::max<int64_t>(fitting, 1));
    int32_t first = offsets[row];
    do {
      const auto end =
          static_cast<int32_t>(std::min<int64_t>(first + most_entries, offsets[row + rows]));
      portions.push_back({row, rows, std::exchange(first, end), end});
    } while (first < offsets[row + rows]);
    row += rows;
  }
  return portions;
}

PortionedPlan::PortionedPlan(std::vector<Portion> portions) : portions_(std::move(portions)) {
  for (int64_t i = 1; i < std::ssize(portions_); ++i) {
    if (portions_[i].first_row == portions_[i - 1].first_row) sequels_.push_back(i);
  }
}

void PortionedPlan::Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const {
  const WorkspaceMatrix partials = lane.Allocate(
      y.dtype, OperandLayout(y.dtype, std::ssize(sequels_), std::min(kPassWidth, y.columns())));
  for (int64_t first = 0; lane.ok() && first < y.columns(); first += kPassWidth) {
    const int64_t width = std::min(kPassWidth, y.columns() - first);
    RunPass(x.Columns(first, width), epilogue.Columns(first, width, y.dtype),
            partials.view.Columns(0, width), y.Columns(first, width));
  }
}

void PortionedPlan::RunPass(View x, const Epilogue& epilogue, MutableView partials,
                            MutableView y) const {
  const int64_t count = std::ssize(portions_);
  const auto has_sequel = [&](int64_t i) {
    return i + 1 < count && portions_[i + 1].first_row == portions_[i].first_row;
  };
  const int64_t work = (portions_.back().end_entry + y.rows()) * y.columns();
  ParallelFor(count, DivideUp(count * kWorkPerTask, work), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (i > 0 && has_sequel(i - 1)) {
        Multiply(i, x, partials.Rows(std::ranges::lower_bound(sequels_, i) - sequels_.begin(), 1));
      } else {
        Multiply(i, x, y.Rows(portions_[i].first_row, portions_[i].rows));
        if (!has_sequel(i)) ApplyInPlace(epilogue, portions_[i], y);
      }
    }
  });
  for (int64_t k = 0; k < std::ssize(sequels_); ++k) {
    const Portion& sequel = portions_[sequels_[k]];
    AddRow(partials.Rows(k, 1), y.Rows(sequel.first_row, 1));
    if (!has_sequel(sequels_[k])) ApplyInPlace(epilogue, sequel, y);
  }
}

}  // namespace sparsewire::cpu
