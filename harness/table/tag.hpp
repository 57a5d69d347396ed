#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/result.hpp"
#include "harness/model/vocabulary.hpp"
#include "harness/table/value_set.hpp"

// Tags, and the numbers that they stand for. Each tag is a set of values of one category, so that
// "matches", "is narrower than" and "overlaps" are exact, and the same code for all categories.
namespace assay {

/// In the order in which an entry's tags are written.
enum class Category { device, dtype, compiler, isa, platform, wrapper, torch };
constexpr std::array categories{Category::device,   Category::dtype,   Category::compiler, Category::isa,
                                Category::platform, Category::wrapper, Category::torch};

template <typename Item>
struct PerCategory {
  std::array<Item, categories.size()> items{};

  Item& operator[](Category category) { return items[static_cast<size_t>(category)]; }
  const Item& operator[](Category category) const { return items[static_cast<size_t>(category)]; }
  auto operator<=>(const PerCategory&) const = default;
};

/// All that tags can tell about a configuration. A word's value is its place in the vocabulary,
/// from 1. A compiler's is its family and its version; a platform's is a bit for each word but
/// `linux`, which is the absence of `windows`.
using Point = PerCategory<Value>;

/// Not stated, or not in the vocabulary. Of a platform it means plain Linux.
constexpr Value unknown = 0;

Point point_of(const Configuration& configuration);
Value value_of(Category category, std::string_view word);

/// The bits of a platform value, and the word for one of them.
const std::vector<Value>& platform_bits();
const std::string& platform_name(Value bit);

/// All versions of the compiler, or of PyTorch, that `value` is one of. The first is the unknown one.
ValueSet::Range family_of(Value value);

/// The roundest version above `lower` and up to `higher`: 2.14 between 2.6.0 and 2.14.1.
Value boundary_between(Category category, Value lower, Value higher);

/// The versions that share their major and minor with `value`.
ValueSet minor_series(Value value);

struct Tag {
  std::string text;
  Category category = Category::device;
  bool negated = false;
  ValueSet values;  ///< those that it names, whether negated or not
};

/// Reads `cpu`, `!avx2`, `gcc-12.2`, `torch>=2.6,<2.8` or `rocm+asan`, in any letter case.
std::optional<Tag> parse_tag(std::string_view text);

/// The valid tag that `text` is most likely a misspelling of, or "".
std::string nearest_tag(std::string_view text);

/// The tags that together stand for `values`. Not for platforms.
Words to_source(Category category, const ValueSet& values);

}  // namespace assay
