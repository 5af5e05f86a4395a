// Runs a suite once for each back end, or for each of its kernels, in each dtype.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "core/dense.h"
#include "kernels/backend.h"

namespace sparsewire {

struct Subject {
  std::string backend;  // "cpu" or "cuda".
  std::string kernel;   // Empty in a suite about the back end itself.
  DType dtype;
  DType x_dtype = dtype;

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) {
    return out << subject.backend << (subject.kernel.empty() ? "" : "_") << subject.kernel << "_"
               << NameOf(subject.dtype) << (subject.x_dtype == subject.dtype ? "" : "_by_f32");
  }
};

std::vector<Subject> EveryBackend();

// The kernels that have the property `only_if`, or else all but those that are two_four_only.
// Without a GPU, CUDA is listed once for each dtype, so that it can report itself as skipped.
std::vector<Subject> EveryKernel(bool Kernel::*only_if = nullptr);

class Conformance : public ::testing::TestWithParam<Subject> {
 protected:
  void SetUp() override;
  void TearDown() override;

  static DType dtype() { return GetParam().dtype; }
  static DType x_dtype() { return GetParam().x_dtype; }
  Backend& backend() { return *backend_; }
  Lane& lane() { return *lane_; }

  // Workspace whose every byte, padding included, is 0xff: a NaN, or else -1.
  WorkspaceMatrix Poisoned(DType type, const Layout& layout);

  // Waits for the lane, and fails the test if the lane has failed.
  Dense Download(View view);

 private:
  Backend* backend_ = nullptr;
  std::unique_ptr<Lane> lane_;
};

}  // namespace sparsewire
