#include "harness/protocol/requests.hpp"

namespace assay {

const Words& spellings(Stage) {
  static const Words names{"load", "inputs", "eager", "codegen", "dry-run", "compile", "run", "compare"};
  return names;
}

const Words& spellings(Fitness) {
  static const Words names{"ready", "full", "spoiled"};
  return names;
}

const Words& spellings(Depth) {
  static const Words names{"dynamo", "graph", "code", "kernels", "all"};
  return names;
}

const Words& spellings(Family) {
  static const Words names{"operators", "aliasing", "indexing", "python",
                           "sequences", "patterns", "training", "mutants"};
  return names;
}

const Words& spellings(ShrinkStep) {
  static const Words names{"operators", "inputs"};
  return names;
}

const Words& spellings(Runner) {
  static const Words names{"worker", "script", "pytest"};
  return names;
}

Event read_event(const Json& envelope) { return open_envelope<Event>(envelope); }

}  // namespace assay
