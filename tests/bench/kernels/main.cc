#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/io/array_file.h"
#include "core/io/file.h"
#include "kernels/backends.h"
#include "tests/bench/kernels/measure.h"
#include "tests/bench/kernels/report.h"
#include "tests/bench/kernels/suite.h"

namespace sparsewire::bench {
namespace {

struct Flags {
  std::vector<std::string> files;
  std::vector<std::string> filters;
  std::vector<int64_t> widths = {1, 4, 8, 16};
  std::string dtype = "f32";
  std::string backend = "auto";
  std::string json;

  std::string matrix;
  std::string output;
};

absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const std::string& name) {
  if (name == "cpu") return OpenCpuBackend();
  absl::StatusOr<std::unique_ptr<Backend>> cuda = OpenCudaBackend();
  return cuda.ok() || name == "cuda" ? std::move(cuda) : OpenCpuBackend();
}

absl::StatusOr<CanonicalCsr> Load(const std::string& path, DType dtype) {
  ASSIGN_OR_RETURN(const Array array, ReadArray(path, {.dtype = dtype}));
  return CanonicalCsr::From(array);
}

std::vector<Case> ChosenCases(const Flags& flags, const Backend& backend) {
  std::vector<Case> cases;
  for (const std::string& file : flags.files) {
    cases.push_back({std::filesystem::path(file).filename(), std::bind_front(Load, file)});
  }
  if (cases.empty()) cases = GeneratedSuite(backend.name() == std::string("cpu") ? 0.1 : 1);
  std::erase_if(cases, [&](const Case& each) {
    return !flags.filters.empty() && std::ranges::none_of(flags.filters, [&](const auto& part) {
      return absl::StrContains(each.name, part);
    });
  });
  return cases;
}

absl::Status Generate(const Flags& flags) {
  RETURN_IF_ERROR(CheckExtension(flags.output, Format::kCsr));
  for (const Case& each : GeneratedSuite(1)) {
    if (each.name != flags.matrix) continue;
    ASSIGN_OR_RETURN(const CanonicalCsr a, each.make(DType::kF32));
    return WriteArray(flags.output, a.array());
  }
  return absl::InvalidArgumentError(Quoted(flags.matrix) + " is not a generated matrix");
}

absl::Status TimeKernels(const Flags& flags) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, OpenBackend(flags.backend));
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend->NewLane());
  const std::vector<Case> cases = ChosenCases(flags, *backend);
  if (cases.empty()) return absl::InvalidArgumentError("--filter matches no case");

  Report report = {backend->device(), *DTypeNamed(flags.dtype)};
  ASSIGN_OR_RETURN(report.bandwidth, MeasureBandwidth(*lane));
  std::cout << report.Heading();
  for (const Case& each : cases) {
    ASSIGN_OR_RETURN(const CanonicalCsr a, each.make(report.dtype));
    const auto measurements = MeasureProducts(*backend, *lane, each.name, a, flags.widths);
    RETURN_IF_ERROR(Prefixed(each.name + ": ", measurements.status()));
    for (const Measurement& measurement : *measurements) {
      report.measurements.push_back(measurement);
      std::cout << report.Line(measurement) << std::flush;
    }
  }
  std::cout << '\n' << report.Summary();
  return flags.json.empty() ? absl::OkStatus() : WriteFile(flags.json, absl::Cord(report.Json()));
}

}  // namespace
}  // namespace sparsewire::bench

int main(int argc, char** argv) {
  sparsewire::bench::Flags flags;
  CLI::App app("Sparsewire's benchmarks.", "sparsewire-bench");
  app.require_subcommand(1);
  CLI::App& kernels = *app.add_subcommand(
      "kernels", "Time the kernels that the server would use, beside cuSPARSE's on a GPU");
  kernels.add_option("FILE", flags.files, "Matrices to time in place of the generated ones");
  kernels.add_option("--filter", flags.filters, "Only the cases whose names contain one of these")
      ->delimiter(',');
  kernels.add_option("--widths", flags.widths, "The numbers of columns of x")
      ->delimiter(',')
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  kernels.add_option("--dtype", flags.dtype)
      ->check(CLI::IsMember({"f32", "f64"}))
      ->capture_default_str();
  kernels.add_option("--backend", flags.backend)
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
  kernels.add_option("--json", flags.json, "Also write the results to this file");
  CLI::App& generate =
      *app.add_subcommand("generate", "Write one of the generated matrices in f32");
  generate.add_option("MATRIX", flags.matrix, "Such as itemitem50k")->required();
  generate.add_option("FILE", flags.output)->required();
  CLI11_PARSE(app, argc, argv);

  const absl::Status status = kernels.parsed() ? TimeKernels(flags) : Generate(flags);
  if (!status.ok()) std::cerr << "sparsewire-bench: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
