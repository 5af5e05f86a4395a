#include "tests/bench/kernels/suite.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <random>
#include <set>

#include "core/error.h"
#include "core/io/array_file.h"
#include "core/io/file.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire::bench {
namespace {

// Each run of this many draws has a generator of its own, so results do not depend on the threads.
constexpr int64_t kDrawsPerGenerator = 1 << 16;

using Columns = std::vector<int32_t>;

// A square matrix. `append_row(row, columns)` adds that row's columns, in order.
absl::StatusOr<Pattern> FromRows(int64_t size,
                                 const std::function<void(int64_t, Columns&)>& append_row) {
  constexpr int64_t kRowsPerPart = 256;
  std::vector<Columns> parts(DivideUp(size, kRowsPerPart));
  std::vector<int32_t> offsets(size + 1);
  ParallelFor(size, kRowsPerPart, [&](int64_t begin, int64_t end) {
    Columns& part = parts[begin / kRowsPerPart];
    for (int64_t row = begin; row < end; ++row) {
      const size_t before = part.size();
      append_row(row, part);
      offsets[row + 1] = static_cast<int32_t>(part.size() - before);
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const int64_t entries = offsets.back();
  const Buffer columns = Buffer::Allocate(entries * SizeOf(DType::kI32));
  ParallelFor(size, kRowsPerPart, [&](int64_t begin, int64_t) {
    std::ranges::copy(parts[begin / kRowsPerPart], columns.As<int32_t>().begin() + offsets[begin]);
  });
  return Pattern{size, size, Elements::Own(std::move(offsets)), {DType::kI32, columns}};
}

absl::StatusOr<Pattern> Laplace5(int64_t side) {
  return FromRows(side * side, [side](int64_t row, Columns& columns) {
    if (row >= side) columns.push_back(row - side);
    if (row % side > 0) columns.push_back(row - 1);
    columns.push_back(row);
    if (row % side < side - 1) columns.push_back(row + 1);
    if (row < side * (side - 1)) columns.push_back(row + side);
  });
}

// Each point of a cube has `block` unknowns, joined to those of the 27 points around it.
absl::StatusOr<Pattern> Stencil27(int64_t side, int64_t block) {
  return FromRows(side * side * side * block, [=](int64_t row, Columns& columns) {
    const int64_t point = row / block;
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int64_t i = point / (side * side) + neighbour / 9 - 1;
      const int64_t j = point / side % side + neighbour / 3 % 3 - 1;
      const int64_t k = point % side + neighbour % 3 - 1;
      if (std::min({i, j, k}) < 0 || std::max({i, j, k}) >= side) continue;
      for (int64_t b = 0; b < block; ++b)
        columns.push_back(((i * side + j) * side + k) * block + b);
    }
  });
}

// Each place holds an entry with the same probability.
absl::StatusOr<Pattern> Uniform(int64_t size, double entries) {
  // A small scale would otherwise ask for more entries than there are places.
  const double density = std::min(0.5, entries / std::pow(static_cast<double>(size), 2));
  return FromRows(size, [=](int64_t row, Columns& columns) {
    Random random(row);
    std::geometric_distribution<int64_t> gap(density);
    for (int64_t column = gap(random); column < size; column += 1 + gap(random)) {
      columns.push_back(column);
    }
  });
}

// R-MAT (0.57, 0.19, 0.19, 0.05), with scrambled ids.
absl::StatusOr<Pattern> Rmat(int levels, int64_t draws) {
  std::vector<int32_t> ids(int64_t{1} << levels);
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::shuffle(ids, Random(levels));
  std::vector<int32_t> rows(draws);
  std::vector<int32_t> columns(draws);
  ParallelFor(draws, kDrawsPerGenerator, [&](int64_t begin, int64_t end) {
    Random random(begin);
    for (int64_t draw = begin; draw < end; ++draw) {
      int32_t row = 0;
      int32_t column = 0;
      for (int level = 0; level < levels; ++level) {
        const uint64_t percent = random() % 100;
        const int quadrant = int{percent >= 57} + int{percent >= 76} + int{percent >= 95};
        row = 2 * row + quadrant / 2;
        column = 2 * column + quadrant % 2;
      }
      rows[draw] = ids[row];
      columns[draw] = ids[column];
    }
  });
  return Pattern::Of(CooArray(std::ssize(ids), std::ssize(ids), Elements::Own(std::move(rows)),
                              Elements::Own(std::move(columns)),
                              Elements::Own(std::vector<float>(draws))));
}

absl::StatusOr<Pattern> ReadPattern(const std::string& path) {
  ASSIGN_OR_RETURN(const Array array, ReadArray(path));
  ASSIGN_OR_RETURN(Pattern pattern, Pattern::Of(array));
  if (pattern.entries() == 0) return absl::InvalidArgumentError(Quoted(path) + " has no entries");
  return pattern;
}

std::string NameOfFile(const std::filesystem::path& path) {
  return (path.extension() == ".gz" ? path.stem() : path).stem();
}

}  // namespace

std::vector<Subject> GeneratedSet(double scale) {
  const auto side = [scale](double full, double dimensions) {
    return std::max<int64_t>(2, std::llround(full * std::pow(scale, 1 / dimensions)));
  };
  const int levels = std::max(2, 21 + static_cast<int>(std::lround(std::log2(scale))));
  const std::string set = "generated";
  return {
      {set, "small27", std::bind_front(Stencil27, side(22, 3), 1)},
      {set, "laplace5", std::bind_front(Laplace5, side(3000, 2))},
      {set, "stencil27", std::bind_front(Stencil27, side(128, 3), 1)},
      {set, "fem81", std::bind_front(Stencil27, side(64, 3), 3)},
      {set, "rmat21", std::bind_front(Rmat, levels, side(1 << 26, 1))},
      {set, "uniform1M", std::bind_front(Uniform, side(1e6, 1), 50e6 * scale)},
      {set, "itemitem50k", std::bind_front(Uniform, side(50'000, 2), 98e6 * scale)},
      {set, "pruned12k", std::bind_front(Uniform, side(12'288, 2), 29e6 * scale)},
  };
}

absl::Status CheckFiles(std::span<const std::string> paths) {
  std::set<std::string> names;
  for (const std::string& path : paths) {
    RETURN_IF_ERROR(SizeOfFile(path).status());
    if (names.insert(NameOfFile(path)).second) continue;
    return absl::InvalidArgumentError("two FILEs would be listed as " + Quoted(NameOfFile(path)));
  }
  return absl::OkStatus();
}

std::vector<Subject> FileSet(std::span<const std::string> paths) {
  std::vector<Subject> subjects;
  for (const std::string& path : paths) {
    subjects.push_back({"files", NameOfFile(path), std::bind_front(ReadPattern, path)});
  }
  return subjects;
}

std::vector<Subject> RepeatedSet(std::span<const std::string> paths, double scale) {
  std::vector<Subject> subjects = FileSet(paths);
  for (Subject& subject : subjects) {
    subject.set = "repeated";
    subject.make = [read = subject.make, scale]() -> absl::StatusOr<Pattern> {
      ASSIGN_OR_RETURN(const Pattern once, read());
      return once.Repeated(std::llround(40e6 * scale), std::llround(16e6 * scale));
    };
  }
  return subjects;
}

}  // namespace sparsewire::bench
