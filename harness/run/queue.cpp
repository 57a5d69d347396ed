#include "harness/run/queue.hpp"

#include <thread>

#include "harness/base/interrupt.hpp"

namespace assay {

void RoundQueue::push_back(Round round) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(round));
  changed_.notify_one();
}

void RoundQueue::push_front(Round round) {
  const std::lock_guard lock(mutex_);
  waiting_.push_front(std::move(round));
  changed_.notify_one();
}

void RoundQueue::drain(int jobs, const std::function<void(const Round&)>& perform) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs);
    for (int job = 0; job < jobs; ++job) threads.emplace_back([&] { work(perform); });
  }
  if (failure_) std::rethrow_exception(failure_);
}

void RoundQueue::work(const std::function<void(const Round&)>& perform) {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return failure_ || !waiting_.empty() || under_way_ == 0; });
    if (failure_ || waiting_.empty()) return;
    const Round round = std::move(waiting_.front());
    waiting_.pop_front();
    ++under_way_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      perform(round);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --under_way_;
    if (failure && !failure_) {
      failure_ = failure;
      interrupt();
    }
    changed_.notify_all();
  }
}

}  // namespace assay
