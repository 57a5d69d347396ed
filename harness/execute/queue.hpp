#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "harness/base/interrupt.hpp"
#include "harness/execute/plan.hpp"

namespace assay {

/// Batches that wait for a thread. A batch that is under way may add more, and give work to idle threads.
class BatchQueue {
 public:
  void push_back(Batch batch);
  void push_front(Batch batch);

  /// Takes the batch only if a thread has nothing else to do.
  bool offer(Batch batch);

  size_t attempts_waiting();

  /// Calls `chore` with each number below `count`, on this thread and on any that fall idle meanwhile.
  /// The first exception is thrown, once the chores under way have ended.
  void share(size_t count, const std::function<void(size_t)>& chore);

  /// Performs all batches on `jobs` threads. The first exception cancels the others, and is thrown.
  void drain(int jobs, const std::function<void(const Batch&)>& perform);

  /// Ends the batches that are under way, and has `drain` throw Interrupted unless all are done.
  void cancel() { cancellation_.cancel(); }

 private:
  struct Chores {
    size_t count;
    const std::function<void(size_t)>* chore;
    size_t begun = 0;
    size_t ended = 0;
    std::exception_ptr failure;
  };

  void work(const std::function<void(const Batch&)>& perform);
  void perform_next(const std::function<void(const Batch&)>& perform, std::unique_lock<std::mutex>& lock);
  void do_next(Chores& chores, std::unique_lock<std::mutex>& lock);

  Cancellation cancellation_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> waiting_;
  std::deque<Chores*> shared_;  ///< those of which some are not begun
  int under_way_ = 0;
  size_t idle_ = 0;
  std::exception_ptr failure_;
};

}  // namespace assay
