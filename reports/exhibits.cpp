#include "reports/exhibits.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/base/line_diff.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

constexpr size_t max_exhibit_size = 4 * mebibyte;
constexpr std::string_view deleted = "was deleted after the run";

/// Sets the text of `exhibit`, or its problem. `root` is the run's folder, without links.
void load(Exhibit& exhibit, const fs::path& named, const fs::path& root) {
  std::error_code error;
  const fs::path path = fs::exists(named, error) ? fs::canonical(named, error) : "";
  if (path.empty() || root.empty()) {
    exhibit.problem = deleted;
  } else if (!lies_in(path, root)) {
    exhibit.problem = "lies outside the run's folder, and was not read";
  } else if (const auto size = fs::file_size(path, error); error) {
    exhibit.problem = "is not a regular file";
  } else if (size > max_exhibit_size) {
    exhibit.problem =
        fmt::format("is larger than {} MiB; open it in the test's folder", max_exhibit_size / mebibyte);
  } else {
    try {
      exhibit.text = without_bom(read_file(path, max_exhibit_size));
    } catch (const Error& failure) {
      exhibit.problem = fmt::format("is unreadable ({})", failure.what());
    }
  }
}

/// Keeps each line in its place, so that the diff's numbers are those of the files.
std::string without_noise(std::string code) {
  static const RE2 noise(R"((# AOT ID:|# kernel path:) .*|(#include ")/\S*/\w+\.h")");
  RE2::GlobalReplace(&code, noise, "\\1\\2 …");
  return code;
}

}  // namespace

const Exhibit& ExhibitReader::read(const StoredRun& run, const Result& result, Exhibit::Role role,
                                   const std::string& name) {
  const auto [file, is_new] = files_.try_emplace({&run, result.folder, name}, Exhibit{role, name});
  if (!is_new) return file->second;
  std::error_code error;
  if (!roots_.contains(&run)) roots_[&run] = fs::canonical(run.folder, error);
  load(file->second, run.folder / result.folder / name, roots_[&run]);
  return file->second;
}

std::vector<Exhibit> ExhibitReader::exhibits(const StoredRun& run, const Result& result) {
  std::vector<Exhibit> found;
  found.reserve(result.code.size());
  for (const std::string& name : result.code) found.push_back(read(run, result, Exhibit::Role::code, name));
  if (result.folder.empty()) return found;
  const auto add_first = [&](Exhibit::Role role, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      const Exhibit& exhibit = read(run, result, role, name);
      if (exhibit.problem == deleted) continue;
      found.push_back(exhibit);
      return;
    }
  };
  const std::string& toolchain = result.configuration.toolchain;
  add_first(Exhibit::Role::source, {"case.py"});
  add_first(Exhibit::Role::command, {fmt::format("compile-{}.sh", toolchain), "compile.sh"});
  add_first(Exhibit::Role::log, {fmt::format("log-{}.txt", toolchain), "log.txt"});
  return found;
}

Exhibit ExhibitReader::diff(const StoredRun& baseline, const Result& before,
                            const std::vector<Exhibit>& now) {
  Exhibit diff{Exhibit::Role::diff, "diff"};
  std::map<std::string, std::array<std::string, 2>> graphs;
  const auto add = [&](const Exhibit& file, size_t side, std::string_view whose) {
    if (file.role != Exhibit::Role::code) return;
    if (!file.problem.empty())
      diff.problem = fmt::format("cannot be made: {} {} {}", whose, file.name, file.problem);
    graphs[file.name].at(side) = file.text;
  };
  for (const std::string& name : before.code)
    add(read(baseline, before, Exhibit::Role::code, name), 0, "the baseline's");
  for (const Exhibit& file : now) add(file, 1, "this run's");
  if (!diff.problem.empty()) return diff;
  for (const auto& [name, texts] : graphs) {
    if (texts[0] == texts[1]) continue;
    diff.text +=
        unified_diff(diff_lines(without_noise(texts[0]), without_noise(texts[1])), "baseline/" + name, name);
  }
  return diff;
}

}  // namespace assay
