#include "harness/reduce/reduction.hpp"

#include <array>

namespace assay {

std::optional<FailingProgram> first_with(const FailureSignature& signature,
                                         std::span<const StoredProgram> programs, const Toolchain& toolchain,
                                         FuzzSession& session) {
  for (const StoredProgram& program : programs) {
    Outcome outcome = session.run(FuzzSession::test_of(program.name), toolchain);
    if (signature.in(outcome.result) != nullptr)
      return FailingProgram{program, std::move(outcome), signature};
  }
  return std::nullopt;
}

bool shrink(FailingProgram& failing, ShrinkStep step, FuzzSession& session, Clock::time_point deadline) {
  // Candidates share a start of the compiler, but those after one that holds are wasted.
  const int fewest = std::max(1, session.plan().jobs / 2);
  int at_once = fewest;
  std::vector<std::string> tried;
  bool shrunk = false;
  while (Clock::now() < deadline) {
    const fs::path move_at_hand = session.folder() / "move";
    fs::remove(move_at_hand);
    const auto candidates =
        session.ask(request::ProposeMoves{failing.program.name, step, failing.finding(), tried, at_once});
    if (!candidates && fs::exists(move_at_hand)) {
      tried.push_back(read_file(move_at_hand));
      continue;
    }
    if (!candidates || candidates->empty()) return shrunk;

    std::vector<Test> tests;
    tests.reserve(candidates->size());
    for (const StoredProgram& candidate : *candidates) tests.push_back(FuzzSession::test_of(candidate.name));
    at_once = std::min(at_once + fewest, 4 * fewest);
    auto outcomes = session.run(tests, std::array{&failing.toolchain()});
    for (size_t at = 0; at < tests.size(); ++at) {
      const StoredProgram& candidate = (*candidates)[at];
      tried.insert(tried.end(), candidate.marks.begin(), candidate.marks.end());
      if (failing.signature.in(outcomes[at][0].result) == nullptr) continue;
      failing.program = candidate;
      failing.outcome = std::move(outcomes[at][0]);
      shrunk = true;
      at_once = fewest;
      break;
    }
  }
  return shrunk;
}

}  // namespace assay
