#include "runner/print/run_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/base/process.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/model/coverage.hpp"
#include "harness/model/explained.hpp"
#include "harness/store/previous_runs.hpp"
#include "runner/print/failures.hpp"
#include "runner/print/progress.hpp"
#include "runner/print/proofs.hpp"

namespace assay {
namespace {

constexpr size_t most_explained = 25;

/// Wrong values and crashes first; code that is merely static, and good news, last.
int urgency(const Result* result) {
  if (std::ranges::all_of(result->failures, is_about_dynamic_code)) return result->failures.empty() ? 3 : 2;
  return result->failures.contains(Kind::case_error) ? 1 : 0;
}

/// In a checkout, `assay` is not on PATH.
std::string as_typed(const std::string& command) {
  const std::string launcher = environment_value("ASSAY_COMMAND");
  return launcher.empty() ? command : shell_quote(launcher) + command.substr(command.find(' '));
}

void print_unexpected(std::vector<const Result*> results, const fs::path& out) {
  std::ranges::sort(results, {},
                    [](const Result* result) { return std::pair(urgency(result), title_of(*result)); });
  print_line();
  print_line(fmt::format("{} unexpected:", results.size()), Style::red);
  for (const Result* result : std::span(results).first(std::min(results.size(), most_explained))) {
    print_line();
    print(name_of(result->verdict), Style::red);
    print_line(" " + title_of(*result), Style::bold);
    print_line(indent(explain_failures(*result), "  "));
    print_line("  rerun: " + result->rerun, Style::cyan);
    if (const std::string command = explain_command_for(*result, out); !command.empty())
      print_line("  explain: " + as_typed(command), Style::cyan);
  }
  if (results.size() > most_explained) {
    print_line(fmt::format("\n... and {} more, which the report and `assay show NAME` explain.",
                           results.size() - most_explained));
  }
}

/// So that a pass on a toolchain that only compiles is never taken for a comparison with eager.
void print_short_reach(const StoredRun& run) {
  std::map<std::pair<std::string, std::string>, size_t> counts;
  for (const Result& result : run.results) {
    if (result.verdict == Verdict::pass && !result.code.empty() && result.reached != "ran") {
      ++counts[{result.configuration.toolchain, result.reached}];
    }
  }
  for (const auto& [key, count] : counts) {
    print_line(
        fmt::format("{}: {} {} only, and not run", key.first, count_of(count, "passing test"), key.second),
        Style::yellow);
  }
}

std::string describe_unchecked(const StoredRun& run) {
  const auto count =
      std::ranges::count_if(run.results, [](const Result& result) { return !result.unchecked.empty(); });
  return count == 0 ? "" : fmt::format("; {} with unchecked parts", count_of(count, "test"));
}

std::string describe_early_end(const StoredRun& run) {
  const size_t found = run.results.size();
  if (run.info.state == RunState::partial)
    return fmt::format("Incomplete, with {}", count_of(found, "result"));
  return fmt::format("{} after {} of {}", run.info.state == RunState::stopped ? "Stopped" : "Interrupted",
                     found, run.info.planned);
}

}  // namespace

void print_summary(const StoredRun& run, const fs::path& report) {
  std::vector<const Result*> unexpected;
  std::map<Verdict, size_t> counts;
  for (const Result& result : run.results) {
    ++counts[result.verdict];
    if (!result.expected) unexpected.push_back(&result);
  }
  if (!unexpected.empty()) print_unexpected(unexpected, run.folder);

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  const bool complete = run.info.state == RunState::complete;
  const bool nothing_ran = is_all_skipped(run);
  const std::string outcome = !complete            ? describe_early_end(run)
                              : nothing_ran        ? "Nothing ran"
                              : unexpected.empty() ? "All as expected"
                                                   : fmt::format("{} unexpected", unexpected.size());
  print_line();
  print(outcome, !complete || !unexpected.empty() ? Style::red : nothing_ran ? Style::yellow : Style::green);
  print_line(fmt::format("{}{} in {}{}", parts.empty() ? "" : ": ", fmt::join(parts, ", "),
                         format_duration(run.info.wall_seconds), describe_unchecked(run)));
  if (const size_t reused = std::ranges::count(run.results, true, &Result::reused); reused > 0)
    print_line(fmt::format("{} reused, as no change can affect {}", count_of(reused, "result"),
                           reused == 1 ? "it" : "them"));
  print_short_reach(run);
  if (const std::string proofs = tally_proofs(run.results); !proofs.empty()) print_line(proofs, Style::dim);
  if (const auto previous = previous_runs(run.folder); !previous.empty())
    print_line(fmt::format("The run before is kept as @1, in {}", display_path(previous[0])), Style::dim);
  print_line("Report: " + display_path(report), Style::dim);
}

void print_coverage(const fs::path& folder) {
  const Coverage coverage = Coverage::load(folder);
  std::vector<std::string> parts;
  for (const auto& [title, group] : coverage.groups) {
    const Coverage::Tally tally = Coverage::tally(group);
    parts.push_back(fmt::format("{} of {} {}", tally.exercised, tally.reachable, title));
  }
  print_line(fmt::format("Exercised {}; `assay coverage` names the rest.", fmt::join(parts, " and ")));
}

}  // namespace assay
