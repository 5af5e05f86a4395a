#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "client/cpp/types.h"

namespace sparsewire::cli {

// What the server said of many calls. Every mean is over calls, and is zero while there are none.
class ServiceTally {
 public:
  void Add(const CallInfo& call) {
    ++calls_;
    ++calls_by_batch_size_[call.batch_size];
    ++calls_by_kernel_[call.kernel];
    batch_sizes_ += call.batch_size;
    queue_time_ += call.queue_time;
    compute_time_ += call.compute_time;
  }

  int64_t calls() const { return calls_; }
  const std::map<int64_t, int64_t>& calls_by_batch_size() const { return calls_by_batch_size_; }
  const std::map<std::string, int64_t>& calls_by_kernel() const { return calls_by_kernel_; }

  double mean_batch_size() const { return Mean(static_cast<double>(batch_sizes_)); }
  absl::Duration mean_queue_time() const { return Mean(queue_time_); }
  absl::Duration mean_compute_time() const { return Mean(compute_time_); }

 private:
  template <typename T>
  T Mean(T sum) const {
    return calls_ == 0 ? T{} : sum / static_cast<double>(calls_);
  }

  int64_t calls_ = 0;
  std::map<int64_t, int64_t> calls_by_batch_size_;
  std::map<std::string, int64_t> calls_by_kernel_;
  int64_t batch_sizes_ = 0;
  absl::Duration queue_time_;
  absl::Duration compute_time_;
};

}  // namespace sparsewire::cli
