#include "server/ops/product/batched_product.h"

#include <algorithm>

namespace sparsewire {
namespace {

// The halves of the whole of P are not those of its items.
bool GatesItemByItem(const Stage& stage) {
  return stage.items > 1 && stage.epilogue.has_gate() &&
         stage.epilogue.pairing == Pairing::kConcatenated;
}

void MapStage(Lane& lane, View p, const Stage& stage, MutableView y) {
  const UploadedEpilogue uploaded(lane, stage, p.columns());
  const int64_t parts = GatesItemByItem(stage) ? stage.items : 1;
  const int64_t p_rows = p.rows() / parts;
  const int64_t y_rows = y.rows() / parts;
  for (int64_t part = 0; part < parts && lane.ok(); ++part) {
    // The items share their vectors, so the start of each serves them all.
    Epilogue epilogue = uploaded.epilogue;
    if (epilogue.reads_c()) epilogue.c = epilogue.c.Rows(part * p_rows, p_rows);
    lane.Map(p.Rows(part * p_rows, p_rows), epilogue, y.Rows(part * y_rows, y_rows));
  }
}

bool HaveOneEpilogue(std::span<const Share> shares, size_t stage) {
  const Stage& first = shares[0].stages[stage];
  return !GatesItemByItem(first) && std::ranges::all_of(shares.subspan(1), [&](const Share& share) {
    return AreAlike(first, share.stages[stage]) && !GatesItemByItem(share.stages[stage]);
  });
}

void CopyIn(Lane& lane, View host, MutableView to) {
  if (AreAlikeAndContiguous(host.layout, to.layout)) {
    lane.Copy(host.data, to.data, to.bytes());
  } else {
    lane.Map(lane.Upload(host).view, {}, to);
  }
}

// Applies `stage` to p on its way to the host.
void CopyOut(Lane& lane, View p, const Stage& stage, MutableView host) {
  WorkspaceMatrix finished;
  if (!stage.epilogue.is_identity() || p.dtype != host.dtype ||
      !AreAlikeAndContiguous(p.layout, host.layout)) {
    finished = lane.Allocate(host.dtype, host.layout);
    MapStage(lane, p, stage, finished.view);
    p = finished.view;
  }
  lane.Copy(p.data, host.data, host.bytes());
}

// Calls `visit(share, its)`, where `its(matrix)` gives the share's columns of a matrix.
void ForEachShare(std::span<const Share> shares, auto visit) {
  for (int64_t first = 0; const Share& share : shares) {
    const int64_t count = share.x.columns();
    visit(share, [=](MutableView all) { return all.Columns(first, count); });
    first += count;
  }
}

// Callers mostly bring vectors. In a column-major matrix each of those is one plain copy, so a
// whole batch needs a single kernel to go to or from the row-major form of a product.
class Batch {
 public:
  Batch(Lane& lane, std::span<const Share> shares)
      : lane_(lane), shares_(shares), width_(WidthOf(shares)) {}

  WorkspaceMatrix Pack() const {
    const View any = shares_[0].x;
    WorkspaceMatrix x = NewOperand(any.dtype, any.rows());
    if (shares_.size() == 1) {
      CopyIn(lane_, any, x.view);
    } else {
      const WorkspaceMatrix columns = NewColumns(any.dtype, any.rows());
      ForEach([&](const Share& share, auto its) { CopyIn(lane_, share.x, its(columns)); });
      lane_.Map(columns.view, {}, x.view);
    }
    return x;
  }

  // The result of a stage that is not the last, as the next one's x.
  WorkspaceMatrix Advance(const Plan* plan, View x, size_t index) const {
    const Stage& any = shares_[0].stages[index];
    WorkspaceMatrix y = NewOperand(any.dtype, any.result_rows());
    if (any.rows == 0) return y;
    if (IsShared(index)) {
      lane_.Product(*plan, x, UploadedEpilogue(lane_, any, width_).epilogue, y.view);
    } else {
      const WorkspaceMatrix sums = Sums(*plan, x, any);
      ForEach([&](const Share& share, auto its) {
        MapStage(lane_, its(sums), share.stages[index], its(y));
      });
    }
    return y;
  }

  // Takes the last stage to the callers' memory.
  void Finish(const Plan& plan, View x) const {
    const Stage& any = shares_[0].stages.back();
    const bool alone = shares_.size() == 1;
    const bool shared = IsShared(shares_[0].stages.size() - 1);
    WorkspaceMatrix y;
    if (shared) {
      y = alone ? lane_.Allocate(any.dtype, shares_[0].y.layout)
                : NewColumns(any.dtype, any.result_rows());
      lane_.Product(plan, x, UploadedEpilogue(lane_, any, width_).epilogue, y.view);
    } else if (alone) {
      y = Sums(plan, x, any);
    } else {
      y = NewColumns(any.sums, any.rows);
      lane_.Map(Sums(plan, x, any).view, {}, y.view);
    }
    ForEach([&](const Share& share, auto its) {
      CopyOut(lane_, its(y), shared ? Stage() : share.stages.back(), share.y);
    });
  }

