#include "harness/reduce/reduction.hpp"

#include <algorithm>
#include <array>

#include "harness/base/parallel.hpp"

namespace assay {
namespace {

/// The moves of one program.
class Shrinker {
 public:
  explicit Shrinker(FailingProgram& failing) : failing_(&failing) {}

  const FailingProgram& failing() const { return *failing_; }
  const StoredPrograms& candidates() const { return candidates_; }
  size_t tries() const { return tries_; }

  /// Candidates share a start of the compiler, but those after one that holds are wasted. So there are
  /// `fewest` at first, and more after each miss.
  void propose(ShrinkStep step, int fewest, FuzzSession& session) {
    constexpr int most_misses = 3;
    const int count = fewest * (1 + std::min(misses_, most_misses));
    const fs::path move_at_hand = session.folder() / (failing_->program.name + ".move");
    for (;;) {
      fs::remove(move_at_hand);
      const auto candidates = session.ask(
          request::ProposeMoves{failing_->program.name, step, failing_->finding(), tried_, count});
      candidates_ = candidates.value_or(StoredPrograms());
      if (candidates || !fs::exists(move_at_hand)) return;
      tried_.push_back(read_file(move_at_hand));
    }
  }

  /// Takes the first candidate that still fails, and returns whether there is one.
  bool choose(std::span<Outcome> outcomes) {
    for (size_t at = 0; at < candidates_.size(); ++at) {
      ++tries_;
      tried_.insert(tried_.end(), candidates_[at].marks.begin(), candidates_[at].marks.end());
      if (failing_->signature.in(outcomes[at].result) == nullptr) continue;
      failing_->program = candidates_[at];
      failing_->outcome = std::move(outcomes[at]);
      misses_ = 0;
      return true;
    }
    ++misses_;
    return false;
  }

 private:
  FailingProgram* failing_;
  StoredPrograms candidates_;
  Words tried_;
  size_t tries_ = 0;
  int misses_ = 0;
};

}  // namespace

std::vector<Outcome> run_each(std::span<const std::pair<Test, const Toolchain*>> tries,
                              FuzzSession& session) {
  std::map<const Toolchain*, std::vector<size_t>> positions;
  for (size_t at = 0; at < tries.size(); ++at) positions[tries[at].second].push_back(at);
  std::vector<Outcome> outcomes(tries.size());
  for (const auto& [toolchain, places] : positions) {
    std::vector<Test> tests;
    tests.reserve(places.size());
    for (const size_t place : places) tests.push_back(tries[place].first);
    auto rows = session.run(tests, std::array{toolchain});
    for (size_t at = 0; at < places.size(); ++at) outcomes[places[at]] = std::move(rows[at][0]);
  }
  return outcomes;
}

std::optional<FailingProgram> first_with(const FailureSignature& signature,
                                         std::span<const StoredProgram> programs, const Toolchain& toolchain,
                                         FuzzSession& session) {
  for (const StoredProgram& program : programs) {
    Outcome outcome = session.run(FuzzSession::test_of(program), toolchain);
    if (signature.in(outcome.result) != nullptr)
      return FailingProgram{program, std::move(outcome), signature};
  }
  return std::nullopt;
}

bool shrink(std::span<FailingProgram> programs, ShrinkStep step, FuzzSession& session,
            const ShrinkLimits& limits) {
  const int jobs = session.plan().jobs;
  std::vector<Shrinker> active(programs.begin(), programs.end());
  bool shrunk = false;
  session.begin();
  while (!active.empty() && Clock::now() < limits.deadline) {
    const int fewest = std::max(1, jobs / 2 / static_cast<int>(active.size()));
    for_each_number(active.size(), jobs, [&](size_t at) { active[at].propose(step, fewest, session); });
    std::vector<std::pair<Test, const Toolchain*>> tries;
    for (const Shrinker& each : active) {
      for (const StoredProgram& candidate : each.candidates())
        tries.emplace_back(FuzzSession::test_of(candidate, each.failing().depth),
                           &each.failing().toolchain());
    }
    std::vector<Outcome> outcomes = run_each(tries, session);
    std::span<Outcome> rest = outcomes;
    for (Shrinker& each : active) {
      shrunk = each.choose(rest) || shrunk;
      rest = rest.subspan(each.candidates().size());
    }
    std::erase_if(active, [&](const Shrinker& each) {
      return each.candidates().empty() || each.tries() >= limits.tries;
    });
  }
  return shrunk;
}

void lower_depths(std::span<FailingProgram> programs, FuzzSession& session) {
  std::vector<FailingProgram*> left;
  for (FailingProgram& failing : programs) {
    const Kind kind = failing.signature.kind;
    if (kind != Kind::unsafe) failing.depth = std::min(failing.depth, Depth::kernels);
    // The operators of a graph that runs in eager lay out their results in their own way.
    if ((kind == Kind::mismatch || kind == Kind::crash) && failing.signature.aspect != Aspect::strides)
      left.push_back(&failing);
  }
  for (const Depth depth : {Depth::graph, Depth::dynamo}) {
    std::vector<FailingProgram*> deeper;
    std::vector<std::pair<Test, const Toolchain*>> tries;
    for (FailingProgram* failing : left) {
      if (failing->depth <= depth) continue;
      deeper.push_back(failing);
      tries.emplace_back(FuzzSession::test_of(failing->program, depth), &failing->toolchain());
    }
    std::vector<Outcome> outcomes = run_each(tries, session);
    for (size_t at = 0; at < deeper.size(); ++at) {
      if (deeper[at]->signature.in(outcomes[at].result) == nullptr) continue;
      deeper[at]->depth = depth;
      deeper[at]->outcome = std::move(outcomes[at]);
    }
    std::erase_if(left, [&](const FailingProgram* failing) { return failing->depth > depth; });
  }
}

}  // namespace assay
