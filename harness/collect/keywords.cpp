#include "harness/collect/keywords.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {
namespace {

using Predicate = Keywords::Predicate;

constexpr std::string_view separators = " \t\r\n()";
constexpr int deepest_nesting = 100;

/// A name as one word of an expression.
std::string as_word(std::string_view name) {
  std::string word(name);
  std::ranges::replace_if(
      word, [](char letter) { return separators.find(letter) != std::string_view::npos; }, '_');
  return word;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { advance(); }

  Predicate parse() {
    if (token_.empty()) return [](const Test&, const std::string&) { return true; };
    Predicate whole = either(0);
    if (!token_.empty()) fail("`and`, `or` or the end");
    return whole;
  }

  const std::set<std::string>& named_devices() const { return named_devices_; }

 private:
  Predicate either(int depth) {
    std::vector<Predicate> choices{both(depth)};
    while (take("or")) choices.push_back(both(depth));
    return [choices](const Test& test, const std::string& device) {
      return std::ranges::any_of(choices, [&](const Predicate& choice) { return choice(test, device); });
    };
  }

  Predicate both(int depth) {
    std::vector<Predicate> parts{operand(depth)};
    while (take("and")) parts.push_back(operand(depth));
    return [parts](const Test& test, const std::string& device) {
      return std::ranges::all_of(parts, [&](const Predicate& part) { return part(test, device); });
    };
  }

  Predicate operand(int depth) {
    if (depth > deepest_nesting) fail("less nesting");
    if (take("not")) return std::not_fn(operand(depth + 1));
    if (take("(")) {
      Predicate inner = either(depth + 1);
      if (!take(")")) fail("`)`");
      return inner;
    }
    if (token_.empty() || token_ == ")" || token_ == "and" || token_ == "or") fail("a word");
    const std::string word(token_);
    advance();
    return matching(word);
  }

  Predicate matching(const std::string& word) {
    static const RE2 full_name(fmt::format("test_(.+)_dynamic_shapes(?:_({}))?", fmt::join(devices, "|")));
    if (std::string name, named; RE2::FullMatch(word, full_name, &name, &named)) {
      if (!named.empty()) named_devices_.insert(named);
      return [name, named](const Test& test, const std::string& device) {
        return as_word(test.case_name) == name && (named.empty() || named == device);
      };
    }
    const std::string part = to_lower(word);
    // Or else "float16" would match bfloat16, and "int8" uint8.
    const bool is_dtype = std::ranges::find(dtypes, part) != dtypes.end();
    return [part, is_dtype](const Test& test, const std::string& device) {
      return contains("test_" + to_lower(test.case_name), part) || part == device ||
             contains(to_lower(test.qualified), part) ||
             contains(to_lower(test.file.filename().string()), part) || (is_dtype && test.dtype == part);
    };
  }

  bool take(std::string_view wanted) {
    if (token_ != wanted) return false;
    advance();
    return true;
  }

  void advance() {
    start_ = std::min(text_.find_first_not_of(" \t\r\n", start_ + token_.size()), text_.size());
    const size_t end = text_.find_first_of(separators, start_);
    token_ = text_.substr(start_, end == start_ ? 1 : end - start_);
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Error(fmt::format("-k expects {} here:\n    {}\n    {}^", wanted, text_, std::string(start_, ' ')),
                "Join words with and, or, not and parentheses: -k 'pool and not (max or adaptive)'.");
  }

  std::string_view text_;
  std::string_view token_;
  size_t start_ = 0;
  std::set<std::string> named_devices_;
};

}  // namespace

Keywords::Keywords(std::string_view expression) {
  Parser parser(expression);
  predicate_ = parser.parse();
  if (parser.named_devices().size() == 1) device_ = *parser.named_devices().begin();
}

std::string keyword_for(std::string_view case_name, std::string_view device) {
  return test_name(as_word(case_name), device);
}

}  // namespace assay
