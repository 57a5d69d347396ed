#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "harness/collect/test.hpp"
#include "harness/model/stored_run.hpp"
#include "harness/store/owned_folder.hpp"

namespace assay {

/// How each test fared when it last ran in an output folder. It outlasts runs of other tests, which
/// replace the results.
class History {
 public:
  static constexpr const char* file_name = ".history.json";

  /// What the runs before the folder's last one left. A missing or damaged file is an empty history.
  static History load(const fs::path& folder);
  void save(OwnedFolder& folder) const;

  void add(const StoredRun& run);

  /// Whether its last result was unexpected, or its file did not load.
  bool has_failed(const Test& test, const std::string& device) const;
  std::vector<fs::path> files_with_failures(const std::string& device) const;

  /// Its CPU time, or 0 if it never ran.
  double seconds_of(const Test& test, const std::string& device) const;

  /// Puts the tests that failed first, and returns their number. Within each part a file's tests stay
  /// together, since they share a worker; new tests lead, and then the longest.
  size_t order(std::vector<Test>& tests, const std::string& device) const;

 private:
  using Key = std::tuple<std::string, std::string, std::string>;  ///< case, dtype and device

  struct Record {
    std::string file;
    double seconds = 0;
    bool failed = false;
  };

  const Record* find(const Key& key) const;

  std::map<Key, Record> records_;
};

}  // namespace assay
