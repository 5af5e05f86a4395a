// The job of Solve and of PageRank: some columns at a time, in steps of about two milliseconds.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/iteration/iteration.h"
#include "server/ops/computation.h"

namespace sparsewire {

// What is particular to one of the two operations. Its calls come one at a time, from any thread.
class Iterated {
 public:
  virtual ~Iterated() = default;

  // The most that Load adds to an Iteration of this many columns.
  virtual int64_t BytesToLoad(int64_t /*width*/) const { return 0; }

  // Sets up an iteration for the columns from `first` on, and waits for the lane.
  virtual absl::Status Load(Lane& lane, Iteration& iteration, int64_t first) = 0;

  // Takes their results to the host, and waits for the lane.
  virtual absl::Status Unload(Lane& lane, View x, int64_t first) = 0;

  // Once all have been unloaded, on a worker. It may add to `result`.
  virtual absl::StatusOr<Array> Conclude(OpResult& result) = 0;
};

struct PlainIteration {
  Operator a;
  Recurrence recurrence;
  int64_t columns = 0;
  const char* each = "";  // What messages call a column.
  bool store_unconverged = false;
  std::shared_ptr<Iterated> operation;
};

// Admits the iteration, and queues it. Its vectors stay on the back end between steps, so all
// iterations together may hold only a quarter of the workspace: kTooLarge if one column needs more,
// and kOverloaded if others have it.
absl::Status SubmitIteration(Computation& call, PlainIteration plain);

// The matrix of an iteration, which must be square and no batch.
absl::StatusOr<MatrixHandle> OpenSquareMatrix(Computation& call, const Operand& a);

}  // namespace sparsewire
