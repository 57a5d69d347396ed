#include "harness/check/unit.hpp"

#include <set>

namespace assay {
namespace {

/// The function that `head`, the tokens before a brace, declares, if any.
std::optional<Function> parse_head(Tokens head) {
  size_t open = 0;
  for (size_t i = 0; i < head.size(); i = step_over(head, i)) {
    if (head[i].is("(")) open = i;
  }
  const Token& name = token_at(head, open - 1);
  if (!name.is_name()) return std::nullopt;
  // A wrapper exports functions too, but they return something or belong to AOTInductor's interface.
  const bool is_exported =
      has_outer(head, {R"("C")"}) && !name.text.starts_with("AOTI") && !name.text.starts_with("aoti");
  const bool is_kernel = token_at(head, open - 2).is("void") &&
                         (is_exported || name.is("kernel") || name.text.starts_with("cpp_fused"));
  return Function{
      .name = name.text, .line = name.line, .parameters = inside(head, open), .is_kernel = is_kernel};
}

std::vector<Function> find_cpp_functions(Tokens tokens) {
  std::vector<Function> functions;
  size_t start = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_any({";", "{", "}"})) continue;
    // Any other brace opens a namespace or a class, which may hold functions.
    if (auto function = tokens[i].is("{") ? parse_head(tokens.subspan(start, i - start)) : std::nullopt) {
      // A file that was cut short still shows its loops.
      function->body = tokens[i].reach > 0 ? inside(tokens, i) : tokens.subspan(i + 1);
      i += function->body.size() + 1;
      functions.push_back(*function);
    }
    start = i + 1;
  }
  return functions;
}

struct PythonLine {
  size_t indentation = 0;
  Tokens tokens;
};

std::vector<PythonLine> split_python_lines(Tokens tokens) {
  std::vector<PythonLine> lines;
  for (size_t start = 0, end = 0; start < tokens.size(); start = end) {
    end = start + 1;
    while (end < tokens.size() && !tokens[end].is_newline()) ++end;
    if (end > start + 1)
      lines.push_back({tokens[start].text.size(), tokens.subspan(start + 1, end - start - 1)});
  }
  return lines;
}

std::vector<Function> find_triton_functions(Tokens tokens) {
  const std::vector<PythonLine> lines = split_python_lines(tokens);
  std::vector<Function> functions;
  bool jit = false;
  bool tuned = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto [indentation, head] = lines[i];
    if (head[0].is("@")) {
      jit = jit || token_at(head, 3).is("jit");
      tuned = tuned || token_at(head, 1).is("triton_heuristics");
      continue;
    }
    if (jit && head[0].is("def") && token_at(head, 2).is("(")) {
      while (i + 1 < lines.size() && lines[i + 1].indentation > indentation) ++i;
      const Tokens body(head.end(), lines[i].tokens.end());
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

}  // namespace

std::vector<Unit> parse_units(std::string_view graph) {
  const std::vector<Section> sections = split_sections(graph);
  std::set<std::string_view> defined;
  for (const Section& section : sections) {
    if (!section.autotuning) defined.insert(section.name);
  }
  std::vector<Unit> units;
  for (const Section& section : sections) {
    // The tuning script's calls pass example sizes, and its kernels may be copies.
    if (section.autotuning && (section.name.empty() || defined.contains(section.name))) continue;
    Unit& unit = units.emplace_back(Unit{section, tokenise(section), {}});
    unit.functions = section.language == Language::cpp ? find_cpp_functions(unit.tokens)
                                                       : find_triton_functions(unit.tokens);
  }
  return units;
}

}  // namespace assay
