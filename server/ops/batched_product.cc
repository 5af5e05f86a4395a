#include "server/ops/batched_product.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/product_types.h"

namespace sparsewire {
namespace {

void CopyIn(Lane& lane, View host, MutableView to) {
  if (AreAlikeAndContiguous(host.layout, to.layout)) {
    lane.Copy(host.data, to.data, to.layout.size() * SizeOf(to.dtype));
  } else {
    lane.Map(lane.Upload(host).view, {}, to);
  }
}

// An epilogue whose C is in the lane's workspace.
struct UploadedEpilogue {
  UploadedEpilogue(Lane& lane, const Epilogue& host)
      : c(host.reads_c() ? lane.Upload(host.c) : WorkspaceMatrix()),
        epilogue{host.alpha, host.beta, c.view} {}

  WorkspaceMatrix c;
  Epilogue epilogue;
};

void CopyOut(Lane& lane, View from, const Epilogue& epilogue, MutableView host) {
  WorkspaceMatrix finished;
  if (!epilogue.is_identity() || from.dtype != host.dtype ||
      !AreAlikeAndContiguous(from.layout, host.layout)) {
    finished = lane.Allocate(host.dtype, host.layout);
    lane.Map(from, UploadedEpilogue(lane, epilogue).epilogue, finished.view);
    from = finished.view;
  }
  lane.Copy(from.data, host.data, host.layout.size() * SizeOf(host.dtype));
}

// Callers mostly bring vectors. In a column-major matrix each of those is one plain copy, so a
// whole batch needs a single kernel to go to or from the row-major form of a product.

void Pack(Lane& lane, std::span<const Share> shares, MutableView x) {
  if (shares.size() == 1) return CopyIn(lane, shares[0].x, x);
  const WorkspaceMatrix columns =
      lane.Allocate(x.dtype, Layout::ColumnMajor(x.rows(), x.columns()));
  for (int64_t first = 0; const Share& share : shares) {
    if (!lane.ok()) return;
    CopyIn(lane, share.x, columns.view.Columns(first, share.x.columns()));
    first += share.x.columns();
  }
  lane.Map(columns.view, {}, x);
}

void Scatter(Lane& lane, View y, bool fused, std::span<const Share> shares) {
  const auto rest = [fused](const Share& share) { return fused ? Epilogue() : share.epilogue; };
  if (shares.size() == 1) return CopyOut(lane, y, rest(shares[0]), shares[0].y);
  const WorkspaceMatrix columns =
      lane.Allocate(y.dtype, Layout::ColumnMajor(y.rows(), y.columns()));
  lane.Map(y, {}, columns.view);
  for (int64_t first = 0; const Share& share : shares) {
    if (!lane.ok()) return;
    CopyOut(lane, columns.view.Columns(first, share.y.columns()), rest(share), share.y);
    first += share.y.columns();
  }
}

// A kernel can apply one epilogue, and stores unrounded sums. Alphas are compared by their bits,
// since even the sign of a zero is the caller's own.
bool CanFuse(std::span<const Share> shares) {
  const auto bits = [](const Share& share) {
    return std::bit_cast<std::array<uint64_t, 2>>(share.epilogue.alpha);
  };
  return std::ranges::all_of(shares, [&](const Share& share) {
    return !share.deterministic && share.y.dtype == SumDType(share.x.dtype) &&
           bits(share) == bits(shares[0]) && (shares.size() == 1 || !share.epilogue.reads_c());
  });
}

}  // namespace

int64_t WidthOf(std::span<const Share> shares) {
  int64_t width = 0;
  for (const Share& share : shares) width += share.x.columns();
  return width;
}

int64_t WorkspaceBytes(const Share& share) {
  // An array is on the lane as it came or will go, in columns, and as an operand.
  const auto thrice = [](const Layout& layout, DType outside, DType inside) {
    const int64_t operand = OperandLayout(inside, layout.rows, layout.columns).reach();
    return SaturatingSum(SaturatingProduct(layout.reach(), SizeOf(outside)),
                         SaturatingProduct(SaturatingSum(layout.size(), operand), SizeOf(inside)));
  };
  const View c = share.epilogue.c;
  return SaturatingSum(thrice(share.x.layout, share.x.dtype, share.x.dtype),
                       thrice(share.y.layout, share.y.dtype, SumDType(share.x.dtype)),
                       SaturatingProduct(c.layout.reach(), SizeOf(c.dtype)));
}

void EnqueueBatchedProduct(Lane& lane, const Plan& plan, std::span<const Share> shares) {
  const Share& any = shares.front();
  const DType dtype = any.x.dtype;
  const DType sums = SumDType(dtype);
  const int64_t width = WidthOf(shares);
  const WorkspaceMatrix x = lane.Allocate(dtype, OperandLayout(dtype, any.x.rows(), width));
  const WorkspaceMatrix y = lane.Allocate(sums, OperandLayout(sums, any.y.rows(), width));
  const bool fused = CanFuse(shares);
  Pack(lane, shares, x.view);
  lane.Product(plan, x.view, UploadedEpilogue(lane, fused ? any.epilogue : Epilogue()).epilogue,
               y.view);
  Scatter(lane, y.view, fused, shares);
}

}  // namespace sparsewire
