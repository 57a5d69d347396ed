#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace assay {

/// The lines of a kernel without their names and numbers, so that the same construct reads the same.
std::set<std::string> patterns_in(std::string_view kernel);

/// What programs have reached so far, and which of their features still lead to more.
class Novelty {
 public:
  /// Credits a program's features if it reached anything new, and returns whether it did.
  bool record(std::span<const std::string> features, const std::set<std::string>& reached);

  /// For each feature that was seen, the chance with which to take it again: above 0, and at most 1.
  std::map<std::string, double> merits() const;

  const std::set<std::string>& reached() const { return reached_; }

 private:
  std::set<std::string> reached_;
  std::map<std::string, int> dull_uses_;  ///< since the feature was last in a program with something new
};

}  // namespace assay
