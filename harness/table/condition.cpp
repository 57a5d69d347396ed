#include "harness/table/condition.hpp"

#include <algorithm>

namespace assay {
namespace {

/// Whether two tags are a lower and an upper bound that overlap, so that "or" would admit everything.
bool make_a_range(const Tag& first, const Tag& second) {
  const auto has = [](const Tag& tag, char sign) { return tag.text.find(sign) != std::string::npos; };
  const auto is_bound = [&](const Tag& tag) { return has(tag, '<') != has(tag, '>'); };
  return is_bound(first) && is_bound(second) && has(first, '<') != has(second, '<') &&
         !(first.values & second.values).empty();
}

std::optional<ValueSet> admitted_by(const std::vector<Tag>& tags, Category category) {
  std::vector<const Tag*> named;
  std::optional<ValueSet> excluded;
  for (const Tag& tag : tags) {
    if (tag.category != category) continue;
    if (tag.negated) {
      excluded = excluded ? *excluded | tag.values : tag.values;
    } else {
      named.push_back(&tag);
    }
  }
  if (named.empty()) return excluded ? std::optional(~*excluded) : std::nullopt;
  ValueSet values;
  for (size_t at = 0; at < named.size(); ++at) {
    ValueSet choice = named[at]->values;
    if (at + 1 < named.size() && make_a_range(*named[at], *named[at + 1]))
      choice = choice & named[++at]->values;
    values = values.empty() ? std::move(choice) : values | choice;
  }
  return excluded ? values & ~*excluded : values;
}

}  // namespace

Condition::Condition(std::vector<Tag> tags) : tags_(std::move(tags)) {
  for (const Category category : categories) values_[category] = admitted_by(tags_, category);
}

Condition Condition::of(const Words& tags) {
  std::vector<Tag> parsed;
  parsed.reserve(tags.size());
  for (const std::string& text : tags) parsed.push_back(parse_tag(text).value());
  return Condition(std::move(parsed));
}

Words Condition::tags(Category category) const {
  Words words;
  for (const Tag& tag : tags_) {
    if (tag.category == category) words.push_back(tag.text);
  }
  return words;
}

std::string Condition::text() const {
  std::string text;
  for (const Tag& tag : tags_) text.append(text.empty() ? "" : " ").append(tag.text);
  return text;
}

const ValueSet& Condition::values(Category category) const {
  static const ValueSet all = ValueSet::all();
  return values_[category] ? *values_[category] : all;
}

bool Condition::holds(const Point& point) const {
  return std::ranges::all_of(categories, [&](Category category) {
    return !narrows(category) || values_[category]->contains(point[category]);
  });
}

bool Condition::can_hold() const {
  return std::ranges::none_of(categories, [&](Category category) { return values(category).empty(); });
}

bool Condition::within(const Condition& other) const {
  return std::ranges::all_of(categories, [&](Category category) {
    return !other.narrows(category) || values(category).within(other.values(category));
  });
}

bool Condition::overlaps(const Condition& other) const {
  return std::ranges::none_of(
      categories, [&](Category category) { return (values(category) & other.values(category)).empty(); });
}

Condition Condition::with(Category category, const Words& tags) const {
  std::vector<Tag> all = tags_;
  auto place = std::ranges::find(all, category, &Tag::category);
  if (place == all.end())
    place = std::ranges::find_if(all, [&](const Tag& tag) { return tag.category > category; });
  auto at = place - all.begin();
  std::erase_if(all, [&](const Tag& tag) { return tag.category == category; });
  for (const std::string& text : tags) all.insert(all.begin() + at++, parse_tag(text).value());
  return Condition(std::move(all));
}

}  // namespace assay
