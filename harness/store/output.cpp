#include "harness/store/output.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/base/hash.hpp"
#include "harness/base/text.hpp"
#include "harness/compile/driver.hpp"
#include "harness/compile/translation_unit.hpp"
#include "harness/execute/build_result.hpp"
#include "harness/model/result_json.hpp"
#include "harness/store/history.hpp"
#include "harness/store/previous_runs.hpp"
#include "harness/store/recognition.hpp"

namespace assay {
namespace {

const fs::path results_file = "results.jsonl";
const fs::path info_file = "run.json";

/// Adds the kernels' sources to `files`.
std::string compile_script(const TestRecord& record, const Toolchain& toolchain,
                           std::map<std::string, std::string>& files) {
  std::string script = "#!/bin/sh\n# Compiles each kernel alone.\nset -e\ncd \"$(dirname \"$0\")\"\n";
  for (size_t index = 0; index < record.kernels.size(); ++index) {
    const Kernel kernel = record.kernels[index].for_toolchain(toolchain.name);
    const std::string source = source_for(toolchain.family, kernel.source);
    const std::string stem = fmt::format("kernel{}-{}", index, toolchain.family);
    files[stem + ".cpp"] = source;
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

std::map<std::string, std::string> read_test_folder(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (!file.is_symlink() && file.is_regular_file())
      files[file.path().filename()] = read_file(file, 1024 * mebibyte);
  }
  return files;
}

/// Whether the user has put a file of their own in the place of one at the top of a run. A run's file that
/// was only repaired by hand, or cut off, is still the run's.
bool is_taken_over(const OwnedFolder& folder, const fs::path& name) {
  return fs::exists(folder.path() / name) && has_known_start(name) &&
         !looks_like_part_of_run(folder.path() / name);
}

void check_room_for_run(const OwnedFolder& folder, std::vector<fs::path> names) {
  names.insert(names.begin(), {results_file, info_file, History::file_name});
  for (const fs::path& name : names) {
    if (folder.state_of(name) == OwnedFolder::State::foreign) folder.check(name);
    if (!is_taken_over(folder, name)) continue;
    throw Error(fmt::format("{} no longer holds what assay wrote, and would be replaced",
                            display_path(folder.path() / name)),
                "Move it away, or name another folder with --out.");
  }
  folder.check(emitted_mark);
  // The mark would hide the user's cases in that folder from `assay run`.
  const auto is_emitted = [](const fs::path& name) { return lies_in(name, emitted_folder); };
  if (const fs::path emitted = folder.path() / emitted_folder;
      fs::exists(emitted) && !fs::is_empty(emitted) && std::ranges::none_of(folder.files(), is_emitted)) {
    throw Error(fmt::format("{} was not made by assay, and a run would write to it", display_path(emitted)),
                "Move it away, or name another folder with --out.");
  }
  check_room_for_previous_runs(folder);
  check_room_for_report(folder.path() / "report");
}

Descriptor lock_output(const fs::path& folder, const std::vector<fs::path>& further) {
  // Before the lock too, so that a refusal leaves nothing in a folder of the user's.
  if (!fs::exists(folder / ".lock"))
    check_room_for_run(OwnedFolder(folder, OwnedFolder::Holds::run), further);
  Descriptor lock = lock_file(folder / ".lock", false);
  if (lock) return lock;
  throw Error(fmt::format("another run is writing to {}", display_path(folder)),
              "Wait for it, or give this run a folder of its own with --out.");
}

OwnedFolder open_output(const fs::path& folder, const std::vector<fs::path>& further) {
  OwnedFolder files(folder, OwnedFolder::Holds::run);
  check_room_for_run(files, further);
  return files;
}

}  // namespace

Output::Output(const fs::path& folder, const std::vector<fs::path>& further)
    : lock_(lock_output(folder, further)), files_(open_output(folder, further)), report_(folder / "report") {}

void Output::begin(const RunInfo& info, std::span<const fs::path> in_use) {
  check_room_for_report(files_.path() / "report", info.toolchains);
  report_.discard();
  std::vector<fs::path> last_run = files_.files();
  std::erase_if(last_run, [&](const fs::path& name) {
    return name == History::file_name || is_taken_over(files_, name);
  });
  if (fs::exists(files_.path() / results_file)) {
    replaced_run_ = keep_run(files_, last_run);
  } else {
    for (const fs::path& name : last_run) files_.remove(name);
  }
  files_.compact();
  start(info, "");
  trim_previous_runs(files_.path(), in_use);
}

void Output::resume(const RunInfo& info, std::span<const Result> kept) {
  check_room_for_report(files_.path() / "report", info.toolchains);
  report_.discard();
  for (const fs::path& name : {results_file, info_file, fs::path(Coverage::file_name)}) {
    if (files_.state_of(name) == OwnedFolder::State::edited && !is_taken_over(files_, name))
      files_.seal(name);
  }
  files_.remove(Coverage::file_name);
  std::string lines;
  for (const Result& result : kept) lines += to_text(result) + '\n';
  start(info, lines);
}

void Output::start(const RunInfo& info, std::string_view results) {
  files_.write(emitted_mark, "");
  // Before the results, which without it would pass for a whole run.
  write_info(info);
  results_ = files_.open_growing(results_file, results);
}

void Output::write_info(const RunInfo& info) {
  if (results_ && info.state != RunState::running) files_.seal(results_file);
  files_.write(info_file, to_text(info, 2) + '\n');
}

void Output::write_coverage(const Coverage& coverage) {
  files_.write(Coverage::file_name, to_text(coverage.to_json(), 2) + '\n');
}

/// Where a file of the user's is in the way, the test gets another folder: the run is too far along to
/// refuse.
std::string Output::write_test_folder(const fs::path& wanted, const Contents& contents) {
  fs::path folder = wanted;
  const auto is_free = [&](const auto& file) { return files_.may_write(folder / file.first); };
  for (int number = 2; !std::ranges::all_of(contents, is_free); ++number) {
    files_.check(emitted_mark);
    folder = emitted_folder / fmt::format("~{}", number) / wanted.lexically_relative(emitted_folder);
  }
  for (const auto& [name, content] : contents) files_.write(folder / name, content);
  return folder;
}

void Output::write_artifacts(const TestRecord& record, const Toolchain& toolchain, Result& result) {
  if (!result.skip_reason.empty()) return;
  const Configuration& under = result.configuration;
  std::string variant = fmt::format("{}-{}{}{}", under.dtype, under.device,
                                    toolchain.target().empty() ? "" : "-", toolchain.target());
  // With those wrappers each toolchain emits for itself.
  if (under.wrapper != Wrapper::python)
    variant += fmt::format("-{}-{}", name_of(under.wrapper), toolchain.name);
  Contents contents;
  if (!record.source.empty()) contents["case.py"] = record.source;
  for (size_t index = 0; index < record.graphs.size(); ++index)
    contents[graph_file(index)] = record.graphs[index];
  for (size_t index = 0; index < record.facts.size(); ++index) {
    if (!record.facts[index].empty())
      contents[fs::path(graph_file(index)).replace_extension(".facts")] = record.facts[index];
  }
  if (!record.unsafe_script.empty())
    contents[fmt::format("unsafe-{}.py", under.toolchain)] = record.unsafe_script;
  if (!record.kernels.empty()) {
    std::string script = compile_script(record, toolchain, contents);
    contents[fmt::format("compile-{}.sh", under.toolchain)] = std::move(script);
  }
  if (!record.saved_call.empty() && fs::exists(record.saved_call))
    contents.merge(read_test_folder(record.saved_call.parent_path()));
  std::string log = record.log;
  for (const auto& size : result.sizes) log += fmt::format("assay: compared with eager at {}\n", size);
  for (const Finding& finding : result.findings) {
    log += fmt::format("assay: {}: {}\n{}\n", name_of(finding.kind), finding.message, finding.detail);
  }
  contents[fmt::format("log-{}.txt", under.toolchain)] = log;
  result.folder = write_test_folder(emitted_folder / file_name_for(result.case_name) / variant, contents);
}

void Output::copy_artifacts(const fs::path& from, std::span<Result> results) {
  const fs::path root = fs::canonical(from);
  std::map<std::string, std::string> places;
  for (Result& result : results) {
    if (result.folder.empty()) continue;
    const auto [place, is_new] = places.try_emplace(result.folder);
    if (is_new) {
      const fs::path named = fs::path(result.folder).lexically_normal();
      place->second = lies_in(named, emitted_folder) ? named : emitted_folder / file_name_for(result.folder);
      // Runs on different toolchains have each emitted code for the test.
      while (!copies_.insert(place->second).second)
        place->second += "-" + file_name_for(result.configuration.toolchain);
      std::error_code missing;
      if (const fs::path source = fs::canonical(root / named, missing);
          lies_in(source, root) && fs::is_directory(source)) {
        place->second = write_test_folder(place->second, read_test_folder(source));
      }
    }
    result.folder = place->second;
  }
}

void Output::append(const Result& result) const {
  write_all(results_, to_text(result) + '\n', files_.path() / results_file);
}

std::string file_name_for(std::string_view text) {
  constexpr size_t longest = 100;
  std::string name(text.substr(0, longest));
  RE2::GlobalReplace(&name, RE2("^[.-]|[^A-Za-z0-9_.-]", RE2::Latin1), "_");
  return name == text && !name.empty() ? name : fmt::format("{}~{}", name, hash_of({text}).substr(0, 10));
}

}  // namespace assay
