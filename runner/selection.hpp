#pragma once

#include <string>
#include <vector>

#include "harness/collect/host.hpp"
#include "harness/collect/keywords.hpp"
#include "harness/collect/test.hpp"
#include "runner/options.hpp"

namespace assay {

struct Shard {
  size_t index = 1;  ///< from 1
  size_t count = 1;

  /// "K/N", or "" for the whole. Throws an Error for anything else.
  static Shard parse(const std::string& text);

  /// Every Nth case, with all its dtypes, so that each family spreads over the shards.
  void apply(std::vector<Test>& tests) const;
};

/// The tests that the paths, -k, --dtype and --shard pick.
class Selection {
 public:
  /// Checks the options, which takes no PyTorch.
  explicit Selection(const Options& options);

  const std::string& device() const { return device_; }

  /// Throws an Error if no test is picked or two share a name. A file that does not load is always
  /// picked, since nothing says that it holds no match.
  std::vector<Test> tests(Host& host, bool trust_listings) const;

 private:
  const Options& options_;
  Keywords keywords_;
  Shard shard_;
  std::string device_;
  std::vector<fs::path> files_;
};

/// Every test of the paths in the arguments, by default the bundled ones.
std::vector<Test> known_tests(const Options& options);

fs::path cache_folder(const Options& options);

}  // namespace assay
