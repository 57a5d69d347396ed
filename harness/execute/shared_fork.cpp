#include "harness/execute/shared_fork.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/execute/exchange.hpp"

namespace assay {

std::optional<TestRecord> SharedFork::run(const Json& name, const TestRecord& prepared) {
  Entry test{name, prepared};
  if (!fork_) fork_ = worker_.fork();
  Trial trial = run_in(*fork_, test);
  if (trial.passed) {
    passed_.push_back(std::move(test));
    return std::move(trial.record);
  }
  fork_.reset();
  const std::vector<Entry> earlier = std::exchange(passed_, {});
  if (!trial.record || earlier.empty()) return std::move(trial.record);
  return judge_failure(std::move(*trial.record), earlier, test);
}

SharedFork::Trial SharedFork::run_in(Worker& fork, const Entry& test) const {
  TestRecord record = test.prepared;
  if (Exchange(fork, record, "assay.worker:run", test.name, timeout_).advance() ==
      Exchange::State::waiting_for_kernel) {
    return {};
  }
  const bool passed = record.findings == test.prepared.findings && record.skip_reason.empty();
  return {std::move(record), passed};
}

SharedFork::Trial SharedFork::run_after(std::span<const Entry> earlier, const Entry& test) const {
  const auto fork = worker_.fork();
  for (const Entry& other : earlier) {
    if (!run_in(*fork, other).passed) return {};
  }
  return run_in(*fork, test);
}

/// The earlier tests are blamed only if it fails after them every time, and never without them. Any other
/// failure stands, or a test that fails now and then would go unseen.
std::optional<TestRecord> SharedFork::judge_failure(TestRecord failure, std::span<const Entry> earlier,
                                                    const Entry& test) const {
  constexpr int confirmations = 2;
  Trial alone;
  for (int count = 0; count < confirmations; ++count) {
    alone = run_after({}, test);
    if (!alone.passed) return std::move(alone.record);
  }
  for (int count = 0; count < confirmations; ++count) {
    if (run_after(earlier, test).passed) return failure;
  }
  std::vector<std::string> suspects;
  for (const Entry& other : earlier) suspects.push_back(other.name["case"]);
  if (alone.record) {
    alone.record->notes.push_back(fmt::format(
        "it failed only in a process that had run {}; --toolchain clang-asan may show a stray write",
        fmt::join(suspects, ", ")));
  }
  return std::move(alone.record);
}

}  // namespace assay
