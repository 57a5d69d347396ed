#include <map>

#include "harness/check/loops.hpp"
#include "harness/check/pattern.hpp"
#include "harness/check/variables.hpp"

namespace assay {
namespace {

/// xnumel, r0_numel, the older rnumel, and a combo kernel's xnumel_1.
bool is_numel(const Token& token) {
  static const Pattern numel(R"((?:[xyzr]|r\d+_)numel(?:_\d+)?)");
  return numel.matches(token.text);
}

class KernelReader {
 public:
  std::vector<Loop> read(const Function& kernel, const Arguments& arguments) {
    read_parameters(kernel, arguments);
    read_all(parse_statements(kernel.body, Language::python));
    std::erase_if(loops_, [](const Loop& loop) { return loop.expression.empty(); });
    return std::move(loops_);
  }

 private:
  void read_parameters(const Function& kernel, const Arguments& arguments) {
    size_t position = 0;
    for (const Tokens parameter : split_outer(kernel.parameters, ",")) {
      // The launcher adds the block sizes, which are constants.
      if (parameter.empty() || find_outer(parameter, {"constexpr"}) < parameter.size()) continue;
      const Token& name = parameter[0];
      const Bound given = arguments.at(position++);
      variables_.assign(name.text, given);
      if (!is_numel(name)) continue;
      passed_extents_[name.text] = loops_.size();
      loops_.push_back({.line = name.line, .expression = std::string(name.text), .bound = given});
    }
    has_numels_ = !loops_.empty();
    if (has_numels_) return;
    // A template has its grid for an extent, which the launch gives after the kernel's own arguments.
    std::optional<Bound> grid = arguments.grid;
    for (size_t i = position; i < std::min(position + 3, arguments.positional.size()); ++i) {
      grid = join(grid.value_or(Bound::fixed), arguments.at(i));
    }
    if (grid) loops_.push_back({.line = kernel.line, .expression = "grid", .bound = *grid});
  }

  /// `earlier` is the class of the conditions that have failed before an `elif`.
  void read_all(const Statements& statements, Bound earlier = Bound::fixed) {
    for (const Statement& statement : statements) {
      const Token& keyword = statement.keyword;
      if (statement.form == Statement::Form::simple) {
        read_assignment(statement.tokens);
      } else if (keyword.is("for")) {
        read_block(statement.body, read_for(keyword, statement.tokens));
      } else if (keyword.is("while")) {
        read_while(statement);
      } else if (statement.form == Statement::Form::branch) {
        const Bound control = join(variables_.evaluate(statement.tokens), earlier);
        read_block(statement.body, control);
        read_block(statement.otherwise, control, control);
      } else {
        read_all(statement.body);
      }
    }
  }

  void read_block(const Statements& body, Bound control, Bound earlier = Bound::fixed) {
    variables_.open_scope(control);
    ++depth_;
    read_all(body, earlier);
    --depth_;
    variables_.close_scope();
  }

  void read_while(const Statement& loop) {
    const size_t place = loops_.size();
    const Bound before = variables_.evaluate(loop.tokens);
    loops_.push_back({.line = loop.keyword.line, .expression = to_source(loop.tokens)});
    read_block(loop.body, before);
    loops_[place].bound = join(before, variables_.evaluate(loop.tokens));
  }

  Bound read_for(const Token& keyword, Tokens header) {
    const size_t in = find_outer(header, {"in"});
    Tokens start;
    Tokens end = header.subspan(std::min(in + 1, header.size()));
    const size_t open = find_outer(end, {"("});
    if (token_at(end, open - 1).is_any({"range", "static_range"})) {
      std::vector<Tokens> limits = split_outer(inside(end, open), ",");
      std::erase_if(limits, [](Tokens limit) { return token_at(limit, 1).is("="); });
      if (limits.size() > 1) start = limits[0];
      if (!limits.empty()) end = limits[limits.size() > 1 ? 1 : 0];
    }
    const Bound bound = join(variables_.evaluate(start), variables_.evaluate(end));
    const std::string from = start.empty() || to_source(start) == "0" ? "" : to_source(start) + " .. ";
    loops_.push_back({.line = keyword.line, .expression = from + to_source(end), .bound = bound});
    for (const Token& name : header.first(in)) {
      if (name.is_name()) variables_.assign(name.text, bound);
    }
    return bound;
  }

  void read_assignment(Tokens statement) {
    const size_t sign = find_assignment(statement);
    if (sign == statement.size()) return;
    const Tokens value = statement.subspan(sign + 1);
    const Bound bound = variables_.evaluate(value);
    for (const Tokens target : split_outer(statement.first(find_outer(statement.first(sign), {":"})), ",")) {
      if (target.size() == 1 && statement[sign].is("=")) {
        variables_.assign(target[0].text, bound);
      } else if (!target.empty()) {
        variables_.update(target[0].text, bound);
      }
    }
    // `rnumel = r0_numel` only gives an extent a second name.
    const Token& name = statement[0];
    const bool is_extent = is_numel(name) ? std::ranges::none_of(value, is_numel)
                                          : !has_numels_ && depth_ == 0 && name.is_any({"M", "N", "K"});
    if (!is_extent || !token_at(statement, 1).is("=")) return;
    if (const auto passed = passed_extents_.find(name.text); passed != passed_extents_.end() && depth_ == 0) {
      loops_[passed->second].expression.clear();
    }
    loops_.push_back({.line = name.line, .expression = to_source(statement), .bound = bound});
  }

  Variables variables_;
  int depth_ = 0;
  bool has_numels_ = false;
  std::map<std::string_view, size_t> passed_extents_;
  std::vector<Loop> loops_;  ///< an extent that the body overwrites loses its expression, and is dropped
};

}  // namespace

std::vector<Loop> find_triton_loops(const Function& kernel, const Arguments& arguments) {
  return KernelReader().read(kernel, arguments);
}

}  // namespace assay
