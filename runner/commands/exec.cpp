#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/execute/build_result.hpp"
#include "harness/execute/executor.hpp"
#include "harness/execute/plan.hpp"
#include "harness/model/environment.hpp"
#include "harness/process/fork_server.hpp"
#include "harness/shadow/foreground.hpp"
#include "harness/shadow/inbox.hpp"
#include "harness/store/output.hpp"
#include "harness/table/expectations.hpp"
#include "harness/toolchain/compiler.hpp"
#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/exit_status.hpp"
#include "runner/print/run_summary.hpp"

namespace assay {
namespace {

/// What built the code of a program's test.
Toolchain toolchain_of(const event::Subject& subject) {
  Toolchain toolchain{.name = subject.backend.empty() ? "inductor" : subject.backend};
  if (subject.compiler.empty()) return toolchain;
  if (subject.device != "cpu") {
    const auto parts = split(subject.compiler, '-');
    return {.name = subject.compiler, .family = parts.at(0), .version = parts.at(1)};
  }
  const auto program = find_program(subject.compiler);
  if (!program || !Compiler::at(*program).problem.empty()) return toolchain;
  const Compiler& compiler = Compiler::at(*program);
  return {.name = compiler.family + "-" + compiler.version,
          .compiler = *program,
          .family = compiler.family,
          .version = compiler.version,
          .version_line = compiler.version_line};
}

/// The results of a program that is still running. All of them are written anew as they change.
class LiveResults {
 public:
  explicit LiveResults(const Options& options)
      : expectations_(Expectations::load(table_files(options))), output_(fs::absolute(options.out)) {
    Words words = without_secrets(options.command_line);
    describe_call({.tables = table_files(options), .command = words}, info_);
    if (const std::string launcher = environment_value("ASSAY_COMMAND"); !launcher.empty())
      words[0] = launcher;
    rerun_ = shell_join(words);
  }

  bool empty() const { return results_.empty(); }

  Result judge(const std::string& name, TestRecord record) const {
    const event::Subject subject = record.subject.value_or(event::Subject());
    const Toolchain toolchain = toolchain_of(subject);
    Result result{.case_name = name,
                  .configuration = {.device = subject.device,
                                    .dtype = subject.dtype,
                                    .toolchain = toolchain.name,
                                    .compiler = toolchain.family,
                                    .compiler_version = toolchain.version,
                                    .isa = subject.isa,
                                    .platforms = {"linux"},
                                    .wrapper = subject.wrapper,
                                    .torch = subject.torch,
                                    .backend = subject.backend},
                  .family = name.substr(0, name.find('.')),
                  .file = subject.file,
                  .line = subject.line,
                  .rerun = rerun_};
    skip_if_nothing_compared(record);
    if (!expectations_.skips(result)) build_result(record, result);
    expectations_.judge(result);
    return result;
  }

  void update(const std::set<std::string>& changed, std::map<std::string, TestRecord>& records) {
    for (const std::string& name : changed) {
      const TestRecord& record = records[name];
      if (!record.subject) continue;
      const Toolchain toolchain = toolchain_of(*record.subject);
      describe(*record.subject, toolchain);
      // Not sooner, so that a command that compiles nothing leaves the last run in place.
      if (results_.empty()) output_.begin(info_);
      output_.write_artifacts(record, toolchain, results_[name] = judge(name, record));
      if (!record.saved_call.empty()) fs::remove_all(record.saved_call.parent_path());
    }
    if (results_.empty()) return;
    std::vector<Result> all;
    all.reserve(results_.size());
    for (const auto& [name, result] : results_) all.push_back(result);
    info_.planned = info_.selected = all.size();
    info_.toolchains.clear();
    for (const auto& [name, toolchain] : toolchains_) {
      const auto uses_it = [&](const Result& result) {
        return result.configuration.toolchain == toolchain.name;
      };
      if (std::ranges::any_of(all, uses_it)) info_.toolchains.push_back(toolchain);
    }
    output_.resume(info_, all);
  }

  void end(RunState state, Duration wall) {
    info_.state = state;
    info_.wall_seconds = wall.count();
    output_.write_info(info_);
  }

 private:
  void describe(const event::Subject& subject, const Toolchain& toolchain) {
    info_.torch = subject.torch;
    info_.python = subject.python;
    if (!subject.isa.empty()) info_.isa = subject.isa;
    toolchains_[toolchain.name] = {toolchain.name, toolchain.compiler, toolchain.version_line, subject.isa};
  }

