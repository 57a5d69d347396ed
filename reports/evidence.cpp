#include "reports/evidence.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

#include "harness/base/error.hpp"
#include "harness/base/line_diff.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

constexpr size_t max_exhibit_size = 4 * mebibyte;
constexpr std::string_view deleted = "was deleted after the run";

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

class TestFolder {
 public:
  TestFolder(const StoredRun& run, const Result& result) : folder_(run.folder / result.folder) {
    std::error_code error;
    root_ = fs::canonical(run.folder, error);
  }

  Exhibit read(Exhibit::Role role, const std::string& name) const {
    Exhibit exhibit{role, name};
    std::error_code error;
    const fs::path path = fs::exists(folder_ / name, error) ? fs::canonical(folder_ / name, error) : "";
    if (path.empty() || root_.empty()) {
      exhibit.problem = deleted;
    } else if (!lies_in(path, root_)) {
      exhibit.problem = "lies outside the run's folder, and was not read";
    } else if (!fs::is_regular_file(path, error)) {
      exhibit.problem = "is not a regular file";
    } else if (fs::file_size(path, error) > max_exhibit_size) {
      exhibit.problem =
          fmt::format("is larger than {} MiB; open it in the test's folder", max_exhibit_size / mebibyte);
    } else {
      try {
        exhibit.text = without_bom(read_file(path, max_exhibit_size));
      } catch (const Error& failure) {
        exhibit.problem = fmt::format("is unreadable ({})", failure.what());
      }
    }
    return exhibit;
  }

  std::vector<Exhibit> read_code(const std::vector<std::string>& names) const {
    std::vector<Exhibit> exhibits;
    exhibits.reserve(names.size());
    for (const std::string& name : names) exhibits.push_back(read(Exhibit::Role::code, name));
    return exhibits;
  }

 private:
  fs::path folder_;
  fs::path root_;
};

/// Keeps each line in its place, so that the diff's numbers are those of the files.
std::string without_noise(std::string code) {
  static const RE2 noise(R"((# AOT ID:|# kernel path:) .*|(#include ")/\S*/\w+\.h")");
  RE2::GlobalReplace(&code, noise, "\\1\\2 …");
  return code;
}

}  // namespace

std::vector<Exhibit> read_exhibits(const StoredRun& run, const Result& result) {
  if (result.folder.empty() && result.code.empty()) return {};
  const TestFolder folder(run, result);
  std::vector<Exhibit> exhibits = folder.read_code(result.code);
  const auto add_first = [&](Exhibit::Role role, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      Exhibit exhibit = folder.read(role, name);
      if (exhibit.problem == deleted) continue;
      exhibits.push_back(std::move(exhibit));
      return;
    }
  };
  const std::string& toolchain = result.configuration.toolchain;
  add_first(Exhibit::Role::source, {"case.py"});
  add_first(Exhibit::Role::command, {fmt::format("compile-{}.sh", toolchain), "compile.sh"});
  add_first(Exhibit::Role::log, {fmt::format("log-{}.txt", toolchain), "log.txt"});
  return exhibits;
}

Exhibit diff_code(const StoredRun& baseline, const Result& before, const std::vector<Exhibit>& exhibits) {
  Exhibit diff{Exhibit::Role::diff, "diff"};
  std::map<std::string, std::array<std::string, 2>> graphs;
  const auto add = [&](const std::vector<Exhibit>& files, size_t side, std::string_view whose) {
    for (const Exhibit& file : files) {
      if (file.role != Exhibit::Role::code) continue;
      if (!file.problem.empty())
        diff.problem = fmt::format("cannot be made: {} {} {}", whose, file.name, file.problem);
      graphs[file.name].at(side) = file.text;
    }
  };
  add(TestFolder(baseline, before).read_code(before.code), 0, "the baseline's");
  add(exhibits, 1, "this run's");
  if (!diff.problem.empty()) return diff;
  for (const auto& [name, texts] : graphs) {
    if (texts[0] == texts[1]) continue;
    diff.text +=
        unified_diff(diff_lines(without_noise(texts[0]), without_noise(texts[1])), "baseline/" + name, name);
  }
  return diff;
}

}  // namespace assay
