#include "harness/store/output.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/hash.hpp"
#include "harness/base/text.hpp"
#include "harness/compile/driver.hpp"
#include "harness/compile/translation_unit.hpp"
#include "harness/execute/build_result.hpp"
#include "harness/model/result_json.hpp"

namespace assay {
namespace {

constexpr const char* artifacts = "emitted";
// Only a folder with this file in it is ours to empty.
constexpr const char* mark = ".assay";

std::string compile_script(const TestRecord& record, const Toolchain& toolchain, const fs::path& folder) {
  std::string script = "#!/bin/sh\n# Compiles each kernel alone.\nset -e\ncd \"$(dirname \"$0\")\"\n";
  for (size_t index = 0; index < record.kernels.size(); ++index) {
    const Kernel kernel = record.kernels[index].for_toolchain(toolchain.name);
    const std::string source = source_for(toolchain.family, kernel.source);
    const std::string stem = fmt::format("kernel{}-{}", index, toolchain.family);
    write_file(folder / (stem + ".cpp"), source);
    const Recipe recipe(toolchain, kernel.flags, "");
    const auto& built = record.kernels[index].built;
    const Driver driver = built && built->driver != nullptr ? *built->driver : Driver();
    const Command command = kernel.only_headers || toolchain.reach == "compiled"
                                ? recipe.compile("", {"-c", stem + ".cpp"})
                                : recipe.build(stem + ".cpp", "", stem + ".so", driver.libraries);
    script += shell_join(command.words) + '\n';
  }
  return script;
}

void copy_files(const fs::path& from, const fs::path& to) {
  make_folder(to);
  for (const auto& file : fs::directory_iterator(from)) {
    if (file.is_symlink() || !file.is_regular_file()) continue;
    const fs::path copy = to / file.path().filename();
    write_file(copy, read_file(file, 1024 * mebibyte));
    // An archive on the way may have lost the mode.
    if (copy.extension() == ".sh") fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
  }
}

}  // namespace

Output::Output(fs::path folder) : folder_(std::move(folder)), lock_(lock_file(folder_ / ".lock", false)) {
  if (!lock_) {
    throw Error(fmt::format("another run is writing to {}", display_path(folder_)),
                "Wait for it, or give this run a folder of its own with --out.");
  }
  if (const fs::path ours = folder_ / artifacts;
      fs::exists(ours) && !fs::is_empty(ours) && !fs::exists(ours / mark)) {
    throw Error(fmt::format("{} was not made by assay, and a run would empty it", display_path(ours)),
                "Move it away, or name another folder with --out.");
  }
}

void Output::begin(const RunInfo& info) {
  results_ = create_file(folder_ / "results.jsonl");
  fs::remove(folder_ / Coverage::file_name);
  write_info(info);
  write_file(folder_ / artifacts / mark, "");
  for (const auto& entry : fs::directory_iterator(folder_ / artifacts)) {
    if (entry.path().filename() != mark) fs::remove_all(entry);
  }
}

void Output::resume(const RunInfo& info, std::span<const Result> kept) {
  // A kill at any moment leaves either file whole.
  const fs::path draft = folder_ / "results.jsonl.tmp";
  results_ = create_file(draft);
  for (const Result& result : kept) append(result);
  fs::rename(draft, folder_ / "results.jsonl");
  fs::remove(folder_ / Coverage::file_name);
  write_info(info);
  write_file(folder_ / artifacts / mark, "");
}

void Output::write_info(const RunInfo& info) const {
  replace_file(folder_ / "run.json", to_text(info, 2) + '\n');
}

void Output::write_coverage(const Coverage& coverage) const {
  replace_file(folder_ / Coverage::file_name, to_text(coverage.to_json(), 2) + '\n');
}

void Output::write_artifacts(const TestRecord& record, const Toolchain& toolchain, Result& result) const {
  if (!result.skip_reason.empty()) return;
  const Configuration& under = result.configuration;
  result.folder = fmt::format("{}/{}/{}-{}{}{}", artifacts, file_name_for(result.case_name), under.dtype,
                              under.device, toolchain.target().empty() ? "" : "-", toolchain.target());
  // With those wrappers each toolchain emits for itself.
  if (under.wrapper != Wrapper::python)
    result.folder += fmt::format("-{}-{}", name_of(under.wrapper), toolchain.name);
  const fs::path folder = folder_ / result.folder;
  if (!record.source.empty()) write_file(folder / "case.py", record.source);
  for (size_t index = 0; index < record.graphs.size(); ++index) {
    write_file(folder / graph_file(index), record.graphs[index]);
  }
  if (!record.kernels.empty()) {
    const fs::path script = folder / fmt::format("compile-{}.sh", under.toolchain);
    write_file(script, compile_script(record, toolchain, folder));
    fs::permissions(script, fs::perms::owner_exec, fs::perm_options::add);
  }
  std::string log = record.log;
  for (const auto& size : result.sizes) log += fmt::format("assay: compared with eager at {}\n", size);
  for (const Finding& finding : result.findings) {
    log += fmt::format("assay: {}: {}\n{}\n", name_of(finding.kind), finding.message, finding.detail);
  }
  write_file(folder / fmt::format("log-{}.txt", under.toolchain), log);
}

void Output::copy_artifacts(const fs::path& from, std::span<Result> results) {
  const fs::path root = fs::canonical(from);
  std::map<std::string, std::string> places;
  for (Result& result : results) {
    if (result.folder.empty()) continue;
    const auto [place, is_new] = places.try_emplace(result.folder);
    if (is_new) {
      const fs::path named = fs::path(result.folder).lexically_normal();
      place->second = lies_in(named, artifacts) ? named : fs::path(artifacts) / file_name_for(result.folder);
      // Runs on different toolchains have each emitted code for the test.
      while (!copies_.insert(place->second).second)
        place->second += "-" + file_name_for(result.configuration.toolchain);
      std::error_code missing;
      if (const fs::path source = fs::canonical(root / named, missing);
          lies_in(source, root) && fs::is_directory(source)) {
        copy_files(source, folder_ / place->second);
      }
    }
    result.folder = place->second;
  }
}

void Output::append(const Result& result) const {
  write_all(results_, to_text(result) + '\n', folder_ / "results.jsonl");
}

std::string file_name_for(std::string_view text) {
  constexpr size_t longest = 100;
  std::string name(text.substr(0, longest));
  RE2::GlobalReplace(&name, RE2("^[.-]|[^A-Za-z0-9_.-]", RE2::Latin1), "_");
  return name == text && !name.empty() ? name : fmt::format("{}~{}", name, hash_of({text}).substr(0, 10));
}

}  // namespace assay
