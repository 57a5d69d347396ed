#include "harness/fuzz/novelty.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {

std::set<std::string> patterns_in(std::string_view kernel) {
  static const RE2 index(R"(static_cast<int64_t>\(.*\))");
  static const RE2 particular(
      R"(\b(?:tmp|tmp_acc|in_ptr|out_ptr|in_out_ptr|ks|x)\d\w*|-?\b\d+\.\d[\w+-]*|\b\d+L+\b|\(-?\d+\))");
  std::set<std::string> patterns;
  for (const std::string_view line : split_lines(kernel)) {
    std::string pattern(trim(line));
    if (!pattern.ends_with(';') && !pattern.starts_with("#pragma")) continue;
    RE2::GlobalReplace(&pattern, index, "_");
    RE2::GlobalReplace(&pattern, particular, "_");
    patterns.insert(std::move(pattern));
  }
  return patterns;
}

bool Novelty::record(std::span<const std::string> features, const std::set<std::string>& reached) {
  const size_t before = reached_.size();
  reached_.insert(reached.begin(), reached.end());
  const bool is_new = reached_.size() > before;
  for (const std::string& feature : features) {
    int& uses = dull_uses_[feature];
    // A program's other features may have earned the credit, so a use is never free.
    uses = is_new ? uses / 2 + 1 : uses + 1;
  }
  return is_new;
}

std::map<std::string, double> Novelty::merits() const {
  // Faults hide in pairs of operators too, so no feature is ever given up.
  constexpr double least = 0.15;
  std::map<std::string, double> merits;
  for (const auto& [feature, uses] : dull_uses_) merits[feature] = std::max(least, 2.0 / (2 + uses));
  return merits;
}

}  // namespace assay
