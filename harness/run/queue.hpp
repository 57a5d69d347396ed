#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "harness/run/plan.hpp"

namespace assay {

/// Rounds that wait for a thread. A round that is under way may add more.
class RoundQueue {
 public:
  void push_back(Round round);
  void push_front(Round round);

  /// Performs all rounds on `jobs` threads. The first exception interrupts the others, and is thrown.
  void drain(int jobs, const std::function<void(const Round&)>& perform);

 private:
  void work(const std::function<void(const Round&)>& perform);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Round> waiting_;
  int under_way_ = 0;
  std::exception_ptr failure_;
};

}  // namespace assay
