#include "harness/table/tag.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <mutex>

#include "harness/base/text.hpp"

namespace assay {
namespace {

// A versioned value is family * family_step + 1 + major, minor and patch in 16 bits each.
constexpr Value patch_step = 1;
constexpr Value minor_step = Value{1} << 16;
constexpr Value major_step = Value{1} << 32;
constexpr Value family_step = Value{1} << 50;
constexpr std::array version_steps{major_step, minor_step, patch_step};

const Words& words_of(Category category) {
  static const Words none;
  static const PerCategory<const Words*> words{
      {&devices, &dtypes, &compilers, &vector_isas, &platforms, &wrappers, &none}};
  return *words[category];
}

Value place_of(Category category, std::string_view word) {
  const Words& words = words_of(category);
  const auto found = std::ranges::find(words, word);
  return found == words.end() ? unknown : found - words.begin() + 1;
}

/// Backends of `torch.compile` stand where Inductor has its wrappers. Anyone may add one, so each gets its
/// value as it is first met.
class BackendNames {
 public:
  static constexpr std::string_view prefix = "backend=";

  static BackendNames& known() {
    static BackendNames names;
    return names;
  }

  Value value_of(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
    return wrappers.size() + 1 + (std::ranges::find(names_, name) - names_.begin());
  }

  Words all() {
    const std::lock_guard lock(mutex_);
    return names_;
  }

