#include "harness/execute/plan.hpp"

#include <array>
#include <ctime>

namespace assay {
namespace {

// Past this, a batch saves little more and results are long in coming.
constexpr size_t most_attempts = 64;
// Each file of a batch keeps a worker in memory.
constexpr size_t most_files = 10;

size_t divide_up(size_t total, size_t parts) { return (total + parts - 1) / parts; }

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

void describe_call(const Plan& plan, RunInfo& info) {
  info.seed = plan.seed;
  info.command = plan.command;
  info.tables.assign(plan.tables.begin(), plan.tables.end());
  info.shard = plan.shard;
  info.started = plan.resumed ? plan.resumed->info.started : utc_now();
  info.state = RunState::running;
  info.planned = plan.tests.size() * plan.toolchains.size();
  info.jobs = plan.jobs;
  info.selection = plan.selection;
  info.selected = plan.selected;
  info.sources = plan.sources;
  info.files = plan.files;
}

std::vector<Batch> deal_batches(std::span<const Attempt> attempts, int jobs, bool batched) {
  if (attempts.empty()) return {};
  const size_t count = jobs * divide_up(attempts.size(), jobs * most_attempts);
  const size_t size = batched ? divide_up(attempts.size(), count) : 1;
  std::vector<Batch> batches;
  size_t files = 0;
  const Attempt* previous = nullptr;
  for (const Attempt& attempt : attempts) {
    if (previous != nullptr && previous->test->file != attempt.test->file) ++files;
    if (previous == nullptr || previous->emitter != attempt.emitter || files == most_files ||
        batches.back().attempts.size() == size) {
      batches.push_back({.batching = batched ? Batching::together : Batching::alone});
      files = 0;
    }
    batches.back().attempts.push_back(attempt);
    previous = &attempt;
  }
  return batches;
}

}  // namespace assay
