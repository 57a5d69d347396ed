#include "harness/hunt/reduction.hpp"

#include <array>

namespace assay {
namespace {

Json clue_from(const Finding& finding) {
  if (!finding.mismatch || finding.mismatch->worst.empty()) return Json::object();
  return {{"tensor", finding.mismatch->tensor},
          {"shape", finding.mismatch->shape},
          {"index", finding.mismatch->worst[0].index}};
}

}  // namespace

std::optional<Specimen> first_with(const Symptom& symptom, std::span<const Sketch> sketches,
                                   const Toolchain& toolchain, Workshop& workshop) {
  for (const Sketch& sketch : sketches) {
    Outcome outcome = workshop.run(Workshop::test_of(sketch.name), toolchain);
    if (symptom.in(outcome.result) != nullptr) return Specimen{sketch, std::move(outcome), symptom};
  }
  return std::nullopt;
}

bool shrink(Specimen& specimen, Stage stage, Workshop& workshop) {
  // Candidates share a start of the compiler, but those after one that holds are wasted.
  const int fewest = std::max(1, workshop.plan().jobs / 2);
  int at_once = fewest;
  std::vector<std::string> tried;
  bool shrunk = false;
  for (;;) {
    const fs::path move_at_hand = workshop.folder() / "move";
    fs::remove(move_at_hand);
    const auto candidates =
        workshop.ask_for_sketches("propose", {{"name", specimen.sketch.name},
                                              {"stage", stage == Stage::operators ? "operators" : "inputs"},
                                              {"clue", clue_from(specimen.finding())},
                                              {"tried", tried},
                                              {"count", at_once}});
    if (!candidates && fs::exists(move_at_hand)) {
      tried.push_back(read_file(move_at_hand));
      continue;
    }
    if (!candidates || candidates->empty()) return shrunk;

    std::vector<Test> tests;
    tests.reserve(candidates->size());
    for (const Sketch& candidate : *candidates) tests.push_back(Workshop::test_of(candidate.name));
    at_once = std::min(at_once + fewest, 4 * fewest);
    auto outcomes = workshop.run(tests, std::array{&specimen.toolchain()});
    for (size_t at = 0; at < tests.size(); ++at) {
      const Sketch& candidate = (*candidates)[at];
      tried.insert(tried.end(), candidate.marks.begin(), candidate.marks.end());
      if (specimen.symptom.in(outcomes[at][0].result) == nullptr) continue;
      specimen.sketch = candidate;
      specimen.outcome = std::move(outcomes[at][0]);
      shrunk = true;
      at_once = fewest;
      break;
    }
  }
}

}  // namespace assay
