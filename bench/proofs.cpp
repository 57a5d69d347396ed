// bench-proofs [-v] FOLDER...: proves each graphN.py below the folders, with the graphN.facts beside it, and
// counts the outcomes. A run's output folder holds such files. With -v it prints all that is not proved.

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <numeric>

#include "harness/base/files.hpp"
#include "harness/prove/prove.hpp"

namespace assay {
namespace {

struct Counts {
  std::array<int, 3> outcomes{};
  int assuming = 0;
};

std::vector<fs::path> graphs_below(const std::vector<std::string>& folders) {
  std::vector<fs::path> graphs;
  for (const std::string& folder : folders) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".facts") graphs.push_back(entry.path());
    }
  }
  std::ranges::sort(graphs);
  return graphs;
}

void run(std::vector<std::string> arguments) {
  const bool is_verbose = std::erase(arguments, "-v") > 0;
  std::map<std::pair<std::string, Property>, Counts> counts;
  std::vector<double> times;
  for (fs::path path : graphs_below(arguments)) {
    const std::string facts = read_file(path);
    const std::string code = read_file(path.replace_extension(".py"));
    const std::clock_t start = std::clock();
    const std::vector<ProofReport> reports = prove_graph(code, facts);
    times.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    if (is_verbose && times.back() > 0.2) fmt::print("{}: {:.2f} s\n", path.string(), times.back());
    for (const auto& [proof, experiment] : reports) {
      Counts& count = counts[{proof.kernel.starts_with("triton") ? "Triton" : "C++", proof.property}];
      ++count.outcomes.at(static_cast<size_t>(proof.outcome));
      count.assuming += proof.assumptions.empty() ? 0 : 1;
      if (!is_verbose || proof.outcome == ProofOutcome::proved) continue;
      fmt::print("{}:{}: {} {}: {} {}\n", path.string(), proof.line, name_of(proof.property),
                 name_of(proof.outcome), proof.reason, sizes_of(proof));
    }
  }
  fmt::print("{:<8}{:<10}{:>8}{:>12}{:>9}{:>9}{:>9}\n", "", "", "proved", "(assuming)", "refuted", "unknown",
             "decided");
  for (const auto& [key, count] : counts) {
    const auto [proved, unknown, refuted] = count.outcomes;
    fmt::print("{:<8}{:<10}{:>8}{:>12}{:>9}{:>9}{:>8.1f}%\n", key.first, name_of(key.second), proved,
               count.assuming, refuted, unknown, 100.0 * (proved + refuted) / (proved + refuted + unknown));
  }
  if (times.empty()) return;
  std::ranges::sort(times);
  fmt::print("{} graphs in {:.1f} CPU-seconds: the median {:.3f}, the longest {:.2f}\n", times.size(),
             std::accumulate(times.begin(), times.end(), 0.0), times[times.size() / 2], times.back());
}

}  // namespace
}  // namespace assay

int main(int count, char** arguments) try {
  assay::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
