#pragma once

#include <map>
#include <string>

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"

namespace assay {

/// Which of Inductor's lowerings and C++ operator overrides some tests exercised: coverage.json.
struct Coverage {
  struct Item {
    std::string exercised_by;  ///< one case that did; empty if none
    std::string out_of_reach;  ///< why no test on the CPU can, if that is known

    bool operator==(const Item&) const = default;
  };
  using Group = std::map<std::string, Item>;

  struct Tally {
    size_t exercised = 0;
    size_t reachable = 0;  ///< what was exercised counts, whatever was thought of it
    size_t all = 0;
  };

  static constexpr const char* file_name = "coverage.json";

  std::string torch;
  std::map<std::string, Group> groups;  ///< "lowerings" and "overrides"

  /// Throws an Error, which names `file`, if `json` is not what `to_json` writes.
  static Coverage from_json(const Json& json, const std::string& file);

  /// Reads that of a run, given by its folder or its results file.
  static Coverage load(const fs::path& run);

  Json to_json() const;

  /// Credits a case, unless one with an earlier name has the credit. An unknown name is ignored:
  /// a test may register lowerings of its own.
  void credit(const std::string& group, const std::string& name, const std::string& case_name);

  /// Throws an Error if the two come from different versions of PyTorch.
  void merge(const Coverage& other);

  static Tally tally(const Group& group);

  bool operator==(const Coverage&) const = default;
};

}  // namespace assay