  Expectations expectations_;
  Output output_;
  RunInfo info_{.assay = ASSAY_VERSION};
  std::string rerun_;
  std::map<std::string, Result> results_;
  std::map<std::string, ToolchainInfo> toolchains_;
};

void announce(const Result& result, const Finding& finding) {
  if (!result.skip_reason.empty()) return;
  print_line(
      fmt::format("assay: {}{} in {} at {}:{}: {}", result.expected ? "expected " : "", name_of(finding.kind),
                  result.case_name, display_path(result.file), result.line, finding.message),
      result.expected ? Style::yellow : Style::red, stderr);
}

/// Returns the command's wait status.
int follow(Foreground& command, Inbox& inbox, LiveResults& results) {
  // Large graphs are slow to read and write, and the program needs the cores.
  constexpr Duration least_pause{1};
  constexpr int pause_per_write = 50;
  std::set<std::string> changed;
  for (auto next_write = Clock::now();;) {
    wait_for_input({command.descriptor(), inbox.descriptor()},
                   changed.empty() ? Clock::time_point::max() : next_write);
    const std::optional<int> status = command.status();
    std::vector<Inbox::Heard> failures;
    while (auto heard = inbox.take()) {
      changed.insert(heard->test);
      if (std::holds_alternative<Finding>(heard->event)) failures.push_back(std::move(*heard));
    }
    if (!changed.empty() && (status || !failures.empty() || Clock::now() >= next_write)) {
      const auto start = Clock::now();
      results.update(std::exchange(changed, {}), inbox.records());
      next_write = deadline_after(std::max(least_pause, Duration(pause_per_write * (Clock::now() - start))));
    }
    for (const auto& [test, event] : failures)
      announce(results.judge(test, inbox.records()[test]), std::get<Finding>(event));
    if (status) return *status;
  }
}

/// Blames the calls that were under way, if what ended the command is a fault. Returns their tests.
std::set<std::string> record_crash(int status, Inbox& inbox) {
  // A shell script passes on its child's signal as a status.
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  const bool is_fault = std::set{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL}.contains(signal);
  std::set<std::string> tests;
  for (auto& [name, record] : inbox.records()) {
    if (!is_in_compiled_call(record)) continue;
    tests.insert(name);
    if (is_fault) {
      record.add({.kind = Kind::crash,
                  .message = fmt::format("the program {} in a compiled call", describe_status(signal)),
                  .size = record.size,
                  .signal = signal_in(signal)});
    } else {
      record.unchecked.push_back({"the last call", "its process ended during the call"});
    }
  }
  return tests;
}

void print_calls(const StoredRun& run) {
  print_line();
  for (const Result& result : run.results) {
    print(fmt::format("{:<6}", name_of(result.verdict)), result.expected ? Style::green : Style::red);
    print_line(fmt::format(" {} at {}:{}: {}", result.case_name, display_path(result.file), result.line,
                           result.calls ? fmt::format("{} of {} compared", result.calls->compared,
                                                      count_of(result.calls->made, "call"))
                                        : result.skip_reason));
    for (const Unchecked& item : result.unchecked)
      print_line(fmt::format("       not compared: {}, as {}", item.what, item.why), Style::yellow);
    for (const std::string& advice : result.advice) print_line("       advice: " + advice, Style::dim);
  }
}

}  // namespace

int exec_command(const Options& options) {
  const auto start = Clock::now();
  LiveResults results(options);
  const ProgramPython python = ForkServer().call(request::DescribeProgramPython{home_folder()});
  Inbox inbox(python,
              {.every_call = options.every_call, .device = options.device, .prover = prover_program()});
  Foreground command({.words = options.arguments, .environment = inbox.environment()});
  // The standard output is the command's alone.
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  const int status = follow(command, inbox, results);
  results.update(record_crash(status, inbox), inbox.records());

  const bool interrupted = command.was_interrupted() && status != 0;
  bool as_expected = status == 0;
  if (!results.empty()) {
    results.end(interrupted ? RunState::interrupted : RunState::complete, Clock::now() - start);
    const StoredRun run = load_run(options.out);
    print_calls(run);
    print_summary(run, write_report({&run, 1}, nullptr, run.folder / "report"));
    as_expected = as_expected && std::ranges::all_of(run.results, &Result::expected);
    const auto is_skip = [](const Result& result) { return !result.skip_reason.empty(); };
    if (as_expected && std::ranges::all_of(run.results, is_skip))
      throw Error("no compiled call was compared", "The lines above say why each was left out.");
  } else if (status == 0) {
    throw Error(fmt::format("the command made no compiled call{}",
                            options.device.empty() ? "" : " on " + options.device),
                "The program must call a function that torch.compile returned. Python's flags -E, -I and -S "
                "hide it from assay.");
  }
  if (interrupted) return interrupted_status;
  if (status != 0) print_line("The command " + describe_status(status), Style::red);
  return as_expected ? 0 : 1;
}

}  // namespace assay
