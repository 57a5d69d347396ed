#include "harness/reduce/replay.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

constexpr const char* scratch_mark = "{scratch}";
constexpr const char* built_mark = "built; running";

/// As `shell_join`, with the shell's variable for each mark of the scratch folder.
std::string line_of(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const size_t at = word.find(scratch_mark);
    const auto quote = [](const std::string& part) { return part.empty() ? "" : shell_quote(part); };
    quoted.push_back(at == std::string::npos
                         ? shell_quote(word)
                         : quote(word.substr(0, at)) + "\"$scratch\"" +
                               quote(word.substr(at + std::string_view(scratch_mark).size())));
  }
  return fmt::format("{}\n", fmt::join(quoted, " "));
}

/// The commands that build a program of the source and start it.
std::string build_and_run(const Recipe& recipe, const Driver& driver, const std::string& source) {
  const Toolchain& toolchain = recipe.toolchain();
  const std::string folder = scratch_mark;
  const std::string program = folder + (toolchain.system == "windows" ? "/replay.exe" : "/replay");
  std::string lines;
  for (const fs::path& library : toolchain.runtime) lines += line_of({"ln", "-s", library, folder});
  if (!driver.stand_in.empty()) lines += line_of({"ln", "-s", driver.stand_in, folder});
  auto words = recipe.build(source, "", program, driver.libraries).words;
  std::erase(words, "-shared");
  words.insert(words.begin() + 1, {"-Wl,--as-needed", "-L" + folder, "-Wl,-rpath," + folder});
  words.insert(words.end(), toolchain.driver_flags.begin(), toolchain.driver_flags.end());
  // So that the report is in the exit status.
  if (std::ranges::count(toolchain.platforms, "ubsan") > 0) words.emplace_back("-fno-sanitize-recover=all");
  if (toolchain.system.empty()) search_at_run_time(words, recipe.library_folders());

  std::vector<std::string> start{"env"};
  for (const auto& [name, value] : toolchain.environment) start.push_back(fmt::format("{}={}", name, value));
  start.insert(start.end(), toolchain.launcher.begin(), toolchain.launcher.end());
  start.push_back(program);
  return lines + line_of(words) + line_of({"echo", built_mark}) + line_of(start);
}

bool replay_shows(const Completed& script, Kind kind) {
  if (script.succeeded()) return false;
  if (kind == Kind::compile_error || kind == Kind::link_error) return !script.timed_out;
  if (!contains(script.output, built_mark) || script.timed_out != (kind == Kind::timeout)) return false;
  if (kind == Kind::mismatch) return contains(script.output, "eager gives");
  return kind != Kind::sanitizer || contains(script.output, "Sanitizer") ||
         contains(script.output, "runtime error");
}

}  // namespace

bool write_replay(const FailingProgram& failing, const fs::path& stem, std::span<const std::string> remarks,
                  FuzzSession& session) {
  const fs::path cpp = stem.string() + ".cpp";
  const fs::path script = stem.string() + ".sh";
  const Toolchain& toolchain = failing.toolchain();
  const Kind kind = failing.signature.kind;
  const auto& kernels = failing.outcome.record.kernels;
  const auto refused = std::ranges::find_if(
      kernels, [&](const auto& each) { return each.built && each.built->failure == kind; });
  const auto built = std::ranges::find_if(kernels, [](const auto& each) { return each.built.has_value(); });
  if (built == kernels.end()) return false;
  const EmittedKernel& kernel = refused != kernels.end() ? *refused : *built;
  const Driver* used = kernel.built.value_or(Built()).driver;
  const Driver driver = used != nullptr ? *used : Driver();
  const Recipe recipe(toolchain, kernel.flags.at(toolchain.name), "");

  std::string source = kernel.source;
  std::string commands;
  const std::string name = "./" + cpp.filename().string();
  const std::string output = std::string(scratch_mark) + "/kernel";
  if (refused == kernels.end()) {
    session.run(FuzzSession::replay_of(failing.program), toolchain);
    const fs::path recorded = session.folder() / (failing.program.name + ".cpp");
    if (!fs::exists(recorded)) return false;
    source = read_file(recorded);
    commands = build_and_run(recipe, driver, name);
  } else if (kind == Kind::compile_error) {
    commands = line_of(recipe.compile("", {"-c", name, "-o", output}).words);
  } else {
    commands = line_of(recipe.build(name, "", output, driver.libraries).words);
  }

  std::string head;
  // A backslash at the end would carry the comment into the next line.
  for (const std::string& remark : remarks)
    head += fmt::format("//{}{}\n", remark.empty() ? "" : " ", replace_all(remark, "\\", "/"));
  replace_file(cpp, head + source_for(toolchain.family, source));
  replace_file(
      script,
      fmt::format("#!/bin/sh\n# Exits non-zero while the fault is there.\nset -e\ncd \"$(dirname \"$0\")\"\n"
                  "scratch=$(mktemp -d)\ntrap 'rm -rf \"$scratch\"' EXIT\n{}",
                  commands));
  fs::permissions(script, fs::perms::owner_exec, fs::perm_options::add);
  constexpr Duration time_to_build{180};
  if (replay_shows(run_program({{"/bin/sh", script}}, session.plan().timeout + time_to_build), kind))
    return true;
  fs::remove(cpp);
  fs::remove(script);
  return false;
}

}  // namespace assay
