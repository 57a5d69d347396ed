#include <fmt/format.h>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/explain/trials.hpp"
#include "harness/explain/wording.hpp"
#include "harness/model/explained.hpp"
#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/failure.hpp"

namespace assay {
namespace {

/// `assay reduce` has no limit.
constexpr Duration time_to_reduce{45};

/// The script that made a saved call, with the arguments that `assay exec` gave it.
Words program_behind(const NamedFailure& failure) {
  if (!failure.result.calls) return {};
  Words program{failure.result.file_to_run()};
  const Words& command = failure.run.info.command;
  const auto script =
      std::find_if(std::ranges::find(command, "--"), command.end(), [&](const std::string& word) {
        return fs::path(word).filename() == fs::path(failure.result.file_to_run()).filename();
      });
  if (script != command.end()) program.insert(program.end(), script + 1, command.end());
  return program;
}

void add_script(Answer& answer, Reducer& reducer, FuzzSession& session,
                const std::function<void(std::string)>& on_status) {
  Words& unknown = answer.explanation.unknown;
  try {
    const Repro repro = reducer.reduce(session, on_status, time_to_reduce).repro;
    answer.script = read_file(repro.script);
    answer.script_path = display_path(repro.script);
    if (!repro.script_shows_it)
      unknown.emplace_back("The script does not show the fault under plain torch.compile on this machine.");
  } catch (const Error& error) {
    unknown.push_back(fmt::format("There is no script: {}.", error.what()));
  }
}

void print_answer(const Answer& answer) {
  constexpr size_t margin = 14;
  const Explanation& explanation = answer.explanation;
  auto facts = facts_of(explanation);
  if (!answer.script_path.empty()) facts.emplace_back("Script", answer.script_path);
  if (!answer.report_path.empty()) facts.emplace_back("Bug report", answer.report_path);
  print_line();
  print_line(explanation.summary, Style::bold);
  print_line();
  for (const auto& [label, fact] : facts) {
    print(fmt::format("  {:{}}", label, margin - 2), Style::bold);
    print_line(replace_all(fact, "\n", "\n" + std::string(margin, ' ')));
  }
  if (!explanation.errors.empty()) print_line("\n" + indent(error_table(explanation), "  "));
}

}  // namespace

int explain_command(const Options& given) {
  catch_interrupts();
  const NamedFailure failure(given, "explain");
  const Result& result = failure.result;
  OwnedFolder files(failure.run.folder, OwnedFolder::Holds::run);
  const fs::path stored = fs::path(result.folder) / explanation_name(result);
  const fs::path report = fs::path(stored).replace_extension(".md");
  for (const fs::path& name : {stored, report}) files.check(name);
  std::optional<Reducer> reducer;
  if (!given.quick) reducer.emplace(failure);

  // With --json, the standard output holds nothing else.
  std::FILE* const progress = given.json ? stderr : stdout;
  const auto say = [&](const std::string& text) { print_line(text, Style::dim, progress); };
  print_line(fmt::format("explaining the {} of {}", name_of(failure.finding().kind), title_of(result)),
             Style::bold, progress);
  ForkServer server;
  const Plan plan = failure.plan(server);
  const request::BeginExplaining question{.finding = failure.finding(),
                                          .device = plan.device,
                                          .wrapper = result.configuration.wrapper,
                                          .program = program_behind(failure),
                                          .quick = given.quick};
  Answer answer{result, failure.finding(), run_trials(failure.test, question, plan, server, say),
                failure.run.info};
  Explanation& explanation = answer.explanation;
  if (explanation.source) explanation.source->file = display_path(explanation.source->file);
  if (!explanation.reproduced) {
    explanation.unknown.push_back(
        fmt::format("The test may be flaky, or its code, PyTorch or the environment has changed. It failed "
                    "with PyTorch {} "
                    "under: {}",
                    result.configuration.torch, result.rerun));
  } else if (reducer && !explanation.rounding) {
    FuzzSession session(plan, server, say);
    add_script(answer, *reducer, session, say);
  }

  answer.report_path = display_path(failure.run.folder / report);
  const Json json = json_of(answer);
  files.write(report, bug_report(answer));
  files.write(stored, to_text(json) + "\n");
  write_report({&failure.run, 1}, nullptr, failure.run.folder / "report");
  if (given.json) {
    print_line(to_text(json));
  } else {
    print_answer(answer);
  }
  return explanation.stage || explanation.rounding ? 0 : 1;
}

}  // namespace assay
