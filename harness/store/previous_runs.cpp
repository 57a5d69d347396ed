#include "harness/store/previous_runs.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "harness/store/recognition.hpp"
#include "harness/store/report_folder.hpp"

namespace assay {
namespace {

const fs::path previous_folder = "previous";
/// Tells a kept run from one that the user sent to such a folder with --out.
const fs::path kept_mark = ".assay-kept";

/// Whoever made them.
std::map<uint64_t, fs::path> numbered_entries(const fs::path& out) {
  static const RE2 digits(R"(([1-9]\d{0,17}))");
  std::map<uint64_t, fs::path> entries;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(out / previous_folder, absent)) {
    if (uint64_t number = 0; RE2::FullMatch(entry.path().filename().string(), digits, &number))
      entries[number] = entry.path();
  }
  return entries;
}

bool is_marked_kept(const fs::path& folder) {
  std::error_code ignored;
  return !fs::is_symlink(folder, ignored) && fs::exists(folder / kept_mark, ignored);
}

uintmax_t bytes_in(const fs::path& folder) {
  uintmax_t bytes = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (!entry.is_symlink() && entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

size_t results_in(const fs::path& folder) {
  std::ifstream file(folder / "results.jsonl");
  size_t count = 0;
  for (std::string line; std::getline(file, line);) ++count;
  return count;
}

void delete_run(const fs::path& folder) {
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder / "report"))) {
    remove_report(folder / "report");
    fs::remove(folder / "report/.lock");
    fs::remove(folder / "report", not_empty);
  }
  OwnedFolder run(folder, OwnedFolder::Holds::run);
  // The mark goes last, so that the next run finishes what a kill cuts short.
  for (const fs::path& name : run.files()) {
    if (name != kept_mark && name != emitted_mark) run.remove(name);
  }
  // Code that the user edited stays, and must not be collected as cases.
  if (std::distance(fs::directory_iterator(folder / emitted_folder, not_empty), {}) == 1)
    run.remove(emitted_mark);
  run.remove(kept_mark);
  run.compact();
  fs::remove(folder, not_empty);
}

}  // namespace

std::vector<fs::path> previous_runs(const fs::path& out) {
  std::vector<fs::path> runs;
  for (const auto& [number, folder] : numbered_entries(out)) {
    if (is_marked_kept(folder) && fs::exists(folder / "results.jsonl")) runs.insert(runs.begin(), folder);
  }
  return runs;
}

void check_room_for_previous_runs(const OwnedFolder& out) { out.check(previous_folder / kept_mark); }

fs::path keep_run(OwnedFolder& out, std::vector<fs::path> names) {
  check_room_for_previous_runs(out);
  const auto entries = numbered_entries(out.path());
  uint64_t number = 1;
  if (!entries.empty()) {
    // The results move last, so without them the folder holds what a kill left of this very run.
    const auto& [highest, folder] = *entries.rbegin();
    number = is_marked_kept(folder) && !fs::exists(folder / "results.jsonl") ? highest : highest + 1;
  }
  OwnedFolder kept(out.path() / previous_folder / std::to_string(number), OwnedFolder::Holds::run);
  kept.write(kept_mark, "");
  std::ranges::stable_sort(
      names, {}, [](const fs::path& name) { return std::pair(name == "results.jsonl", name == "run.json"); });
  out.move_to(kept, names);
  return kept.path();
}

void trim_previous_runs(const fs::path& out, std::span<const fs::path> in_use, const KeepLimits& limits) {
  std::vector<fs::path> runs;
  for (const auto& [number, folder] : numbered_entries(out)) {
    if (is_marked_kept(folder)) runs.insert(runs.begin(), folder);
  }
  if (runs.size() > limits.runs) {
    std::vector<size_t> counts;
    std::ranges::transform(runs, std::back_inserter(counts), results_in);
    const auto largest = runs.begin() + (std::ranges::max_element(counts) - counts.begin());
    if (largest != runs.begin()) std::rotate(runs.begin() + 1, largest, largest + 1);
  }
  uintmax_t bytes = 0;
  for (size_t at = 0; at < runs.size(); ++at) {
    if (at < limits.runs) bytes += bytes_in(runs[at]);
    if (at == 0 || (at < limits.runs && bytes <= limits.bytes)) continue;
    const auto is_it = [&](const fs::path& folder) { return fs::equivalent(folder, runs[at]); };
    if (std::ranges::none_of(in_use, is_it)) delete_run(runs[at]);
  }
}

}  // namespace assay
