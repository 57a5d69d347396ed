#include "runner/commands/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/lookup.hpp"
#include "runner/commands/running.hpp"
#include "runner/commands/suites.hpp"

namespace assay {
namespace {

constexpr size_t most_operators_in_a_report = 60;

/// Of the results that the options admit, an unexpected one first, and then one with more than a recompile.
Result choose_failure(const std::string& name, std::vector<Result> results, const Options& options,
                      std::string_view verb) {
  std::vector<Toolchain> toolchains;
  if (!options.toolchains.empty()) toolchains = choose_toolchains(options.toolchains);
  std::erase_if(results, [&](const Result& result) {
    const Configuration& under = result.configuration;
    return (!options.dtypes.empty() && std::ranges::count(options.dtypes, under.dtype) == 0) ||
           (!options.device.empty() && options.device != under.device) ||
           (!toolchains.empty() && std::ranges::count(toolchains, under.toolchain, &Toolchain::name) == 0);
  });
  if (results.empty())
    throw Error(fmt::format("the last run has no result of {} that matches the options", name),
                "Check --dtype, --device and --toolchain, or leave them out.");
  Result chosen = std::ranges::max(results, {}, [](const Result& result) {
    const Finding* finding = gravest_finding(result);
    return std::tuple(finding != nullptr, !result.expected, finding != nullptr && is_fault(*finding),
                      !result.failures.empty(), result.configuration.platforms == Words{"linux"});
  });
  const std::string see = fmt::format("See `assay show {}`.", shell_quote(name));
  if (chosen.failures.empty())
    throw Error(fmt::format("{} did not fail in the last run, so there is nothing to {}", name, verb), see);
  if (gravest_finding(chosen) == nullptr) {
    throw Error(fmt::format("{} failed only with {}, which `assay {}` cannot work on", name,
                            join_kinds(chosen.failures), verb),
                see);
  }
  return chosen;
}

Options options_behind(const Result& result, const Test& test, const RunInfo& info, Options options) {
  const Configuration& under = result.configuration;
  // A compiler that CXX names may have the name of an installed one.
  const auto used = std::ranges::find(info.toolchains, under.toolchain, &ToolchainInfo::name);
  const bool is_default =
      under.device != "cpu" || (used != info.toolchains.end() && used->preset == "default" &&
                                used->compiler == choose_toolchains({}).at(0).compiler);
  options.toolchains = is_default ? Words() : Words{under.toolchain};
  options.wrapper = under.wrapper;
  options.stress = std::ranges::count(under.platforms, "stress") > 0;
  options.static_shapes = std::ranges::count(under.platforms, "static") > 0;
  options.seed = info.seed;
  options.no_prove = !result.failures.contains(Kind::unsafe);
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
    throw Error(fmt::format("the run was made with PyTorch {}, and {} does not fail in that way with {}",
                            then.torch, result.case_name, session.info().torch),
                "Set ASSAY_TORCH or ASSAY_PYTHON as for that run.");
  }
  if (programs.empty()) {
    throw Error(
        fmt::format("the failing call of {} cannot be written as a script", result.case_name),
        "If the test has changed, run it again. If it makes its own checks, move the call into a @case.");
  }
  throw Error(fmt::format("the {} of {} does not show in a copy of its failing call", name_of(finding.kind),
                          result.case_name),
              "The failure may be flaky, come from rounding, or depend on the rest of the test or on its "
              "wrapper. To try it again: " +
                  result.rerun);
}

}  // namespace

NamedFailure::NamedFailure(const Options& given, std::string_view verb)
    : run(open_run(given.out)),
      results(results_named(given.arguments.at(0), run)),
      result(choose_failure(given.arguments.at(0), results, given, verb)),
      test(test_behind(result, run)),
      options(options_behind(result, test, run.info, given)) {
  if (!fs::exists(test.file)) {
    throw Error(fmt::format("{}, which defined {}, is gone", display_path(test.file), result.case_name),
                "Run the test again from where it is now.");
  }
}

Plan NamedFailure::plan(ForkServer& server) const {
  Plan plan = draft_plan(options, result.configuration.device);
  choose_device(options, server, plan);
  // A program may have named a compiler of its own, which has the name of an installed one.
  const auto used = std::ranges::find(run.info.toolchains, plan.toolchains[0].name, &ToolchainInfo::name);
  if (plan.device == "cpu" && used != run.info.toolchains.end() && fs::exists(used->compiler))
    plan.toolchains[0].compiler = used->compiler;
  preload_suites(options, server, plan.device);
  return plan;
}

Reducer::Reducer(const NamedFailure& failure)
    : failure_(failure),
      scripts_(fs::absolute(failure.run.folder) / "repro", OwnedFolder::Holds::scripts),
      stem_(file_name_for(failure.test.case_name)) {
  for (const char* extension : {".py", ".cpp", ".sh"}) scripts_.check(stem_ + extension);
}

Reducer::Reduced Reducer::reduce(FuzzSession& session, const std::function<void(std::string)>& on_status,
                                 std::optional<Duration> limit) {
  const Clock::time_point deadline = limit ? deadline_after(*limit) : Clock::time_point::max();
  const Result& result = failure_.result;
  const CaptureCall call{failure_.finding().size, result.configuration.wrapper == Wrapper::cpp};
  // The failing call may be one that only --stress makes. In a program it is an ordinary one.
  const StoredPrograms programs =
      session.capture(failure_.test, session.plan().toolchains[0], call, failure_.options.stress);
  const auto refuse_if_large = [&](const StoredProgram& program, size_t most) {
    if (!limit || program.operators.size() <= most) return;
    throw Error(fmt::format("the program has {} operators, too many to shrink quickly; run `assay reduce {}`",
                            program.operators.size(), shell_quote(result.case_name)));
  };
  if (!programs.empty()) refuse_if_large(programs[0], 3 * most_operators_in_a_report);
  FailingProgram failing = find_start(result, programs, failure_.run.info, session);

  on_status("reducing it from " + count_of(failing.program.operators.size(), "operator"));
  // Smaller inputs can free an operator, and the other way round.
  const auto step = [&](ShrinkStep what) { return shrink({&failing, 1}, what, session, {deadline}); };
  step(ShrinkStep::operators);
  do {
    on_status(count_of(failing.program.operators.size(), "operator") + " left; shrinking the inputs");
  } while (step(ShrinkStep::inputs) && step(ShrinkStep::operators));
  refuse_if_large(failing.program, most_operators_in_a_report);

  on_status("trying the script in a fresh process");
  const bool others_pass = std::ranges::any_of(failure_.results, [&](const Result& other) {
    return other.configuration.dtype == result.configuration.dtype &&
           other.configuration.device == result.configuration.device && other.reached == "ran" &&
           failing.signature.in(other) == nullptr;
  });
  Repro repro = write_repro(failing, session.folder() / "repro" / stem_, others_pass, session);
  for (fs::path* file : {&repro.script, &repro.cpp, &repro.command}) {
    if (file->empty()) continue;
    scripts_.write(file->filename(), read_file(*file));
    *file = scripts_.path() / file->filename();
  }
  return {std::move(failing), std::move(repro)};
}

}  // namespace assay
