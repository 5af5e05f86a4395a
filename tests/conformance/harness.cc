#include "tests/conformance/harness.h"

#include <cstring>

#include "core/product_types.h"
#include "kernels/backends.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

// A back end is opened once, and never closed: CUDA has shut down by the time statics are
// destroyed.
absl::StatusOr<Backend*> Shared(const std::string& name) {
  static Backend* const cpu = OpenCpuBackend().release();
  static const auto* const cuda = new absl::StatusOr(OpenCudaBackend());
  if (name == "cpu") return cpu;
  if (!cuda->ok()) return cuda->status();
  return (*cuda)->get();
}

}  // namespace

std::vector<Subject> EveryBackend() {
  std::vector<Subject> subjects;
  for (const char* backend : {"cpu", "cuda"}) {
    for (DType dtype : kDTypes) {
      if (IsValue(dtype)) subjects.push_back({backend, "", dtype});
    }
  }
  return subjects;
}

std::vector<Subject> EveryKernel(bool Kernel::*only_if) {
  std::vector<Subject> subjects;
  for (const Subject& subject : EveryBackend()) {
    const absl::StatusOr<Backend*> backend = Shared(subject.backend);
    if (!backend.ok()) {
      subjects.push_back(subject);
      continue;
    }
    for (const Kernel& kernel : (*backend)->kernels()) {
      if (only_if != nullptr ? !(kernel.*only_if) : kernel.two_four_only) continue;
      for (DType x : kDTypes) {
        if (Multiplies(subject.dtype, x))
          subjects.push_back({subject.backend, kernel.name, subject.dtype, x});
      }
    }
  }
  return subjects;
}

void Conformance::SetUp() {
  const absl::StatusOr<Backend*> backend = Shared(GetParam().backend);
  if (!backend.ok()) GTEST_SKIP() << backend.status().message();
  backend_ = *backend;
  lane_ = Must(backend_->NewLane());
}

void Conformance::TearDown() {
  if (lane_ == nullptr) return;
  EXPECT_OK(lane_->Wait());
  EXPECT_EQ(backend_->budgets().workspace.used(), 0);
  EXPECT_EQ(backend_->budgets().resident.used(), 0);
}

WorkspaceMatrix Conformance::Poisoned(DType type, const Layout& layout) {
  WorkspaceMatrix matrix = lane_->Allocate(type, layout);
  const Buffer poison = Buffer::Allocate(matrix.memory.size());
  std::memset(poison.data(), 0xff, poison.size());
  lane_->Copy(poison.data(), matrix.memory.data(), poison.size());
  EXPECT_OK(lane_->Wait());
  return matrix;
}

Dense Conformance::Download(View view) {
  const Buffer host = Buffer::Allocate(view.layout.reach() * SizeOf(view.dtype));
  lane_->Copy(view.data, host.data(), host.size());
  EXPECT_OK(lane_->Wait());
  Array array = DenseView(view);
  array.values = {view.dtype, host};
  return Must(Dense::From(std::move(array)));
}

}  // namespace sparsewire
