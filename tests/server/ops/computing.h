// Starts the operations that queue a job. With the one lane held, calls are sure to share a
// batch, which no test from outside can arrange.
#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "server/ops/conv2d/conv2d.h"
#include "server/ops/iteration/pagerank.h"
#include "server/ops/iteration/solve.h"
#include "server/ops/product/chain.h"
#include "server/ops/product/elementwise.h"
#include "server/ops/product/multiply.h"
#include "server/ops/put.h"
#include "server/ops/top_k/top_k.h"
#include "tests/server/ops/rig.h"
#include "tests/support/matrices.h"

namespace sparsewire {

using Pending = std::future<absl::StatusOr<OpResult>>;

class Computing : public OnEachBackend {
 protected:
  void Store(const auto& matrix, const char* name = "a") {
    ASSERT_OK(Put(rig_->context, {name}, matrix.array()));
  }

  static Dense DenseIn(const auto& variant) { return Must(Dense::From(std::get<Array>(variant))); }

  template <typename Request = MultiplyInputs>
  Pending Start(Request request, Delivery delivery = {},
                std::shared_ptr<const Caller> caller = nullptr) {
    if (caller == nullptr) caller = std::make_shared<PatientCaller>(rig_->admission);
    std::promise<absl::StatusOr<OpResult>> promise;
    Pending pending = promise.get_future();
    const auto start = std::get<void (*)(const Context&, Request, AdmittedCall)>(
        std::tuple(&Multiply, &Chain, &Elementwise, &Conv2d, &Solve, &PageRank, &TopK));
    start(rig_->context, std::move(request),
          {std::move(delivery), std::move(caller),
           [promise = std::move(promise)](absl::StatusOr<OpResult> result) mutable {
             promise.set_value(std::move(result));
           }});
    return pending;
  }

  template <typename Request = MultiplyInputs>
  std::vector<absl::StatusOr<OpResult>> Together(const std::vector<Request>& requests) {
    std::vector<Pending> pending;
    {
      const HeldLane held(rig_->scheduler);
      for (const Request& request : requests) pending.push_back(Start(request));
    }
    std::vector<absl::StatusOr<OpResult>> results(pending.size());
    std::ranges::transform(pending, results.begin(), &Pending::get);
    return results;
  }

  // For operations that are checked on a worker before they are queued.
  template <typename Request>
  std::vector<OpResult> InOrderTogether(const std::vector<Request>& requests) {
    std::vector<Pending> pending;
    {
      const HeldLane held(rig_->scheduler);
      for (const Request& request : requests) {
        const int64_t before = rig_->scheduler.queued_jobs();
        pending.push_back(Start(request));
        while (rig_->scheduler.queued_jobs() == before) std::this_thread::yield();
      }
    }
    std::vector<OpResult> results(pending.size());
    std::ranges::transform(pending, results.begin(),
                           [](Pending& each) { return Must(each.get()); });
    return results;
  }

  // Without the tuning that a Put starts, whose jobs would be in the queue too.
  void StoreUntuned(const CanonicalCsr& matrix) {
    ASSERT_OK(rig_->catalog.Put("a", Canonical(matrix), {}));
  }

  static Dense DenseResult(const absl::StatusOr<OpResult>& result) {
    return DenseIn(Must(result).value);
  }

  static Rows Answer(const absl::StatusOr<OpResult>& result) {
    return ToRows(DenseResult(result).view());
  }
};

}  // namespace sparsewire
