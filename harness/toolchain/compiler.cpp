#include "harness/toolchain/compiler.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/base/places.hpp"
#include "harness/base/process.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

Completed ask(const fs::path& program, std::vector<std::string> words) {
  words.insert(words.begin(), program);
  return run_program({.words = words, .environment = {{"LC_ALL", "C"}}}, Duration(60));
}

Compiler identify(const fs::path& program) {
  const Completed macros = ask(program, {"-dM", "-E", "-x", "c++", "/dev/null"});
  const auto macro = [&](std::string_view name) {
    std::string value;
    RE2::PartialMatch(macros.output, fmt::format(R"(#define {} (\d+))", name), &value);
    return value;
  };
  const bool clang = !macro("__clang_major__").empty();
  if (!clang && macro("__GNUC__").empty()) {
    return {.program = program,
            .problem = fmt::format("{} is not a working gcc or clang: it {}. {}", program.string(),
                                   describe_status(macros.status), first_line(macros.output))};
  }
  return {.program = program,
          .family = clang ? "clang" : "gcc",
          .version = clang ? macro("__clang_major__") + "." + macro("__clang_minor__")
                           : macro("__GNUC__") + "." + macro("__GNUC_MINOR__"),
          .version_line = std::string(first_line(ask(program, {"--version"}).output))};
}

std::set<fs::path> entries_of_folder(const fs::path& folder) {
  std::error_code ignored;
  const fs::directory_iterator entries(folder, ignored);
  return {fs::begin(entries), fs::end(entries)};
}

std::vector<fs::path> tool_folders() {
  std::vector<fs::path> folders;
  for (const std::string& folder : split(environment_value("PATH"), ':')) folders.emplace_back(folder);
  for (const fs::path& prefix : entries_of_folder(home_folder() / "conda" / "toolchains")) {
    if (fs::exists(prefix / ".assay-recipe")) folders.push_back(prefix / "bin");
  }
  return folders;
}

}  // namespace

const Compiler& Compiler::at(const fs::path& program) {
  static std::map<fs::path, Compiler> known;
  const auto found = known.find(program);
  return found != known.end() ? found->second : known.emplace(program, identify(program)).first->second;
}

bool Compiler::has_version(const std::string& wanted) const {
  return wanted.empty() || version == wanted || version.starts_with(wanted + ".");
}

bool Compiler::has_openmp() const {
  return ask(program, {"-fopenmp", "-include", "omp.h", "-M", "-x", "c++", "/dev/null"}).succeeded();
}

std::optional<fs::path> Compiler::find_library(const std::string& name) const {
  for (const std::string& choice : split(name, '|')) {
    const fs::path named(trim(ask(program, {"-print-file-name=" + choice}).output));
    const fs::path beside = fs::canonical(program).parent_path().parent_path() / "lib" / choice;
    for (const fs::path& path : {named, beside}) {
      if (std::error_code ignored; path.is_absolute() && fs::exists(path, ignored)) return path;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Compiler::lend_headers() const {
  std::vector<std::string> flags{"-nostdlibinc"};
  const std::string search = ask(program, {"-E", "-v", "-x", "c++", "/dev/null"}).output;
  for (const auto line : split_lines(search)) {
    std::error_code ignored;
    if (!line.starts_with(" /") || !fs::is_directory(trim(line), ignored)) continue;
    const std::string folder = fs::canonical(trim(line));
    // clang's own come after the C++ library, and the lender's own only fill gaps, behind the C library.
    flags.insert(contains(folder, "/c++") ? flags.end() : flags.begin(),
                 (contains(folder, "/c++") ? "-isystem" : "-idirafter") + folder);
  }
  return flags;
}

std::optional<fs::path> find_tool(const std::string& name) {
  for (const std::string& choice : split(name, '|')) {
    if (contains(choice, "/")) {
      if (auto path = find_program(choice)) return path;
      continue;
    }
    for (const fs::path& folder : tool_folders()) {
      if (auto path = find_program(folder / choice)) return path;
    }
  }
  return std::nullopt;
}

std::vector<fs::path> find_versions(const std::string& name) {
  std::vector<fs::path> programs;
  std::set<fs::path> seen;
  const auto add = [&](const std::optional<fs::path>& path) {
    // A wrapper such as ccache is many compilers under one target.
    if (path && seen.insert(fs::canonical(path->parent_path()) / path->filename()).second)
      programs.push_back(*path);
  };
  add(find_tool(name));
  for (const std::string& choice : split(name, '|')) {
    const RE2 versioned(RE2::QuoteMeta(choice) + R"((?:-\d+)?)");
    for (const fs::path& folder : tool_folders()) {
      for (const fs::path& file : entries_of_folder(folder)) {
        if (RE2::FullMatch(file.filename().string(), versioned)) add(find_program(file));
      }
    }
  }
  return programs;
}

}  // namespace assay
