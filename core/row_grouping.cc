#include "core/row_grouping.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr int64_t kRowGrain = 256;

// Each thread of the scatter reads every row index and writes only the rows that it owns, which
// keeps the order and needs no counters of its own. Past this many, the reading outweighs the gain.
constexpr int kMostScatterThreads = 8;
constexpr int64_t kFewestEntriesForThreads = 1 << 16;

template <typename Body>
void ForEachEntryByRowOwner(std::span<const int32_t> row_of, int64_t rows, Body body) {
  const int threads = std::ssize(row_of) < kFewestEntriesForThreads
                          ? 1
                          : std::min(ThreadCount(), kMostScatterThreads);
  ParallelFor(rows, std::max<int64_t>(1, DivideUp(rows, threads)), [&](int64_t begin, int64_t end) {
    for (size_t entry = 0; entry < row_of.size(); ++entry) {
      if (row_of[entry] >= begin && row_of[entry] < end) body(entry, row_of[entry]);
    }
  });
}

bool RisesStrictly(std::span<const int32_t> columns) {
  return std::adjacent_find(columns.begin(), columns.end(), std::greater_equal<>()) ==
         columns.end();
}

template <typename T>
class RowSorter {
 public:
  // The first column whose duplicates add up to more than T holds, and their sum.
  std::optional<std::pair<int32_t, double>> misfit;

  // Moves the row's distinct entries to its front, in order, and returns how many there are.
  int32_t SortAndSum(std::span<int32_t> columns, std::span<T> values) {
    if (RisesStrictly(columns)) return static_cast<int32_t>(columns.size());
    // A key is a column above a position, so equal columns stay in input order.
    keys_.resize(columns.size());
    for (size_t at = 0; at < columns.size(); ++at) keys_[at] = uint64_t(columns[at]) << 32 | at;
    std::sort(keys_.begin(), keys_.end());
    unsorted_.assign(values.begin(), values.end());

    int32_t distinct = 0;
    for (size_t at = 0; at < keys_.size(); ++distinct) {
      columns[distinct] = Column(at);
      values[distinct] = Value(at++);  // A lone value keeps its bits, even those of a NaN.
      if (at == keys_.size() || Column(at) != columns[distinct]) continue;
      auto sum = Cast<Wide<T>>(values[distinct]);
      while (at < keys_.size() && Column(at) == columns[distinct])
        sum = sum + Cast<Wide<T>>(Value(at++));
      values[distinct] = Cast<T>(sum);
      if (!Holds<T>(sum) && !misfit) misfit = {columns[distinct], Cast<double>(sum)};
    }
    return distinct;
  }

 private:
  int32_t Column(size_t at) const { return static_cast<int32_t>(keys_[at] >> 32); }
  T Value(size_t at) const { return unsorted_[static_cast<uint32_t>(keys_[at])]; }

  std::vector<uint64_t> keys_;
  std::vector<T> unsorted_;
};

// Fills the tail that a row has given up to its duplicates, until the rows are moved together.
constexpr int32_t kVacant = -1;

// Returns the number of entries that remain.
template <typename T>
int64_t CloseVacancies(std::span<int32_t> offsets, std::span<int32_t> columns,
                       std::span<T> values) {
  int32_t kept = 0;
  int32_t entry = 0;
  for (int32_t& end : offsets.subspan(1)) {
    for (; entry < end; ++entry) {
      if (columns[entry] == kVacant) continue;
      columns[kept] = columns[entry];
      values[kept++] = values[entry];
    }
    end = kept;
  }
  return kept;
}

