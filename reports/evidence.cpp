#include "reports/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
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

}  // namespace

std::vector<Exhibit> read_code(const StoredRun& run, const Result& result) {
  return TestFolder(run, result).read_code(result.code);
}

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

}  // namespace assay
