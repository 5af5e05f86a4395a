#include "server/ops/product/panels.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"

namespace sparsewire {
namespace {

// In entries times columns. An element of a result may take an activation, and so counts as many.
constexpr int64_t kMostWorkOfAStep = int64_t{1} << 36;
constexpr int64_t kWorkOfAResult = 32;

Share PanelOf(const Share& share, int64_t width) {
  const auto packed = [width](View view) {
    return MutableView(nullptr, view.dtype, Layout::RowMajor(view.rows(), width));
  };
  Share panel = {packed(share.x), share.stages, packed(share.y), share.deterministic};
  for (Stage& stage : panel.stages) stage.epilogue.c = packed(stage.epilogue.c);
  return panel;
}

}  // namespace

Panel FirstPanel(const Share& share, int64_t bytes) {
  Panel panel = {share, WorkspaceBytes(share)};
  for (int64_t width = share.x.columns();
       panel.workspace_bytes > bytes || panel.share.x.columns() > kWidestProduct;
       width = DivideUp(width, 2)) {
    const Share narrower = PanelOf(share, width);
    panel = {narrower, WorkspaceBytes(narrower), false};
    if (width <= 1) break;
  }
  return panel;
}

Panel WithinWorkOfAStep(const Share& share, Panel first, int64_t entries) {
  int64_t of_a_column = entries;
  for (const Stage& stage : share.stages) of_a_column += kWorkOfAResult * stage.rows;
  const int64_t width = first.share.x.columns();
  const int64_t work = SaturatingProduct(of_a_column, width);
  if (work <= kMostWorkOfAStep || width == 1) return first;
  return FirstPanel(share, first.workspace_bytes / DivideUp(work, kMostWorkOfAStep));
}

Panels::Panels(Share share, Share first)
    : share_(std::move(share)), panel_(std::move(first)), x_(RoomFor(panel_.x)) {
  panel_.x = x_;
  panel_.y = RoomFor(panel_.y);
  for (const Stage& stage : panel_.stages) addends_.push_back(RoomFor(stage.epilogue.c));
}

MutableView Panels::RoomFor(View view) {
  memory_.push_back(Buffer::Allocate(view.bytes()));
  return {memory_.back().data(), view.dtype, view.layout};
}

absl::Status Panels::RunNext(absl::FunctionRef<absl::Status(std::span<const Share>)> run) {
  const int64_t width = x_.columns();
  // The last panel overlaps the one before it.
  const int64_t first = std::min(columns_done_, share_.x.columns() - width);
  CopyElements(share_.x.Columns(first, width), x_);
  for (size_t i = 0; i < addends_.size(); ++i) {
    Epilogue& epilogue = panel_.stages[i].epilogue;
    epilogue = share_.stages[i].epilogue.Columns(first, width, share_.stages[i].working());
    CopyElements(std::exchange(epilogue.c, addends_[i]), addends_[i]);
  }
  RETURN_IF_ERROR(run({&panel_, 1}));
  CopyElements(panel_.y, share_.y.Columns(first, width));
  columns_done_ += width;
  return absl::OkStatus();
}

}  // namespace sparsewire
