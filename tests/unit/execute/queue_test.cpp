#include "harness/execute/queue.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>

#include "harness/base/parallel.hpp"

namespace assay {
namespace {

Batch round_of(size_t attempts) { return {std::vector<Attempt>(attempts)}; }

TEST(BatchQueue, RefusesAnOfferWhileEveryThreadHasWork) {
  BatchQueue queue;
  queue.push_back(round_of(1));
  std::vector<bool> taken;
  queue.drain(1, [&](const Batch& batch) {
    if (batch.attempts.size() == 1) taken.push_back(queue.offer(round_of(2)));
  });
  EXPECT_THAT(taken, testing::ElementsAre(false));
}

TEST(BatchQueue, GivesAnOfferToAnIdleThread) {
  BatchQueue queue;
  queue.push_back(round_of(1));
  std::latch both_under_way(2);
  std::atomic<size_t> attempts = 0;
  queue.drain(2, [&](const Batch& batch) {
    while (batch.attempts.size() == 1 && !queue.offer(round_of(2))) std::this_thread::yield();
    both_under_way.arrive_and_wait();
    attempts += batch.attempts.size();
  });
  EXPECT_EQ(attempts, 3U);
}

TEST(BatchQueue, SharesChoresWithIdleThreadsAndDoesEachOnce) {
  BatchQueue queue;
  queue.push_back(round_of(1));
  std::latch three_at_once(3);
  std::vector<int> done(7);
  queue.drain(3, [&](const Batch&) {
    queue.share(done.size(), [&](size_t number) {
      if (number < 3) three_at_once.arrive_and_wait();
      ++done[number];
    });
    EXPECT_THAT(done, testing::Each(1));
  });
}

TEST(BatchQueue, ThrowsAChoresExceptionToItsOwnerAndDropsTheRest) {
  BatchQueue queue;
  std::vector<size_t> begun;
  const auto chore = [&](size_t number) {
    begun.push_back(number);
    if (number == 1) throw std::range_error("planted");
  };
  EXPECT_THROW(queue.share(4, chore), std::range_error);
  EXPECT_THAT(begun, testing::ElementsAre(0, 1));
}

TEST(BatchQueue, CancellingEndsItsWaitsAndNoOthers) {
  BatchQueue queue;
  for (int count = 0; count < 3; ++count) queue.push_back({});
  std::latch both_begun(2);
  std::atomic<int> begun = 0;
  const auto wait_forever = [&](const Batch&) {
    ++begun;
    both_begun.arrive_and_wait();
    queue.cancel();
    wait_for_input({}, Clock::time_point::max());
  };
  EXPECT_THROW(queue.drain(2, wait_forever), Interrupted);
  EXPECT_EQ(begun, 2);
  EXPECT_TRUE(run_program({{"true"}}, Duration(600)).succeeded());
}

TEST(ForEachNumber, UsesItsJobsAndThrowsAHelpersException) {
  std::latch two_at_once(2);
  const auto owner = std::this_thread::get_id();
  const auto action = [&](size_t) {
    two_at_once.arrive_and_wait();
    if (std::this_thread::get_id() != owner) throw std::range_error("planted");
  };
  EXPECT_THROW(for_each_number(2, 2, action), std::range_error);
}

}  // namespace
}  // namespace assay
