#include <fmt/format.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/reduce/repro.hpp"
#include "harness/store/owned_folder.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/lookup.hpp"
#include "runner/commands/running.hpp"
#include "runner/commands/suites.hpp"
#include "runner/print/progress.hpp"

namespace assay {
namespace {

/// Of the results that the options admit, an unexpected one first, and then one with more than a recompile.
Result choose_failure(const std::string& name, std::vector<Result> results, const Options& options) {
  std::vector<Toolchain> toolchains;
  if (!options.toolchains.empty()) toolchains = choose_toolchains(options.toolchains);
  std::erase_if(results, [&](const Result& result) {
    const Configuration& under = result.configuration;
    return (!options.dtypes.empty() && std::ranges::count(options.dtypes, under.dtype) == 0) ||
           (!options.device.empty() && options.device != under.device) ||
           (!toolchains.empty() && std::ranges::count(toolchains, under.toolchain, &Toolchain::name) == 0);
  });
  if (results.empty())
    throw Error(fmt::format("the last run has no such result of {}", name), "Loosen the options.");
  Result chosen = std::ranges::max(results, {}, [](const Result& result) {
    const Finding* finding = gravest_finding(result);
    return std::tuple(finding != nullptr, !result.expected, finding != nullptr && is_fault(*finding),
                      !result.failures.empty(), result.configuration.platforms == Words{"linux"});
  });
  const std::string see = fmt::format("See `assay show {}`.", shell_quote(name));
  if (chosen.failures.empty())
    throw Error(fmt::format("{} did not fail in the last run, so there is nothing to reduce", name), see);
  if (gravest_finding(chosen) == nullptr) {
    throw Error(fmt::format("{} failed only with {}, which no smaller program would explain", name,
                            join_kinds(chosen.failures)),
                see);
  }
  if (chosen.configuration.device != "cpu")
    throw Error("assay reduce runs on the CPU only",
                "If the test fails there too, run it with --device cpu first.");
  return chosen;
}

/// The options that made the result, with the user's say on jobs, time and the cache.
Options options_behind(const Result& result, const Test& test, const RunInfo& info, Options options) {
  options.toolchains = Words{result.configuration.toolchain};
  options.seed = info.seed;
  options.config = info.config;
  const Words source = arguments_for_file_of(test);
  if (source.size() == 2) (source[0] == "--suite" ? options.suites : options.models) = Words{source[1]};
  options.samples = info.samples;
  return options;
}

FailingProgram find_start(const Result& result, std::span<const StoredProgram> programs, const RunInfo& then,
                          FuzzSession& session) {
  const Finding& finding = *gravest_finding(result);
  const Toolchain& toolchain = session.plan().toolchains[0];
  if (auto failing = first_with(FailureSignature::of(finding), programs, toolchain, session)) return *failing;
  if (then.torch != session.info().torch) {
    throw Error(fmt::format("the run was made with PyTorch {}, and {} does not fail so with {}", then.torch,
                            result.case_name, session.info().torch),
                "Set ASSAY_TORCH or ASSAY_PYTHON as for that run.");
  }
  if (programs.empty()) {
    throw Error(
        fmt::format("the failing call of {} cannot be written as a script", result.case_name),
        "If the test has changed, run it again. If it makes its own checks, move the call into a @case.");
  }
  throw Error(fmt::format("the {} of {} does not show in a copy of its failing call", name_of(finding.kind),
                          result.case_name),
              "It is flaky, is decided by rounding, or needs the test's own surroundings or wrapper. To try "
              "it again: " +
                  result.rerun);
}

void print_outcome(const FailingProgram& failing, const Repro& repro) {
  print_line();
  print_line(indent(failing.program.source, "    "));
  print_line();
  print_line(fmt::format("{}: {}", name_of(failing.signature.kind), failing.finding().message));
  if (repro.script_shows_it) {
    print_line(display_path(repro.script) + " shows it under plain torch.compile", Style::green);
  } else {
    print_line(display_path(repro.script) + " does not show it under plain torch.compile on this machine",
               repro.is_confirmed() ? Style::plain : Style::red);
  }
  if (!repro.cpp.empty()) {
    print_line(fmt::format("{} shows it with {}: sh {}", display_path(repro.cpp), failing.toolchain().name,
                           shell_quote(display_path(repro.command))),
               Style::green);
  }
  if (!repro.is_confirmed()) print_line(indent(repro.script_output.substr(0, 4000), "    "), Style::dim);
}

}  // namespace

int reduce_command(const Options& given) {
  catch_interrupts();
  const std::string& name = given.arguments.at(0);
  const StoredRun run = open_run(given.out);
  const std::vector<Result> results = results_named(name, run);
  const Result result = choose_failure(name, results, given);
  const Test test = test_behind(result, run);
  if (!fs::exists(test.file))
    throw Error(fmt::format("{}, which defined {}, is gone", result.file_to_run(), name),
                "Run the test again from where it is now.");
  const Options options = options_behind(result, test, run.info, given);
  OwnedFolder scripts(fs::absolute(run.folder) / "repro", OwnedFolder::Holds::scripts);
  const std::string stem = file_name_for(test.case_name);
  for (const char* extension : {".py", ".cpp", ".sh"}) scripts.check(stem + extension);

  ForkServer server;
  Plan plan = draft_plan(options, "cpu");
  choose_device(options, server, plan);
  Progress progress;
  const auto say = [&](const std::string& text) { progress.on_status(text); };
  print_line(fmt::format("reducing the {} of {}", name_of(gravest_finding(result)->kind), title_of(result)),
             Style::bold);
  preload_suites(options, server, "cpu");
  FuzzSession session(plan, server, say);
  // The failing call may be one that only --stress makes. In a program it is an ordinary one.
  const CaptureCall call{gravest_finding(result)->size, result.configuration.wrapper == Wrapper::cpp};
  const bool stress = std::ranges::count(result.configuration.platforms, "stress") > 0;
  const StoredPrograms programs = session.capture(test, plan.toolchains[0], call, stress);
  FailingProgram failing = find_start(result, programs, run.info, session);

  say("it has " + count_of(failing.program.operators.size(), "operator"));
  // Smaller inputs can free an operator, and the other way round.
  shrink(failing, ShrinkStep::operators, session);
  do {
    say(count_of(failing.program.operators.size(), "operator") + " left; shrinking the inputs");
  } while (shrink(failing, ShrinkStep::inputs, session) && shrink(failing, ShrinkStep::operators, session));

  say("trying the script in a fresh process");
  const bool others_pass = std::ranges::any_of(results, [&](const Result& other) {
    return other.configuration.dtype == test.dtype && other.reached == "ran" &&
           failing.signature.in(other) == nullptr;
  });
  Repro repro = write_repro(failing, session.folder() / "repro" / stem, others_pass, session);
  for (fs::path* file : {&repro.script, &repro.cpp, &repro.command}) {
    if (file->empty()) continue;
    scripts.write(file->filename(), read_file(*file));
    *file = scripts.path() / file->filename();
  }
  print_outcome(failing, repro);
  return repro.is_confirmed() ? 0 : 1;
}

}  // namespace assay
