#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/table/draft.hpp"
#include "harness/table/expectations.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/lookup.hpp"
#include "runner/print/failures.hpp"
#include "runner/print/proofs.hpp"

namespace assay {
namespace {

/// The tables as they are now: those that the options name, or else those that judged the run.
std::optional<Expectations> current_tables(const Options& options, const RunInfo& info) {
  if (!options.expectations.empty()) return Expectations::load(table_files(options));
  if (info.tables.empty()) return std::nullopt;
  try {
    return Expectations::load({info.tables.begin(), info.tables.end()});
  } catch (const Error& error) {
    print_warning(error.what());
    return std::nullopt;
  }
}

std::string explain_entries(Result result, const Expectations& tables) {
  const Verdict stored = result.verdict;
  tables.judge(result);
  std::string text;
  if (result.verdict != stored)
    text += fmt::format("by the tables as they are now: {}\n", name_of(result.verdict));
  text += explain_verdict(result);
  const auto entries = tables.entries_judging(result);
  const Point point = point_of(result.configuration);
  const Entry* winner = decide(entries, point);
  if (winner != nullptr && result.entry) {
    const std::string tags = winner->condition.text();
    text += fmt::format("it decides because its name matches{}\n",
                        tags.empty() ? "" : " and its tags hold: " + tags);
  }
  for (const Entry* entry : tables.entries_for(result.case_name)) {
    if (entry == winner) continue;
    const std::string why = std::ranges::count(entries, entry) > 0 ? why_not(*entry, winner, point)
                            : entry->origin == CaseOrigin::bundled ? "it is for the bundled case of that name"
                                                                   : "it is not for the bundled cases";
    const EntryCitation loser = tables.cite(*entry);
    text += fmt::format("not {}:{}, as {}: {}\n", loser.file, loser.line, why, loser.text);
  }
  const std::string line = result.expected || result.failures.empty() ? "" : line_expecting(result);
  return line.empty() ? text : text + fmt::format("to expect it, run `assay update` or add: {}\n", line);
}

void print_part(std::string_view heading, std::string_view text) {
  if (text.empty()) return;
  print_line(fmt::format("  {}", heading), Style::bold);
  print_line(indent(text, "    "));
}

void show(const Result& result, const StoredRun& run, const std::optional<Expectations>& tables) {
  constexpr size_t detail_lines = 60;
  print(title_of(result) + ": ", Style::bold);
  print_line(name_of(result.verdict), result.expected ? Style::green : Style::red);
  if (!result.file.empty()) print_part("Case", fmt::format("{}:{}", display_path(result.file), result.line));
  print_part("Failures", explain_findings(result, detail_lines));
  print_part("Compared at", fmt::format("{}", fmt::join(result.sizes, ", ")));
  std::string unchecked;
  for (const auto& [what, why] : result.unchecked) unchecked += fmt::format("{}: {}\n", what, why);
  print_part("Not compared", trim(unchecked));
  if (result.calls)
    print_part("Calls", fmt::format("{} of {} compared", result.calls->compared, result.calls->made));
  print_part("Advice", fmt::format("{}", fmt::join(result.advice, "\n")));
  print_part("Notes", fmt::format("{}", fmt::join(result.notes, "\n")));
  std::string loops;
  for (const Loop& loop : result.loops) {
    loops += fmt::format("{}:{}  {}  {}: {}\n", loop.file, loop.line, loop.kernel, name_of(loop.bound),
                         loop.expression);
  }
  print_part("Loops", loops);
  print_part("Proofs", explain_proofs(result));
  print_part("Table", tables ? explain_entries(result, *tables) : explain_verdict(result));
  if (!result.folder.empty()) print_part("Files", display_path(run.folder / result.folder));
  const std::string test = test_name(result.case_name, result.configuration.device);
  print_part("Rerun", result.rerun.empty() ? "assay run -k " + shell_quote(test) : result.rerun);
}

}  // namespace

int show_command(const Options& options) {
  const StoredRun run = open_run(options.run.empty() ? options.out : run_named(options.run, options));
  std::vector<Result> results = results_named(options.arguments.at(0), run);
  std::ranges::sort(results, {},
                    [](const Result& result) { return std::pair(result.expected, title_of(result)); });
  const auto tables = current_tables(options, run.info);
  for (const Result& result : results) {
    if (&result != results.data()) print_line();
    show(result, run, tables);
  }
  return 0;
}

}  // namespace assay