 private:
  std::mutex mutex_;
  Words names_;
};

Value first_version(Value value) { return family_of(value).from + 1; }

/// The versions that "2.14" stands for, counted from a family's first. What follows the numbers, as
/// in "2.11.0+cu130", does not matter.
std::optional<ValueSet::Range> parse_version(std::string_view text) {
  std::optional<ValueSet::Range> series;
  for (const Value step : version_steps) {
    uint16_t number = 0;
    const auto [next, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc()) break;
    const Value from = (series ? series->from : 0) + number * step;
    series = {from, from + step};
    text.remove_prefix(next - text.data());
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return series;
}

Value versioned(Value family, std::string_view version) {
  const auto series = parse_version(version);
  return family + (series ? 1 + series->from : unknown);
}

/// Bounds such as "-12", "<2.8" or ">=2.6,<2.8", after a family's name.
std::optional<ValueSet> parse_bounds(Value family, const std::string& text) {
  static const RE2 bound(R"((<=|>=|<|>|==|=|-|)(\d{1,4}(?:\.\d{1,4}){0,2}))");
  const Value first = family + 1;
  const Value last = family + family_step;
  if (text.empty()) return ValueSet(family, last);
  std::optional<ValueSet> values;
  for (const std::string& piece : split(text, ',')) {
    std::string relation, version;
    if (!RE2::FullMatch(piece, bound, &relation, &version)) return std::nullopt;
    const auto [from, to] = *parse_version(version);
    const ValueSet admitted = relation == "<"    ? ValueSet(first, first + from)
                              : relation == "<=" ? ValueSet(first, first + to)
                              : relation == ">"  ? ValueSet(first + to, last)
                              : relation == ">=" ? ValueSet(first + from, last)
                                                 : ValueSet(first + from, first + to);
    values = values ? *values & admitted : admitted;
  }
  return values;
}

std::optional<ValueSet> parse_platforms(const std::string& text) {
  Value required = 0;
  Value absent = 0;
  const Words words = split(text, '+');
  if (words.empty()) return std::nullopt;
  for (const std::string& word : words) {
    if (place_of(Category::platform, word) == unknown) return std::nullopt;
    required |= value_of(Category::platform, word);
    if (word == "linux") absent = value_of(Category::platform, "windows");
  }
  ValueSet values;
  for (Value value = 0; value < 2 * platform_bits().back(); ++value) {
    if ((value & required) == required && (value & absent) == 0) values = values | ValueSet::only(value);
  }
  return values;
}

/// The largest of the steps that `value` is a multiple of. PyTorch's versions always show their minor.
Value precision_of(Category category, Value value) {
  const Value version = value - first_version(value);
  if (version % minor_step != 0) return patch_step;
  return version % major_step != 0 || category == Category::torch ? minor_step : major_step;
}

std::string version_to_source(Value value, Value precision) {
  const Value version = value - first_version(value);
  std::string text = std::to_string(version / major_step);
  if (precision <= minor_step) text += fmt::format(".{}", version % major_step / minor_step);
  if (precision == patch_step) text += fmt::format(".{}", version % minor_step);
  return text;
}

std::string range_to_source(Category category, const std::string& name, ValueSet::Range range) {
  const auto bound = [&](Value value) { return version_to_source(value, precision_of(category, value)); };
  const auto [family, last] = family_of(range.from);
  if (range.from == family) return name;
  if (range.to == last) return name + ">=" + bound(range.from);
  if (range.from == family + 1) return name + "<" + bound(range.to);
  const Value width = range.to - range.from;
  if (std::ranges::count(version_steps, width) == 1 && (range.from - family - 1) % width == 0) {
    return name + "-" + version_to_source(range.from, width);
  }
  return fmt::format("{}>={},<{}", name, bound(range.from), bound(range.to));
}

Words versions_to_source(Category category, const ValueSet& values) {
  const bool is_torch = category == Category::torch;
  const bool open = values.contains(unknown);
  Words tags;
  for (size_t at = 0; at < (is_torch ? 1 : compilers.size()); ++at) {
    const std::string name = is_torch ? "torch" : compilers[at];
    const Value first = is_torch ? unknown : value_of(category, name);
    const ValueSet family(first, first + family_step);
    // Only negations can admit what is unknown.
    const bool by_negation = open || values.contains(first);
    if (by_negation && !open) tags.push_back(name);
    const ValueSet named = family & (by_negation ? ~values : values);
    for (const auto range : named.ranges()) {
      tags.push_back((by_negation ? "!" : "") + range_to_source(category, name, range));
    }
  }
  return tags;
}

}  // namespace

Value value_of(Category category, std::string_view word) {
  const Value place = place_of(category, word);
  if (category == Category::compiler) return place * family_step;
  if (category != Category::platform) return place;
  return place == unknown || word == "linux" ? unknown : Value{1} << (place - 1);
}

Point point_of(const Configuration& configuration) {
  Point point;
  point[Category::device] = value_of(Category::device, to_lower(configuration.device));
  point[Category::dtype] = value_of(Category::dtype, to_lower(configuration.dtype));
  point[Category::isa] = value_of(Category::isa, to_lower(configuration.isa));
  point[Category::wrapper] = configuration.backend.empty()
                                 ? value_of(Category::wrapper, name_of(configuration.wrapper))
                                 : BackendNames::known().value_of(to_lower(configuration.backend));
  point[Category::torch] = versioned(unknown, configuration.torch);
  if (const Value family = value_of(Category::compiler, to_lower(configuration.compiler))) {
    point[Category::compiler] = versioned(family, configuration.compiler_version);
  }
  for (const std::string& word : configuration.platforms) {
    point[Category::platform] |= value_of(Category::platform, to_lower(word));
  }
  return point;
}

const std::vector<Value>& platform_bits() {
  static const std::vector<Value> bits = [] {
    std::vector<Value> found;
    for (const std::string& word : platforms) {
      if (const Value bit = value_of(Category::platform, word)) found.push_back(bit);
    }
    return found;
  }();
  return bits;
}

const std::string& platform_name(Value bit) { return platforms.at(std::countr_zero(bit)); }

ValueSet::Range family_of(Value value) {
  const Value first = value - value % family_step;
  return {first, first + family_step};
}

Value boundary_between(Category category, Value lower, Value higher) {
  for (const Value step : version_steps) {
    if (step == major_step && category == Category::torch) continue;
    const Value rounded = higher - (higher - first_version(higher)) % step;
    if (rounded > lower) return rounded;
  }
  return higher;
}

ValueSet minor_series(Value value) {
  if (value < first_version(value)) return {value, family_of(value).to};
  const Value from = value - (value - first_version(value)) % minor_step;
  return {from, from + minor_step};
}

std::optional<Tag> parse_tag(std::string_view text) {
  Tag tag{.text = std::string(text), .negated = text.starts_with('!')};
  const std::string word = to_lower(text.substr(tag.negated ? 1 : 0));
  const auto with = [&](Category category, std::optional<ValueSet> values) -> std::optional<Tag> {
    if (!values) return std::nullopt;
    tag.category = category;
    tag.values = std::move(*values);
    return std::move(tag);
  };
  for (const Category category : {Category::device, Category::dtype, Category::isa, Category::wrapper}) {
    if (const Value value = value_of(category, word)) return with(category, ValueSet::only(value));
  }
  static const RE2 backend(std::string(BackendNames::prefix) + R"((\w+))");
  if (std::string name; RE2::FullMatch(word, backend, &name)) {
    return with(Category::wrapper, name == "inductor" ? ValueSet(1, wrappers.size() + 1)
                                                      : ValueSet::only(BackendNames::known().value_of(name)));
  }
  const size_t length = std::min(word.find_first_of("<>=-0123456789"), word.size());
  const std::string name = word.substr(0, length);
  if (const Value family = value_of(Category::compiler, name)) {
    return with(Category::compiler, parse_bounds(family, word.substr(length)));
  }
  if (name == "torch" && word != name)
    return with(Category::torch, parse_bounds(unknown, word.substr(length)));
  return with(Category::platform, parse_platforms(word));
}

std::string nearest_tag(std::string_view text) {
  if (text.starts_with('!')) {
    const std::string guess = text.substr(1).starts_with('!') ? "" : nearest_tag(text.substr(1));
    return guess.empty() ? "" : "!" + guess;
  }
  const std::string word = replace_all(to_lower(text), "torch.", "");
  Words all;
  for (const Category category : categories) std::ranges::copy(words_of(category), std::back_inserter(all));
  if (std::string guess = nearest(word, all); !guess.empty()) return guess;
  Words families = compilers;
  families.emplace_back("torch");
  const size_t length = std::min(word.find_first_of("<>=-"), word.size());
  const std::string guess = nearest(word.substr(0, length), families) + word.substr(length);
  return parse_tag(guess) ? guess : "";
}

Words to_source(Category category, const ValueSet& values) {
  if (category == Category::compiler || category == Category::torch)
    return versions_to_source(category, values);
  const bool by_negation = values.contains(unknown);
  Words tags;
  for (const std::string& word : words_of(category)) {
    if (values.contains(value_of(category, word)) != by_negation)
      tags.push_back((by_negation ? "!" : "") + word);
  }
  for (const std::string& name : category == Category::wrapper ? BackendNames::known().all() : Words()) {
    if (values.contains(BackendNames::known().value_of(name)) != by_negation)
      tags.push_back(fmt::format("{}{}{}", by_negation ? "!" : "", BackendNames::prefix, name));
  }
  return tags;
}

}  // namespace assay
