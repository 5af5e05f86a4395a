#include "server/ops/stage.h"

#include <array>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

namespace sparsewire {
namespace {

// Calls `visit(vector, bytes)` for each vector that `epilogue` has, at this width.
void VisitVectors(auto& epilogue, const Stage& stage, int64_t width, auto visit) {
  for (const auto& [vector, length] : {std::pair(&epilogue.scale_per_row, stage.rows),
                                       {&epilogue.bias_per_row, stage.rows},
                                       {&epilogue.scale_per_column, width},
                                       {&epilogue.bias_per_column, width}}) {
    if (*vector != nullptr) visit(*vector, SaturatingProduct(length, SizeOf(stage.working())));
  }
}

}  // namespace

bool AreAlike(const Stage& a, const Stage& b) {
  const auto is_alike_in_each_column = [](const Epilogue& each) {
    return !each.reads_c() && each.scale_per_column == nullptr && each.bias_per_column == nullptr;
  };
  const auto settings = [](const Stage& each) {
    return std::tuple(std::bit_cast<std::array<uint64_t, 2>>(each.epilogue.alpha), each.dtype,
                      each.epilogue.activation, each.epilogue.gate, each.epilogue.pairing);
  };
  const auto same = [bytes = a.rows * SizeOf(a.working())](const void* p, const void* q) {
    return p == q || (p != nullptr && q != nullptr && std::memcmp(p, q, bytes) == 0);
  };
  return is_alike_in_each_column(a.epilogue) && is_alike_in_each_column(b.epilogue) &&
         settings(a) == settings(b) && same(a.epilogue.scale_per_row, b.epilogue.scale_per_row) &&
         same(a.epilogue.bias_per_row, b.epilogue.bias_per_row);
}

UploadedEpilogue::UploadedEpilogue(Lane& lane, const Stage& stage, int64_t width)
    : epilogue(stage.epilogue) {
  if (epilogue.reads_c()) {
    const WorkspaceMatrix c = lane.Upload(epilogue.c);
    memory.push_back(c.memory);
    epilogue.c = c.view;
  }
  VisitVectors(epilogue, stage, width, [&](const void*& vector, int64_t bytes) {
    memory.push_back(lane.Allocate(bytes));
    lane.Copy(vector, memory.back().data(), bytes);
    vector = memory.back().data();
  });
}

int64_t UploadedEpilogue::Bytes(const Stage& stage, int64_t width) {
  const View c = stage.epilogue.c;
  int64_t all = SaturatingProduct(c.layout.reach(), SizeOf(c.dtype));
  VisitVectors(stage.epilogue, stage, width,
               [&](const void*, int64_t size) { all = SaturatingSum(all, size); });
  return all;
}

}  // namespace sparsewire
