// Reads one file, and prints what that took as JSON. against_scipy.py runs it.
#include <sys/resource.h>

#include <chrono>
#include <ctime>
#include <iostream>

#include "absl/strings/str_format.h"
#include "core/io/array_file.h"
#include "core/sizes.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: sparsewire-bench-read FILE\n";
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  const absl::StatusOr<sparsewire::Array> array = sparsewire::ReadArray(argv[1]);
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (!array.ok()) {
    std::cerr << array.status().message() << '\n';
    return 1;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << absl::StrFormat(R"({"seconds": %.4f, "cpu_seconds": %.4f, "entries": %d, )"
                               R"("result_bytes": %d, "peak_bytes": %d})",
                               seconds.count(), cpu_seconds, array->values.size(), array->bytes(),
                               usage.ru_maxrss * sparsewire::kKiB)
            << '\n';
}
