#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/table/tag.hpp"

namespace assay {

/// The tags of an entry. Those of one category mean "or" and different categories mean "and". A
/// negated tag rules its values out, and a lower and an upper bound that overlap make one range.
class Condition {
 public:
  Condition() = default;
  explicit Condition(std::vector<Tag> tags);

  /// From tags that are known to be valid.
  static Condition of(const Words& tags);

  const std::vector<Tag>& tags() const { return tags_; }
  Words tags(Category category) const;
  std::string text() const;

  bool narrows(Category category) const { return values_[category].has_value(); }
  const ValueSet& values(Category category) const;

  bool holds(const Point& point) const;
  bool can_hold() const;
  bool within(const Condition& other) const;
  bool narrower_than(const Condition& other) const { return within(other) && !other.within(*this); }
  bool overlaps(const Condition& other) const;

  /// With other tags in one category. The rest keep their order and spelling.
  Condition with(Category category, const Words& tags) const;

 private:
  std::vector<Tag> tags_;
  PerCategory<std::optional<ValueSet>> values_;
};

}  // namespace assay
