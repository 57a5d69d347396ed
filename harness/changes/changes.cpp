#include "harness/changes/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/changes/circumstances.hpp"

namespace assay {
namespace {

// For a line on which no function starts, such as that of code which Dynamo has made.
constexpr int unknown_line = -1;

std::string describe_change(const Input& then, const Input& now) {
  const std::string path = display_path(then.path);
  if (then.access == Access::headers) return fmt::format("a header in {} has changed", path);
  if (then.access == Access::existence) return path + (fs::exists(now.path) ? " is new" : " is gone");
  if (now.state.empty()) return path + " is gone";
  if (then.state.empty()) return path + " was written during the last run";
  return then.access == Access::folder ? fmt::format("the names in {} have changed", path)
                                       : path + " has changed";
}

std::string describe_edit(const FunctionEdit& edit, const Input& file) {
  return fmt::format("{} has changed in {}{}", edit.name, display_path(file.path),
                     edit.line == 0 ? "" : fmt::format(":{}", edit.line));
}

void take_first(std::string& reason, const std::string& other) {
  if (reason.empty()) reason = other;
}

}  // namespace

Changes::Changes(std::optional<Dependencies> last, const Circumstances& now, const fs::path& cache,
                 const CompareSources& compare)
    : last_(std::move(last)),
      why_all_(last_ ? describe_difference(last_->circumstances(), now)
                     : "there is no record of what the last run depended on") {
  if (!last_ || !why_all_.empty()) return;
  const SourceCopies copies(cache);
  std::set<Input> examined;
  for (const Dependency& dependency : last_->all()) {
    const Input& then = dependency.input;
    if (examined.insert(then).second) {
      Change change = examine(then, copies, compare);
      if (change.now != then || !change.whole.empty()) changes_.emplace(then, std::move(change));
    }
    const auto change = changes_.find(then);
    of_dependency_.push_back(change == changes_.end() ? Reasons() : reasons_for(dependency, change->second));
  }
  for (const std::vector<size_t>& members : last_->groups()) {
    Reasons& reasons = of_group_.emplace_back();
    for (const size_t member : members) {
      take_first(reasons.exact, of_dependency_[member].exact);
      take_first(reasons.in_file, of_dependency_[member].in_file);
    }
  }
}

Changes::Change Changes::examine(const Input& then, const SourceCopies& copies,
                                 const CompareSources& compare) {
  Change change{.now = observe(then.access, then.path)};
  if (change.now == then && !then.state.empty()) return change;
  if (then.access == Access::code) copies.keep(change.now);
  const fs::path before = copies.find(then);
  const fs::path after = copies.find(change.now);
  if (then.access != Access::code || before.empty() || after.empty()) {
    change.whole = change.first = describe_change(then, change.now);
  } else if (read_file(before) != read_file(after)) {
    for (const FunctionEdit& edit : compare({before, after})) {
      change.functions[edit.line] = edit;
      if (edit.changed) take_first(edit.line == 0 ? change.whole : change.first, describe_edit(edit, then));
    }
    if (!change.whole.empty()) change.first = change.whole;
  }
  return change;
}

Changes::Reasons Changes::reasons_for(const Dependency& dependency, const Change& change) {
  Reasons reasons{change.whole, change.first};
  if (change.first.empty()) return reasons;
  for (const int line : dependency.lines) {
    const auto function = change.functions.find(line);
    if (function == change.functions.end()) {
      take_first(reasons.exact, change.first);
    } else if (function->second.changed) {
      take_first(reasons.exact, describe_edit(function->second, dependency.input));
    }
  }
  return reasons;
}

std::string Changes::why_rerun(const TestKey& test, bool trust_unseen) const {
  if (!last_ || !why_all_.empty()) return why_all_;
  const auto [first, end] = last_->tests().equal_range(test);
  if (first == end) return "the last run has no result for it";
  std::string reason;
  for (auto attempt = first; attempt != end; ++attempt) {
    const Needs& needs = attempt->second;
    if (!trust_unseen) take_first(reason, needs.unseen);
    const auto which = needs.died || !needs.unseen.empty() ? &Reasons::in_file : &Reasons::exact;
    for (const size_t group : needs.groups) take_first(reason, of_group_[group].*which);
    for (const size_t number : needs.own) take_first(reason, of_dependency_[number].*which);
  }
  return reason;
}

std::set<fs::path> Changes::outdated_files() const {
  std::set<fs::path> files;
  if (!last_) return files;
  for (const auto& [test, needs] : last_->tests()) {
    if (!why_rerun(test).empty()) files.insert(test.file);
  }
  return files;
}

void Changes::carry_over(const TestKey& test, Dependencies& next) {
  if (!last_) return;
  const auto [first, end] = last_->tests().equal_range(test);
  for (auto attempt = first; attempt != end; ++attempt) {
    Needs needs = attempt->second;
    for (size_t& number : needs.own) number = carry_dependency(number, next);
    for (size_t& group : needs.groups) {
      if (!carried_groups_.contains(group)) {
        std::vector<size_t> members = last_->groups()[group];
        for (size_t& member : members) member = carry_dependency(member, next);
        carried_groups_[group] = next.add_group(members);
      }
      group = carried_groups_[group];
    }
    next.add_test(test, needs);
  }
}

size_t Changes::carry_dependency(size_t number, Dependencies& next) {
  if (const auto known = carried_.find(number); known != carried_.end()) return known->second;
  Dependency dependency = last_->all()[number];  // NOLINT(bugprone-unchecked-optional-access)
  if (const auto found = changes_.find(dependency.input); found != changes_.end()) {
    const Change& change = found->second;
    dependency.input = change.now;
    for (int& line : change.functions.empty() ? std::span<int>() : dependency.lines) {
      const auto function = change.functions.find(line);
      line = function == change.functions.end() ? unknown_line : function->second.new_line;
    }
  }
  return carried_[number] = next.add(dependency);
}

}  // namespace assay
