#include <CLI/CLI.hpp>
#include <iostream>

#include "core/error.h"
#include "core/io/array_file.h"
#include "tests/bench/conv/run.h"
#include "tests/bench/kernels/report.h"
#include "tests/bench/kernels/run.h"
#include "tests/bench/kernels/suite.h"
#include "tests/bench/two_four/run.h"

namespace sparsewire::bench {
namespace {

absl::Status Generate(const std::string& matrix, const std::string& path) {
  RETURN_IF_ERROR(CheckExtension(path, Format::kCsr));
  for (const Subject& each : GeneratedSet(1)) {
    if (each.name != matrix) continue;
    ASSIGN_OR_RETURN(const Pattern pattern, each.make());
    ASSIGN_OR_RETURN(const CanonicalCsr a, pattern.WithRandomValues(DType::kF32));
    return WriteArray(path, a.array());
  }
  return absl::InvalidArgumentError(Quoted(matrix) + " is not a generated matrix");
}

// An option that takes one list with commas, and so leaves the FILEs after it alone.
template <typename T>
CLI::Option* AddList(CLI::App& app, const char* name, std::vector<T>& list, const char* help) {
  return app.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

void AddBackend(CLI::App& app, std::string& backend) {
  app.add_option("--backend", backend)
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
}

void AddRunOptions(CLI::App& app, RunOptions& options) {
  app.add_option("FILE", options.files, "Matrices, whose values are replaced by random ones");
  AddList(app, "--set", options.sets,
          "The generated matrices, the FILEs as they are, or the FILEs repeated along the diagonal "
          "to 40 M entries. By default the FILEs, or the generated ones if there are none")
      ->check(CLI::IsMember({"generated", "files", "repeated"}));
  AddList(app, "--filter", options.filters, "Only the matrices whose names contain one of these");
  AddList(app, "--work", options.works,
          "spmv, transposed, few-values, skinny (N = 4, 8, 16) or wide (N = 32, 128), in f32 "
          "unless -f64, -f16 or -bf16 follows. By default all five, spmv-f64, spmv-f16, skinny-f16 "
          "and wide-f16; on the CPU, spmv and skinny");
  AddList(app, "--widths", options.widths, "The numbers of columns of x, in place of each work's")
      ->check(CLI::Range(1, 1024));
  app.add_flag("--every-kernel", options.every_kernel,
               "Time each kernel and variant without the planner, and count the best");
  AddList(app, "--kernels", options.kernels,
          "The same, for the kernels whose names start with one of these");
  AddBackend(app, options.backend);
  app.add_option("--scale", options.scale,
                 "Multiplies the entries of generated and repeated matrices: 1, or 0.1 on the CPU")
      ->check(CLI::Range(1e-5, 10.0));
  // ./dev bench gives these two first, and the user's own then win.
  app.add_option("--json", options.json, "Write every timing to this file")->take_last();
  app.add_option("--chart", options.chart, "Draw the speed-ups in this SVG file")->take_last();
}

void AddTwoFourOptions(CLI::App& app, TwoFourOptions& options) {
  AddList(app, "--dtypes", options.dtypes, "Of the weights and x")
      ->check(CLI::IsMember({"f16", "bf16", "i8"}))
      ->capture_default_str();
  AddList(app, "--shapes", options.shapes, "Of the weights")->capture_default_str();
  AddList(app, "--widths", options.widths, "The numbers of columns of x")
      ->check(CLI::Range(1, 1 << 16))
      ->capture_default_str();
  AddList(app, "--work", options.works, "swiglu and compress are timed in f16 only")
      ->check(CLI::IsMember({"product", "swiglu", "compress"}))
      ->capture_default_str();
  app.add_flag("--every-kernel", options.every_kernel,
               "Time each variant of each 2:4 kernel, without the planner");
  AddBackend(app, options.backend);
  app.add_option("--json", options.json, "Write every timing to this file");
}

void AddConvOptions(CLI::App& app, ConvOptions& options) {
  app.add_option("--images", options.images, "In a call")
      ->check(CLI::Range(1, 256))
      ->capture_default_str();
  app.add_option("--filter", options.filter, "Only the layers whose names contain this");
  app.add_option("--kernel", options.kernel, "In place of the one that the server would use");
  AddBackend(app, options.backend);
  app.add_option("--json", options.json, "Write the timings to this file, for cudnn.py");
}

void AddReportOptions(CLI::App& app, ReportOptions& options) {
  app.add_option("JSON", options.files, "What runs wrote; a later one overrides an earlier")
      ->required();
  AddList(app, "--set", options.sets, "Only these sets");
  AddList(app, "--work", options.works, "Only these works");
  AddList(app, "--detail", options.detailed_works,
          "Add the kernels, times, bytes and bandwidth of these works");
  app.add_option("--chart", options.chart, "Also draw the speed-ups in this SVG file");
}

int Main(int argc, char** argv) {
  CLI::App app("Sparsewire's benchmarks.", "sparsewire-bench");
  app.require_subcommand(1);
  absl::Status status;

  RunOptions run;
  CLI::App& kernels = *app.add_subcommand(
      "kernels", "Time the kernels that the server would use, beside other libraries'");
  AddRunOptions(kernels, run);
  kernels.callback([&] { status = TimeKernels(run); });

  TwoFourOptions weights;
  CLI::App& two_four = *app.add_subcommand(
      "two-four", "Time products on 2:4 weights and their compression, as peers.py times others'");
  AddTwoFourOptions(two_four, weights);
  two_four.callback([&] { status = TimeTwoFour(weights); });

  ConvOptions layers;
  CLI::App& conv =
      *app.add_subcommand("conv", "Time f16 fprop on ResNet-50's layers, pruned to 2:4");
  AddConvOptions(conv, layers);
  conv.callback([&] { status = TimeConvolutions(layers); });

  ReportOptions merged;
  CLI::App& report = *app.add_subcommand("report", "Put runs of kernels together as Markdown");
  AddReportOptions(report, merged);
  report.callback([&] { status = Report(merged); });

  std::string matrix;
  std::string path;
  CLI::App& generate =
      *app.add_subcommand("generate", "Write one of the generated matrices in f32");
  generate.add_option("MATRIX", matrix, "Such as itemitem50k")->required();
  generate.add_option("FILE", path)->required();
  generate.callback([&] { status = Generate(matrix, path); });

  CLI11_PARSE(app, argc, argv);
  if (!status.ok()) std::cerr << "sparsewire-bench: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace sparsewire::bench

int main(int argc, char** argv) { return sparsewire::bench::Main(argc, argv); }