 private:
  // Whether the product can be given one epilogue for the whole batch.
  bool IsShared(size_t index) const {
    return !shares_[0].deterministic && HaveOneEpilogue(shares_, index);
  }

  WorkspaceMatrix Sums(const Plan& plan, View x, const Stage& stage) const {
    WorkspaceMatrix sums = NewOperand(stage.sums, stage.rows);
    lane_.Product(plan, x, {}, sums.view);
    return sums;
  }

  WorkspaceMatrix NewOperand(DType dtype, int64_t rows) const {
    return lane_.Allocate(dtype, OperandLayout(dtype, rows, width_));
  }
  WorkspaceMatrix NewColumns(DType dtype, int64_t rows) const {
    return lane_.Allocate(dtype, Layout::ColumnMajor(rows, width_));
  }

  // The same as ForEachShare, on the lane's matrices and while the lane is well.
  void ForEach(auto visit) const {
    ForEachShare(shares_, [&](const Share& share, auto its) {
      if (lane_.ok()) visit(share, [&](const WorkspaceMatrix& all) { return its(all.view); });
    });
  }

  Lane& lane_;
  const std::span<const Share> shares_;
  const int64_t width_;
};

}  // namespace

std::optional<MergedShares> MergedShares::Of(std::span<const Share> shares,
                                             absl::FunctionRef<Buffer(int64_t)> allocate) {
  // The host copies about this much in the time that it takes to enqueue one copy.
  constexpr int64_t kSmall = 16 * kKiB;
  const auto is_small = [&](const Share& share) {
    return share.x.bytes() + share.y.bytes() <= kSmall;
  };
  if (shares.size() < 2 || !std::ranges::all_of(shares, is_small)) return std::nullopt;
  for (size_t stage = 0; stage < shares[0].stages.size(); ++stage) {
    if (!HaveOneEpilogue(shares, stage)) return std::nullopt;
  }
  const auto side_by_side = [&, width = WidthOf(shares)](View like, Buffer& memory) {
    MutableView all(nullptr, like.dtype, Layout::ColumnMajor(like.rows(), width));
    memory = allocate(all.bytes());
    all.data = memory.data();
    return all;
  };
  MergedShares all;
  all.apart_ = shares;
  const MutableView x = side_by_side(shares[0].x, all.x_);
  all.merged_ = {x, shares[0].stages, side_by_side(shares[0].y, all.y_), shares[0].deterministic};
  ForEachShare(shares, [&](const Share& share, auto its) { CopyElements(share.x, its(x)); });
  return all;
}

void MergedShares::Scatter() const {
  ForEachShare(apart_,
               [&](const Share& share, auto its) { CopyElements(its(merged_.y), share.y); });
}

int64_t WidthOf(std::span<const Share> shares) {
  int64_t width = 0;
  for (const Share& share : shares) width += share.x.columns();
  return width;
}

int64_t WorkspaceBytes(const Share& share) {
  const int64_t width = share.x.columns();
  const auto bytes = [](DType dtype, const Layout& layout) {
    return SaturatingProduct(layout.reach(), SizeOf(dtype));
  };
  const auto packed = [&](DType dtype, int64_t rows) {
    return bytes(dtype, Layout::RowMajor(rows, width));
  };
  const auto operand = [&](DType dtype, int64_t rows) {
    return bytes(dtype, OperandLayout(dtype, rows, width));
  };
  // x is on the lane as it came, in columns, and as an operand.
  const View x = share.x;
  int64_t input = SaturatingSum(bytes(x.dtype, x.layout), packed(x.dtype, x.rows()),
                                operand(x.dtype, x.rows()));
  int64_t most = 0;
  for (const Stage& stage : share.stages) {
    // A stage that is not fused has its sums, those or the results in columns, and its result.
    const int64_t result = operand(stage.dtype, stage.result_rows());
    const int64_t all = SaturatingSum(input, operand(stage.sums, stage.rows),
                                      std::max(packed(stage.sums, stage.rows), result), result,
                                      UploadedEpilogue::Bytes(stage, width));
    most = std::max(most, all);
    input = result;
  }
  return most;
}

void EnqueueBatchedProduct(Lane& lane, std::span<const Plan* const> plans,
                           std::span<const Share> shares) {
  const Batch batch(lane, shares);
  WorkspaceMatrix x = batch.Pack();
  for (size_t i = 0; i + 1 < plans.size(); ++i) x = batch.Advance(plans[i], x.view, i);
  batch.Finish(*plans.back(), x.view);
}

void EnqueueElementwise(Lane& lane, const Share& share) {
  CopyOut(lane, lane.Upload(share.x).view, share.stages.front(), share.y);
}

}  // namespace sparsewire
