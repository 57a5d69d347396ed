#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/collect/keywords.hpp"
#include "harness/collect/test.hpp"
#include "harness/model/shard.hpp"
#include "harness/process/fork_server.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// Cases, each with a dtype.
using TestNames = std::set<std::pair<std::string, std::string>>;

/// Reads JSON objects, one a line, that have "case" and "dtype". `file` names the text in an Error.
TestNames parse_test_names(std::string_view text, const std::string& file);

struct Picked {
  std::vector<Test> tests;  ///< of this shard
  std::string digest;       ///< of the tests of all shards, and of the options that change what they do
  size_t total = 0;         ///< the number of those tests
  std::map<fs::path, bool> loads;       ///< whether each of their files does
  std::map<std::string, Words> dtypes;  ///< all that each collected case has, picked or not
};

/// The tests that the paths, -k, --dtype, --only and --shard pick.
class Selection {
 public:
  /// Checks the options, which takes no PyTorch.
  explicit Selection(const Options& options);

  const std::string& device() const { return device_; }

  /// Throws an Error if no test is picked or two share a name. A file that does not load is always
  /// picked, since nothing says that it holds no match. The listings of `outdated` files are never trusted.
  Picked pick(ForkServer& server, bool trust_listings, const std::set<fs::path>& outdated = {}) const;

 private:
  void take_name_asked_for(Test& test) const;
  bool may_match(Test test) const;
  bool matches(const Test& test) const;
  std::vector<Test> collect(ForkServer& server, bool trust_listings,
                            const std::set<fs::path>& outdated) const;

  const Options& options_;
  Keywords keywords_;
  Shard shard_;
  std::string device_;
  std::vector<fs::path> files_;
  std::optional<TestNames> only_;
};

/// Every test of the paths in the arguments and of the suites, by default the bundled ones.
std::vector<Test> known_tests(const Options& options);

/// The one that --device or -k names.
std::string device_of(const Options& options);

/// What -j says, or else what the cores and the memory allow.
int jobs_of(const Options& options);

/// The folder of the cache, which is made if need be. All that is in it is assay's.
fs::path cache_folder(const Options& options);

}  // namespace assay
