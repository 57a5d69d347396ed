#include "harness/store/history.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "harness/base/json.hpp"

namespace assay {
namespace {

// A test that ran out of time has no clock to show for it.
constexpr double seconds_of_timeout = 120;

/// The test that stands for a file that does not load.
std::tuple<std::string, std::string, std::string> whole_file(const fs::path& file,
                                                             const std::string& device) {
  return {file.stem(), "float32", device};
}

}  // namespace

History History::load(const fs::path& folder) {
  if (!fs::exists(folder / file_name)) return {};
  History history;
  try {
    for (const Json& row : parse_json(read_file(folder / file_name, 1024 * mebibyte))) {
      history.records_[{row.at("case"), row.at("dtype"), row.at("device")}] = {
          row.at("file"), row.at("seconds"), row.at("failed")};
    }
  } catch (const Json::exception&) {
    return {};
  }
  return history;
}

void History::save(OwnedFolder& folder) const {
  if (records_.empty()) return;
  Json rows = Json::array();
  for (const auto& [key, record] : records_) {
    const auto& [name, dtype, device] = key;
    rows.push_back({{"case", name},
                    {"dtype", dtype},
                    {"device", device},
                    {"file", record.file},
                    {"seconds", record.seconds},
                    {"failed", record.failed}});
  }
  // One that was cut off. `Output` has refused a file of another kind.
  if (folder.state_of(file_name) == OwnedFolder::State::edited) folder.seal(file_name);
  folder.write(file_name, to_text(rows) + '\n');
}

void History::add(const StoredRun& run) {
  std::map<Key, std::pair<Record, size_t>> fresh;
  for (const Result& result : run.results) {
    const Configuration& under = result.configuration;
    auto& [record, toolchains] = fresh[{result.case_name, under.dtype, under.device}];
    record.file = result.file_to_run();
    record.seconds += result.failures.contains(Kind::timeout) ? seconds_of_timeout : result.seconds.total();
    record.failed = record.failed || !result.expected;
    ++toolchains;
    // The file loads again.
    const Key stand_in = whole_file(result.file_to_run(), under.device);
    if (const Record* old = find(stand_in);
        old != nullptr && old->file == result.file_to_run() && old->seconds == 0) {
      records_.erase(stand_in);
    }
  }
  for (const auto& [key, seen] : fresh) {
    // A run that ended early may not have come to the toolchain that fails.
    if (seen.first.failed || seen.second >= run.info.toolchains.size() ||
        run.info.state == RunState::complete) {
      records_[key] = seen.first;
    }
  }
}

bool History::has_failed(const Test& test, const std::string& device) const {
  if (const Record* own = find({test.case_name, test.dtype, device}); own != nullptr && own->failed)
    return true;
  // In a run with other files, a test method may have had a longer name.
  for (const std::string& name : {test.qualified, test.family() + '.' + test.qualified}) {
    const Record* longer = find({name, test.dtype, device});
    if (longer != nullptr && longer->failed && longer->file == test.file.string()) return true;
  }
  const Record* whole = find(whole_file(test.file, device));
  return whole != nullptr && whole->failed && whole->file == test.file.string() && whole->seconds == 0;
}

std::vector<fs::path> History::files_with_failures(const std::string& device) const {
  std::set<fs::path> files;
  for (const auto& [key, record] : records_) {
    if (record.failed && std::get<2>(key) == device) files.insert(record.file);
  }
  return {files.begin(), files.end()};
}

double History::seconds_of(const Test& test, const std::string& device) const {
  const Record* record = find({test.case_name, test.dtype, device});
  return record == nullptr ? 0 : record->seconds;
}

size_t History::order(std::vector<Test>& tests, const std::string& device) const {
  struct Ranked {
    Test test;
    bool failed;
    double seconds;
  };
  struct Group {
    double longest = 0;
    size_t position = 0;
  };
  std::vector<Ranked> ranked;
  std::map<std::pair<bool, fs::path>, Group> groups;
  for (Test& test : tests) {
    const Record* record = find({test.case_name, test.dtype, device});
    const double seconds = record == nullptr ? std::numeric_limits<double>::max() : record->seconds;
    const bool failed = has_failed(test, device);
    Group& group = groups.try_emplace({failed, test.file}, Group{.position = groups.size()}).first->second;
    group.longest = std::max(group.longest, seconds);
    ranked.push_back({std::move(test), failed, seconds});
  }
  std::ranges::stable_sort(ranked, {}, [&](const Ranked& each) {
    const Group& group = groups.at({each.failed, each.test.file});
    return std::tuple(!each.failed, -group.longest, group.position, -each.seconds);
  });
  for (size_t at = 0; at < tests.size(); ++at) tests[at] = std::move(ranked[at].test);
  return std::ranges::count(ranked, true, &Ranked::failed);
}

const History::Record* History::find(const Key& key) const {
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : &found->second;
}

}  // namespace assay
