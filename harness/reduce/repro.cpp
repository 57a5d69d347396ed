#include "harness/reduce/repro.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/text.hpp"
#include "harness/model/message.hpp"
#include "harness/reduce/replay.hpp"
#include "harness/toolchain/discovery.hpp"

namespace assay {
namespace {

std::vector<std::string> remarks_on(const FailingProgram& failing, const RunInfo& info) {
  const Finding& finding = failing.finding();
  const Configuration& under = failing.outcome.result.configuration;
  std::vector<std::string> remarks{
      printable(fmt::format("{}: {}", name_of(finding.kind), without_location(finding.message))), ""};
  if (finding.mismatch && !finding.mismatch->worst.empty()) {
    const Difference& worst = finding.mismatch->worst[0];
    const std::string place =
        fmt::format("{} at [{}]", finding.mismatch->tensor, fmt::join(worst.index, ", "));
    remarks.push_back(fmt::format("Expected: {} in {}, as in eager", worst.expected, place));
    remarks.push_back(fmt::format("Actual:   {}", worst.actual));
  } else {
    remarks.emplace_back("Expected: what eager does");
    remarks.push_back(fmt::format("Actual:   the {} above", name_of(finding.kind)));
  }
  remarks.push_back(fmt::format("Versions: PyTorch {}, Python {}, {}; {} on {}", info.torch, info.python,
                                failing.toolchain().version_line,
                                under.isa.empty() ? under.device : under.isa,
                                fmt::join(under.platforms, ", ")));
  return remarks;
}

std::string text_from(FuzzSession& session, const auto& request) {
  const auto text = session.ask(request);
  if (!text) throw Error("Python died as it wrote out a program", "Check that memory has not run out.");
  return *text;
}

/// The script says "eager ran" once only compiled code is left to fail.
bool script_shows(const ScriptEnd& script, const FailingProgram& failing) {
  using enum ScriptEnd::How;
  if (script.how == passed) return false;
  const Kind kind = failing.signature.kind;
  if (kind == Kind::timeout || script.how == timed_out)
    return kind == Kind::timeout && script.how == timed_out;
  // A kernel that writes past a buffer may show either way.
  if (script.how == killed && (kind == Kind::mismatch || kind == Kind::sanitizer)) return true;
  if (!contains(script.output, "eager ran")) return false;
  if (kind == Kind::mismatch || kind == Kind::sanitizer || kind == Kind::unsafe)
    return contains(script.output, "AssertionError");
  if (kind == Kind::compile_error)
    return contains(script.output, "CppCompileError") || contains(script.output, "CompilationError");
  if (kind == Kind::recompiles) return contains(script.output, "RecompileError");
  return !contains(script.output, "CppCompileError") || kind == Kind::link_error;
}

}  // namespace

Repro write_repro(const FailingProgram& failing, const fs::path& stem, bool others_pass, FuzzSession& session,
                  ScriptIn in) {
  const Toolchain& toolchain = failing.toolchain();
  static const Toolchain usual = choose_toolchains({}).at(0);
  const bool on_cpu = session.plan().device == "cpu";
  const fs::path compiler = on_cpu && toolchain.is_plain() ? toolchain.compiler : usual.compiler;
  std::vector<std::string> remarks = remarks_on(failing, session.info());
  const auto write_script = [&](const fs::path& path) {
    request::WriteScript write{failing.program.name, failing.finding(), remarks};
    write.device = session.plan().device;
    if (compiler != usual.compiler) write.compiler = compiler.filename();
    if (on_cpu && toolchain.system.empty()) write.isa = toolchain.target();
    // The program may be right at its own sizes, so its kernel is then run at those of the refutation.
    const bool is_unsafe = failing.signature.kind == Kind::unsafe;
    replace_file(
        path, text_from(session, write) + (is_unsafe ? "\n\n" + failing.outcome.record.unsafe_script : ""));
  };

  Repro repro{.script = stem.string() + ".py"};
  // Not where it will lie, since a neighbour named like a module would hide that module.
  const fs::path trial = session.folder() / ("script_of_" + failing.program.name + ".py");
  write_script(trial);
  const bool forks = in == ScriptIn::fork && on_cpu && compiler == usual.compiler;
  const ScriptEnd script =
      forks ? session.run_script_in_fork(trial, failing.program) : session.run_script(trial, compiler);
  repro.script_shows_it = script_shows(script, failing);
  repro.script_output = script.output;

  const Kind kind = failing.signature.kind;
  if (on_cpu &&
      (others_pass || !toolchain.is_plain() || kind == Kind::compile_error || kind == Kind::link_error)) {
    if (write_replay(failing, stem, remarks, session)) {
      repro.cpp = stem.string() + ".cpp";
      repro.command = stem.string() + ".sh";
    }
  }
  if (repro.script_shows_it) {
    replace_file(repro.script, read_file(trial));
  } else {
    remarks.emplace_back("");
    remarks.push_back(
        fmt::format("The fault was seen with {}. This script did not show it under plain torch.compile "
                    "with {}.",
                    toolchain.name, compiler.filename().string()));
    if (!repro.cpp.empty()) remarks.push_back(repro.command.filename().string() + " shows it.");
    write_script(repro.script);
  }
  return repro;
}

std::string case_file_of(const FailingProgram& failing, const std::string& name, FuzzSession& session) {
  return text_from(session,
                   request::WriteCase{failing.program.name, name, remarks_on(failing, session.info())});
}

}  // namespace assay
