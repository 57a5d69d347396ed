#include "harness/run/plan.hpp"

namespace assay {
namespace {

// Past this, a batch saves little more and results are long in coming.
constexpr size_t most_attempts = 40;
// Each file of a round keeps a worker in memory.
constexpr size_t most_files = 10;

size_t divide_up(size_t total, size_t parts) { return (total + parts - 1) / parts; }

}  // namespace

std::vector<Round> deal_rounds(std::span<const Attempt> attempts, int jobs, bool batch) {
  if (attempts.empty()) return {};
  const size_t count = jobs * divide_up(attempts.size(), jobs * most_attempts);
  const size_t size = batch ? divide_up(attempts.size(), count) : 1;
  std::vector<Round> rounds;
  size_t files = 0;
  const Attempt* previous = nullptr;
  for (const Attempt& attempt : attempts) {
    if (previous != nullptr && previous->test->file != attempt.test->file) ++files;
    if (previous == nullptr || previous->emitter != attempt.emitter || files == most_files ||
        rounds.back().attempts.size() == size) {
      rounds.push_back({.batching = batch ? Batching::together : Batching::alone});
      files = 0;
    }
    rounds.back().attempts.push_back(attempt);
    previous = &attempt;
  }
  return rounds;
}

}  // namespace assay
