#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/changes/inputs.hpp"
#include "harness/collect/test.hpp"

namespace assay {

/// All that decides what tests do and is no file, as a hash for each thing: {"the toolchains", "9f3c"}.
using Circumstances = std::map<std::string, std::string>;

/// An input, and of code the first lines of the functions that ran. 0 stands for the top level.
struct Dependency {
  Input input;
  std::vector<int> lines;

  auto operator<=>(const Dependency&) const = default;
};

/// A test on a toolchain.
struct TestKey {
  std::string file;
  std::string case_name;
  std::string dtype;
  std::string toolchain;

  auto operator<=>(const TestKey&) const = default;
};

TestKey test_key_of(const Test& test, const std::string& toolchain);

/// What one attempt at a test depended on.
struct Needs {
  std::vector<size_t> own;     ///< numbers of dependencies
  std::vector<size_t> groups;  ///< numbers of the groups that many tests share, such as the fork server's
  std::string unseen;          ///< what it did that could not be followed
  bool died = false;           ///< so the last functions that it entered are not known
};

/// What the tests of a run depended on, as OUT/.dependencies.jsonl has it.
///
/// The file only grows, a line at a time, so it is of use after a kill too. Its first line has the
/// circumstances. Each further one adds a dependency, a group or a test, and refers to earlier ones by their
/// numbers. It is no stable format: only the build that wrote it may trust it, and that is a circumstance.
class Dependencies {
 public:
  static constexpr const char* file_name = ".dependencies.jsonl";

  explicit Dependencies(Circumstances circumstances);

  /// None if the text is damaged. A last line that was cut off is no damage.
  static std::optional<Dependencies> parse(std::string_view text);
  static std::optional<Dependencies> load(const fs::path& folder);

  /// Equal dependencies, and equal groups, get one number.
  size_t add(const Dependency& dependency);
  size_t add_group(const std::vector<size_t>& members);
  void add_test(const TestKey& key, const Needs& needs);

  /// The lines for what was added since this was last called.
  std::string take_text() { return std::exchange(text_, {}); }

  const Circumstances& circumstances() const { return circumstances_; }
  const std::vector<Dependency>& all() const { return dependencies_; }
  const std::vector<std::vector<size_t>>& groups() const { return groups_; }
  const std::multimap<TestKey, Needs>& tests() const { return tests_; }

 private:
  Circumstances circumstances_;
  std::vector<Dependency> dependencies_;
  std::vector<std::vector<size_t>> groups_;
  std::multimap<TestKey, Needs> tests_;
  std::map<Dependency, size_t> numbers_;
  std::string text_;
};

}  // namespace assay
