#include "server/ops/panels.h"

#include <algorithm>

#include "core/error.h"

namespace sparsewire {
namespace {

Share PanelOf(const Share& share, int64_t width) {
  const auto packed = [width](View view) {
    return MutableView(nullptr, view.dtype, Layout::RowMajor(view.rows(), width));
  };
  return {packed(share.x),
          {share.epilogue.alpha, share.epilogue.beta, packed(share.epilogue.c)},
          packed(share.y),
          share.deterministic};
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

absl::Status MultiplyInPanels(Lane& lane, const Plan& plan, const Share& share, Share panel) {
  const auto room_for = [](View view) {
    return Buffer::Allocate(view.layout.size() * SizeOf(view.dtype));
  };
  const Buffer x = room_for(panel.x);
  const Buffer c = room_for(panel.epilogue.c);
  const Buffer y = room_for(panel.y);
  panel.x.data = x.data();
  panel.epilogue.c.data = c.data();
  panel.y.data = y.data();

  const int64_t width = panel.x.columns();
  for (int64_t done = 0; done < share.x.columns(); done += width) {
    // The last panel overlaps the one before it.
    const int64_t first = std::min(done, share.x.columns() - width);
    CopyElements(share.x.Columns(first, width), {x.data(), panel.x.dtype, panel.x.layout});
    CopyElements(share.epilogue.Columns(first, width, share.y.dtype).c,
                 {c.data(), panel.epilogue.c.dtype, panel.epilogue.c.layout});
    EnqueueBatchedProduct(lane, plan, {&panel, 1});
    RETURN_IF_ERROR(lane.Wait());
    CopyElements(panel.y, share.y.Columns(first, width));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
