#include <algorithm>

#include "harness/check/analysis.hpp"
#include "tests/fuzz/require.hpp"

using namespace assay;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view code(data, size);
  const auto lines = 1 + std::ranges::count(code, '\n') + std::ranges::count(code, '\r');
  const std::vector<Analysis> graphs = analyse_graphs(code, "graph0.py");
  for (const Analysis& graph : graphs) {
    for (const Loop& loop : graph.loops)
      require(loop.line >= 1 && loop.line <= lines, "a loop lies within the text");
  }
  const bool has_loop =
      std::ranges::any_of(graphs, [](const Analysis& graph) { return !graph.loops.empty(); });
  require(check_dynamic(graphs) || has_loop, "code without a loop is never dynamic");
  return 0;
}
