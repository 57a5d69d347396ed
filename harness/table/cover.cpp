#include "harness/table/cover.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace assay {
namespace {

using Points = std::vector<Point>;
using Values = std::set<Value>;
using AxisSet = unsigned;

/// One respect in which points can differ.
struct Axis {
  Category category;
  Value bit = 0;  ///< of the platform
  bool family_alone = false;

  Value read(const Point& point) const {
    const Value value = point[category];
    return bit != 0 ? value & bit : family_alone ? family_of(value).from : value;
  }
};

/// The likeliest cause first, for results that fit several: ASan runs on clang, but is seldom about it.
const std::vector<Axis>& axes() {
  static const std::vector<Axis> all = [] {
    std::vector<Axis> list;
    for (const Value bit : platform_bits()) list.push_back({Category::platform, bit});
    list.insert(list.end(), {{Category::wrapper},
                             {Category::torch},
                             {Category::compiler, 0, true},
                             {Category::dtype},
                             {Category::isa},
                             {Category::compiler}});
    return list;
  }();
  return all;
}

Values values_on(const Axis& axis, const Points& points) {
  Values values;
  for (const Point& point : points) values.insert(axis.read(point));
  return values;
}

/// For each point outside, the axes on which no point of the group is like it.
std::set<AxisSet> differences(const Points& group, const Points& outside) {
  std::vector<AxisSet> found(outside.size());
  for (size_t axis = 0; axis < axes().size(); ++axis) {
    const Values values = values_on(axes()[axis], group);
    for (size_t at = 0; at < outside.size(); ++at) {
      if (!values.contains(axes()[axis].read(outside[at]))) found[at] |= 1U << axis;
    }
  }
  return {found.begin(), found.end()};
}

AxisSet fewest_axes(const std::set<AxisSet>& differences) {
  AxisSet useful = 0;
  for (const AxisSet difference : differences) useful |= difference;
  if (differences.empty()) return 0;
  AxisSet best = useful;
  for (AxisSet choice = useful; choice != 0; choice = (choice - 1) & useful) {
    const auto tells_apart = [&](AxisSet difference) { return (difference & choice) != 0; };
    if (std::popcount(choice) <= std::popcount(best) && std::ranges::all_of(differences, tells_apart))
      best = choice;
  }
  return best;
}

/// The versions to give up so as to keep `out` out. A change is taken to date from the version
/// that first shows it.
ValueSet versions_around(Category category, Value out, const Values& in) {
  const auto [first, last] = family_of(out);
  if (out == first) return ValueSet::only(first);
  const auto above = in.upper_bound(out);
  const Value below = above == in.begin() ? unknown : *std::prev(above);
  const ValueSet stretch(below > first ? boundary_between(category, below, out) : first + 1,
                         above != in.end() && *above < last ? boundary_between(category, out, *above) : last);
  return in.contains(first) ? stretch : stretch | ValueSet::only(first);
}

ValueSet whole_family(Value value) { return {family_of(value).from, family_of(value).to}; }

ValueSet admitted(const Axis& axis, const Values& in, const Values& out, Unseen unseen) {
  const bool is_compiler = axis.category == Category::compiler;
  const auto set_of = [&](const Values& values) {
    ValueSet all;
    for (const Value value : values) all = all | (is_compiler ? whole_family(value) : ValueSet::only(value));
    return all;
  };
  if (axis.category == Category::torch || (is_compiler && !axis.family_alone && !in.contains(unknown))) {
    ValueSet values = is_compiler ? set_of(in) : ValueSet::all();
    for (const Value value : out) values = values & ~versions_around(axis.category, value, in);
    return values;
  }
  const bool open_ended = axis.category == Category::isa || axis.category == Category::wrapper;
  const bool keeps = unseen == Unseen::keep && open_ended && !out.contains(unknown);
  return keeps || in.contains(unknown) ? ~set_of(out) : set_of(in);
}

Words with_platform(Words tags, const std::string& name, bool present) {
  bool joined = false;
  for (std::string& tag : tags) {
    if (!present || tag.starts_with('!')) continue;
    tag += "+" + name;
    joined = true;
  }
  if (!joined) tags.push_back(present ? name : "!" + name);
  return tags;
}

Condition separate(Condition condition, const Points& group, const Points& outside, Unseen unseen) {
  const AxisSet chosen = fewest_axes(differences(group, outside));
  for (size_t at = 0; at < axes().size(); ++at) {
    if ((chosen >> at & 1U) == 0) continue;
    const Axis& axis = axes()[at];
    const Category category = axis.category;
    const Values in = values_on(axis, group);
    Values out = values_on(axis, outside);
    std::erase_if(out, [&](Value value) { return in.contains(value); });
    condition = condition.with(
        category,
        axis.bit != 0
            ? with_platform(condition.tags(category), platform_name(axis.bit), in.contains(axis.bit))
            : to_source(category, condition.values(category) & admitted(axis, in, out, unseen)));
  }
  return condition;
}

/// As many points as one condition can hold, the first among them.
Points largest_group(const Points& points, const Points& outside) {
  const auto separable = [&](const Points& group) {
    // An unknown compiler takes negated tags, which do not mix with versions of known ones.
    const Values families = values_on({Category::compiler, 0, true}, group);
    return outside.empty() || ((families.size() == 1 || !families.contains(unknown)) &&
                               !differences(group, outside).contains(0));
  };
  if (separable(points)) return points;
  Points group{points[0]};
  for (const Point& point : std::span(points).subspan(1)) {
    group.push_back(point);
    if (!separable(group)) group.pop_back();
  }
  return group;
}

}  // namespace

std::vector<Condition> cover(const Condition& base, std::span<const Point> inside,
                             std::span<const Point> outside, Unseen unseen) {
  std::map<Value, Points> by_device;
  for (const Point& point : inside) by_device[point[Category::device]].push_back(point);

  // Devices that need the same further tags share a condition.
  std::vector<std::pair<Condition, ValueSet>> found;
  for (auto& [device, points] : by_device) {
    Points others;
    for (const Point& point : outside) {
      if (point[Category::device] == device && base.holds(point)) others.push_back(point);
    }
    while (!points.empty()) {
      const Points group = largest_group(points, others);
      const Condition condition = separate(base, group, others, unseen);
      std::erase_if(points, [&](const Point& point) { return point == group[0] || condition.holds(point); });
      auto same =
          std::ranges::find(found, condition.text(), [](const auto& pair) { return pair.first.text(); });
      if (same == found.end()) same = found.insert(found.end(), {condition, {}});
      same->second = same->second | ValueSet::only(device);
    }
  }
  std::vector<Condition> conditions;
  for (const auto& [condition, on] : found) {
    const bool as_it_was = on == base.values(Category::device);
    conditions.push_back(as_it_was ? condition
                                   : condition.with(Category::device, to_source(Category::device, on)));
  }
  return conditions;
}

}  // namespace assay
