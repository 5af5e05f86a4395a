#include "server/ops/panels.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"

namespace sparsewire {
namespace {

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

absl::Status RunInPanels(const Share& share, Share panel,
                         absl::FunctionRef<absl::Status(std::span<const Share>)> run) {
  std::vector<Buffer> memory;
  const auto room_for = [&memory](View view) {
    memory.push_back(Buffer::Allocate(view.layout.size() * SizeOf(view.dtype)));
    return MutableView(memory.back().data(), view.dtype, view.layout);
  };
  const MutableView x = room_for(panel.x);
  panel.x = x;
  panel.y = room_for(panel.y);
  std::vector<MutableView> addends(panel.stages.size());
  std::ranges::transform(panel.stages, addends.begin(),
                         [&](const Stage& stage) { return room_for(stage.epilogue.c); });

  const int64_t width = x.columns();
  for (int64_t done = 0; done < share.x.columns(); done += width) {
    // The last panel overlaps the one before it.
    const int64_t first = std::min(done, share.x.columns() - width);
    CopyElements(share.x.Columns(first, width), x);
    for (size_t i = 0; i < addends.size(); ++i) {
      Epilogue& epilogue = panel.stages[i].epilogue;
      epilogue = share.stages[i].epilogue.Columns(first, width, share.stages[i].working());
      CopyElements(std::exchange(epilogue.c, addends[i]), addends[i]);
    }
    RETURN_IF_ERROR(run({&panel, 1}));
    CopyElements(panel.y, share.y.Columns(first, width));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
