// How the CPU kernels share a product between threads.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernel.h"

namespace sparsewire::cpu {

// What one thread multiplies at a time: some whole rows, or a part of one long row.
struct Portion {
  int32_t first_row;
  int32_t rows;
  int32_t first_entry;
  int32_t end_entry;

  // Where a row's entries start in this portion, and where those of the row before it end.
  int32_t StartOf(const int32_t* offsets, int64_t row) const {
    return row == 0 ? first_entry : row == rows ? end_entry : offsets[first_row + row];
  }
};

// Covers the matrix in order, with at most `most_rows` rows and `most_entries` entries in each.
// Only a row that has more than that is cut, and at multiples of it from the row's start.
std::vector<Portion> DivideByEntries(const ResidentCsr& a, int64_t most_rows, int64_t most_entries);

// Runs portions on all cores, adds up the parts of each cut row in order, and applies the epilogue.
// The result depends on the portions, but not on how many threads run them.
class PortionedPlan : public Plan {
 protected:
  explicit PortionedPlan(std::vector<Portion> portions);

  const std::vector<Portion>& portions() const { return portions_; }

 private:
  // Sets `sums`, which has a row for each of the portion's, to that portion times x.
  virtual void Multiply(int64_t portion, View x, MutableView sums) const = 0;

  void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const final;
  void RunPass(View x, const Epilogue& epilogue, MutableView partials, MutableView y) const;

  std::vector<Portion> portions_;
  // The portions that go on with a row which an earlier one began. Each has a row of partial sums.
  std::vector<int64_t> sequels_;
};

}  // namespace sparsewire::cpu
