#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace assay {

/// A device, a dtype, a version or the like, as a number. tag.hpp says which is which.
using Value = uint64_t;

/// A set of values, kept as sorted ranges that do not touch.
class ValueSet {
 public:
  struct Range {
    Value from;
    Value to;  ///< the first value past the range

    bool operator==(const Range&) const = default;
  };

  static constexpr Value end = std::numeric_limits<Value>::max();

  ValueSet() = default;
  ValueSet(Value from, Value to);
  static ValueSet all() { return {0, end}; }
  static ValueSet only(Value value) { return {value, value + 1}; }

  const std::vector<Range>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  bool contains(Value value) const;
  bool within(const ValueSet& other) const { return (*this & other) == *this; }

  ValueSet operator~() const;
  ValueSet operator&(const ValueSet& other) const;
  ValueSet operator|(const ValueSet& other) const { return ~(~*this & ~other); }
  bool operator==(const ValueSet&) const = default;

 private:
  std::vector<Range> ranges_;
};

}  // namespace assay
