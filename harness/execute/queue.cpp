#include "harness/execute/queue.hpp"

#include <thread>

namespace assay {
namespace {

std::exception_ptr call_unlocked(std::unique_lock<std::mutex>& lock, const std::function<void()>& action) {
  std::exception_ptr failure;
  lock.unlock();
  try {
    action();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  return failure;
}

}  // namespace

void BatchQueue::push_back(Batch batch) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(batch));
  changed_.notify_all();
}

void BatchQueue::push_front(Batch batch) {
  const std::lock_guard lock(mutex_);
  waiting_.push_front(std::move(batch));
  changed_.notify_all();
}

bool BatchQueue::offer(Batch batch) {
  const std::lock_guard lock(mutex_);
  if (idle_ <= waiting_.size()) return false;
  waiting_.push_back(std::move(batch));
  changed_.notify_all();
  return true;
}

size_t BatchQueue::attempts_waiting() {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  for (const Batch& batch : waiting_) count += batch.attempts.size();
  return count;
}

void BatchQueue::share(size_t count, const std::function<void(size_t)>& chore) {
  if (count == 0) return;
  Chores chores{count, &chore};
  std::unique_lock lock(mutex_);
  shared_.push_back(&chores);
  changed_.notify_all();
  while (chores.begun < count) do_next(chores, lock);
  changed_.wait(lock, [&] { return chores.ended == count; });
  if (chores.failure) std::rethrow_exception(chores.failure);
}

void BatchQueue::drain(int jobs, const std::function<void(const Batch&)>& perform) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs);
    for (int job = 0; job < jobs; ++job) threads.emplace_back([&] { work(perform); });
  }
  if (failure_) std::rethrow_exception(failure_);
}

void BatchQueue::work(const std::function<void(const Batch&)>& perform) {
  const Cancellation::Scope scope(&cancellation_);
  std::unique_lock lock(mutex_);
  for (;;) {
    ++idle_;
    changed_.wait(lock, [&] { return failure_ || !waiting_.empty() || !shared_.empty() || under_way_ == 0; });
    --idle_;
    if (failure_ || (waiting_.empty() && shared_.empty())) return;
    waiting_.empty() ? do_next(*shared_.front(), lock) : perform_next(perform, lock);
  }
}

void BatchQueue::perform_next(const std::function<void(const Batch&)>& perform,
                              std::unique_lock<std::mutex>& lock) {
  const Batch batch = std::move(waiting_.front());
  waiting_.pop_front();
  ++under_way_;
  const std::exception_ptr failure = call_unlocked(lock, [&] {
    throw_if_interrupted();
    perform(batch);
  });
  --under_way_;
  if (failure && !failure_) {
    failure_ = failure;
    cancel();
  }
  changed_.notify_all();
}

void BatchQueue::do_next(Chores& chores, std::unique_lock<std::mutex>& lock) {
  const size_t number = chores.begun++;
  if (chores.begun == chores.count) std::erase(shared_, &chores);
  if (!chores.failure) {
    const std::exception_ptr failure = call_unlocked(lock, [&] { (*chores.chore)(number); });
    if (!chores.failure) chores.failure = failure;
  }
  ++chores.ended;
  changed_.notify_all();
}

}  // namespace assay
