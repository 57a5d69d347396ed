#include <map>

#include "harness/check/kernel.hpp"
#include "harness/check/pattern.hpp"
#include "harness/check/variables.hpp"

namespace assay {
namespace {

struct Statement {
  size_t indentation = 0;
  Tokens tokens;
};

std::vector<Statement> split_statements(Tokens tokens) {
  std::vector<Statement> statements;
  for (size_t start = 0, end = 0; start < tokens.size(); start = end) {
    end = start + 1;
    while (end < tokens.size() && !tokens[end].is_newline()) ++end;
    if (end > start + 1)
      statements.push_back({tokens[start].text.size(), tokens.subspan(start + 1, end - start - 1)});
  }
  return statements;
}

/// xnumel, r0_numel, the older rnumel, and a combo kernel's xnumel_1.
bool is_numel(const Token& token) {
  static const Pattern numel(R"((?:[xyzr]|r\d+_)numel(?:_\d+)?)");
  return numel.matches(token.text);
}

class KernelReader {
 public:
  std::vector<Loop> read(const Function& kernel, const Arguments& arguments) {
    read_parameters(kernel, arguments);
    for (const Statement& statement : split_statements(kernel.body)) {
      while (!blocks_.empty() && statement.indentation <= blocks_.back().indentation) close_block();
      if (statement.tokens[0].is_any({"for", "while", "if", "elif", "else"})) {
        read_header(statement);
      } else {
        read_assignment(statement.tokens);
      }
    }
    while (!blocks_.empty()) close_block();
    std::erase_if(loops_, [](const Loop& loop) { return loop.expression.empty(); });
    return std::move(loops_);
  }

 private:
  struct Block {
    size_t indentation = 0;
    Bound control = Bound::fixed;
    std::optional<size_t> loop;  ///< if it is a `while`
    Tokens condition;
  };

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

  void read_header(const Statement& statement) {
    const Token& keyword = statement.tokens[0];
    const Tokens header = statement.tokens.subspan(1, find_outer(statement.tokens, {":"}) - 1);
    Block block{.indentation = statement.indentation, .condition = header};
    if (keyword.is("for")) {
      block.control = read_for(keyword, header);
    } else {
      block.control =
          join(variables_.evaluate(header), keyword.is_any({"elif", "else"}) ? last_control_ : Bound::fixed);
    }
    if (keyword.is("while")) {
      block.loop = loops_.size();
      loops_.push_back({.line = keyword.line, .expression = to_source(header), .bound = block.control});
    }
    variables_.open_scope(block.control);
    blocks_.push_back(block);
    read_assignment(statement.tokens.subspan(std::min(header.size() + 2, statement.tokens.size())));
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
                                          : !has_numels_ && blocks_.empty() && name.is_any({"M", "N", "K"});
    if (!is_extent || !token_at(statement, 1).is("=")) return;
    if (const auto passed = passed_extents_.find(name.text);
        passed != passed_extents_.end() && blocks_.empty()) {
      loops_[passed->second].expression.clear();
    }
    loops_.push_back({.line = name.line, .expression = to_source(statement), .bound = bound});
  }

  void close_block() {
    const Block block = blocks_.back();
    blocks_.pop_back();
    if (block.loop) loops_[*block.loop].bound = join(block.control, variables_.evaluate(block.condition));
    variables_.close_scope();
    last_control_ = block.control;
  }

  Variables variables_;
  std::vector<Block> blocks_;
  Bound last_control_ = Bound::fixed;
  bool has_numels_ = false;
  std::map<std::string_view, size_t> passed_extents_;
  std::vector<Loop> loops_;  ///< an extent that the body overwrites loses its expression, and is dropped
};

}  // namespace

std::vector<Function> find_triton_functions(Tokens tokens) {
  const std::vector<Statement> statements = split_statements(tokens);
  std::vector<Function> functions;
  bool jit = false;
  bool tuned = false;
  for (size_t i = 0; i < statements.size(); ++i) {
    const auto [indentation, head] = statements[i];
    if (head[0].is("@")) {
      jit = jit || token_at(head, 3).is("jit");
      tuned = tuned || token_at(head, 1).is("triton_heuristics");
      continue;
    }
    if (jit && head[0].is("def") && token_at(head, 2).is("(")) {
      while (i + 1 < statements.size() && statements[i + 1].indentation > indentation) ++i;
      const Tokens body(head.end(), statements[i].tokens.end());
      functions.push_back({head[1].text, head[1].line, inside(head, 2), body, tuned});
    }
    jit = tuned = false;
  }
  // Inductor marks a kernel with its heuristics. Where those were cut off, only a helper's name tells.
  if (std::ranges::none_of(functions, &Function::is_kernel)) {
    for (Function& function : functions) function.is_kernel = !function.name.starts_with('_');
  }
  return functions;
}

std::vector<Loop> find_triton_loops(const Function& kernel, const Arguments& arguments) {
  return KernelReader().read(kernel, arguments);
}

}  // namespace assay