template <typename T>
absl::Status SortAndSumRowsOf(Array& csr) {
  const std::span<int32_t> offsets = csr.offsets.buffer().As<int32_t>();
  const std::span<int32_t> columns = csr.column_indices.buffer().As<int32_t>();
  const std::span<T> values = csr.values.buffer().As<T>();
  std::atomic<bool> shrank = false;
  std::mutex mutex;
  absl::Status status;
  ParallelFor(csr.shape[0], kRowGrain, [&](int64_t begin, int64_t end) {
    RowSorter<T> sorter;
    for (int64_t row = begin; row < end; ++row) {
      const int32_t length = offsets[row + 1] - offsets[row];
      const std::span<int32_t> row_columns = columns.subspan(offsets[row], length);
      const int32_t distinct = sorter.SortAndSum(row_columns, values.subspan(offsets[row], length));
      if (distinct == length) continue;
      if (sorter.misfit) {
        const std::lock_guard lock(mutex);
        status.Update(Error(reason::kDTypeMismatch, "values at row ", row, ", column ",
                            sorter.misfit->first, " add up to ", sorter.misfit->second, ", which ",
                            NameOf(kDTypeOf<T>), " cannot hold"));
        return;
      }
      std::fill(row_columns.begin() + distinct, row_columns.end(), kVacant);
      shrank = true;
    }
  });
  if (!shrank || !status.ok()) return status;
  const int64_t entries = CloseVacancies(offsets, columns, values);
  for (Elements* part : {&csr.column_indices, &csr.values}) {
    // A slice keeps the room of the duplicates alive, which is worth a copy if they were many.
    const bool many = entries < part->size() - part->size() / 8;
    *part = many ? CopyOf(part->Slice(0, entries)) : part->Slice(0, entries);
  }
  return absl::OkStatus();
}

}  // namespace

Array GroupByRow(const Array& coo) {
  const int64_t rows = coo.shape[0];
  const std::span<const int32_t> row_of = coo.row_indices.As<int32_t>();
  const std::span<const int32_t> column_of = coo.column_indices.As<int32_t>();
  const Buffer offsets = Buffer::Allocate((rows + 1) * SizeOf(DType::kI32));
  const Buffer columns = Buffer::Allocate(coo.column_indices.bytes());
  const Buffer values = Buffer::Allocate(coo.values.bytes());

  // next[row] is first the row's length, then its start, and at last its end: the following offset.
  std::memset(offsets.data(), 0, offsets.size());
  const std::span<int32_t> next = offsets.As<int32_t>().subspan(1);
  ForEachEntryByRowOwner(row_of, rows, [=](size_t, int32_t row) { ++next[row]; });
  int32_t start = 0;
  for (int32_t& length : next) start += std::exchange(length, start);

  VisitDType(coo.dtype(), [&]<typename T>(T) {
    ForEachEntryByRowOwner(row_of, rows,
                           [next, column_of, from = coo.values.As<T>(), to = values.As<T>(),
                            to_columns = columns.As<int32_t>()](size_t entry, int32_t row) {
                             const int32_t at = next[row]++;
                             to_columns[at] = column_of[entry];
                             to[at] = from[entry];
                           });
  });
  return CsrArray(rows, coo.shape[1], {DType::kI32, offsets}, {DType::kI32, columns},
                  {coo.dtype(), values});
}

Elements RowOfEachEntry(std::span<const int32_t> offsets, int64_t period) {
  const Buffer rows = Buffer::Allocate(offsets.back() * SizeOf(DType::kI32));
  ParallelFor(std::ssize(offsets) - 1, kRowGrain, [&](int64_t begin, int64_t end) {
    const auto row_of = rows.As<int32_t>().begin();
    for (int64_t row = begin; row < end; ++row) {
      std::fill(row_of + offsets[row], row_of + offsets[row + 1], row % period);
    }
  });
  return {DType::kI32, rows};
}

Array GroupByColumn(const Array& csr) {
  return GroupByRow(CooArray(csr.shape[1], csr.shape[0], csr.column_indices,
                             RowOfEachEntry(csr.offsets.As<int32_t>()), csr.values));
}

bool RowsAreSorted(const Array& csr) {
  const std::span<const int32_t> offsets = csr.offsets.As<int32_t>();
  const std::span<const int32_t> columns = csr.column_indices.As<int32_t>();
  std::atomic<bool> sorted = true;
  ParallelFor(csr.shape[0], kRowGrain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end && sorted; ++row) {
      if (!RisesStrictly(columns.subspan(offsets[row], offsets[row + 1] - offsets[row]))) {
        sorted = false;
      }
    }
  });
  return sorted;
}

absl::Status SortAndSumRows(Array& csr) {
  return VisitValueType(csr.dtype(), [&]<typename T>(T) { return SortAndSumRowsOf<T>(csr); });
}

}  // namespace sparsewire
