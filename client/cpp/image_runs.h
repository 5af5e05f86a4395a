// A convolution as a series of calls, each on some of its images. This sends nothing itself.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "client/cpp/requests.h"
#include "client/cpp/slices.h"
#include "core/canonical.h"

namespace sparsewire {

// Whether a dense array is one matrix of N H W rows, or a batch of N items of H W rows.
bool HoldsImages(const Array& dense, const std::array<int64_t, 4>& extents);

// Cuts the operands, and gathers the answers.
class ImageRuns {
 public:
  // Whether each image of the result depends on one of the input, and all that a run needs a part
  // of is an array.
  static bool CanCut(const ConvTerms& terms);

  // The terms pass CanCut, and have an image. Refuses an operand that does not fit `shape`, as each
  // of its parts might.
  static absl::StatusOr<ImageRuns> Of(const ConvTerms& terms, const ConvShape& shape);

  // How many images leave a request and its reply within `budget` bytes each, but at least one.
  int64_t HowManyFit(const ConvTerms& terms, int64_t budget) const;

  ConvTerms Cut(const ConvTerms& terms, Run images) const;

  // Moves an answer to its place. A failure comes back saying which images it is about.
  absl::Status Take(Run images, const absl::StatusOr<ConvResult>& answer);

  // Row-major, once every image has been taken.
  Result result() const;

 private:
  ImageRuns(int64_t images, Outline outline, Buffer memory)
      : images_(images), outline_(std::move(outline)), memory_(std::move(memory)) {}

  int64_t pixels_per_image() const { return outline_.items() * outline_.rows() / images_; }
  Array ImagesOf(const Source& all, Run images) const;
  absl::Status Accept(Run images, const ConvResult& answer);

  int64_t images_;
  Outline outline_;  // Of the result.
  Buffer memory_;
  std::optional<CallInfo> info_;
};

}  // namespace sparsewire
