#include "harness/check/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>

#include "harness/base/text.hpp"
#include "harness/check/calls.hpp"
#include "harness/check/loops.hpp"
#include "harness/check/pattern.hpp"
#include "harness/check/source.hpp"

namespace assay {
namespace {

/// Each loop holds a copy of its kernel's name, so a name is cut here.
constexpr size_t name_limit = 1000;

Calls find_kernel_calls(const std::vector<Unit>& units) {
  Calls calls;
  for (const Unit& unit : units) {
    for (const Function& function : unit.functions) {
      if (function.is_kernel) calls.try_emplace(unit.name_of(function));
    }
  }
  WrapperReader reader(calls);
  for (const Unit& unit : units) {
    if (!unit.section.name.empty()) continue;
    Tokens rest = unit.tokens;
    for (const Function& function : unit.functions) {
      if (!function.is_kernel) continue;
      reader.read({rest.begin(), function.body.begin()});
      rest = {function.body.end(), rest.end()};
    }
    reader.read(rest);
  }
  return calls;
}

/// The loops of the unit's kernels and of the helpers that they call, such as a GEMM's micro-kernel.
std::vector<Loop> find_loops(const Unit& unit, const Calls& kernel_calls) {
  Calls helpers;
  for (const Function& function : unit.functions) {
    if (!function.is_kernel) helpers.try_emplace(function.name);
  }
  std::vector<Loop> loops;
  std::string_view kernel;
  // A helper stands before its callers, so going backwards meets all its calls first.
  for (const Function& function : std::views::reverse(unit.functions)) {
    if (function.is_kernel) kernel = unit.name_of(function);
    const Arguments& given = function.is_kernel ? kernel_calls.at(kernel) : helpers.at(function.name);
    if (!function.is_kernel && !given.called) continue;
    for (Loop& loop : unit.section.language == Language::cpp ? find_cpp_loops(function, given, helpers)
                                                             : find_triton_loops(function, given)) {
      loop.kernel = kernel.substr(0, name_limit);
      loops.push_back(std::move(loop));
    }
  }
  std::ranges::stable_sort(loops, {}, &Loop::line);
  return loops;
}

/// What `_check_has_dynamic_shape` asks on the CPU, and what PyTorch's suite asks on a GPU.
bool passes_upstream_check(std::string_view graph, bool has_triton) {
  static const Pattern size_between_semicolons(";.*ks.*;");
  if (has_triton) return contains(graph, "def triton");
  return std::ranges::any_of(split_lines(graph), [](std::string_view line) {
    return contains(line, "for(") && size_between_semicolons.occurs_in(line);
  });
}

Analysis analyse_graph(const Graph& graph, const std::string& file) {
  const std::vector<Unit> units = parse_units(graph.text);
  const Calls calls = find_kernel_calls(units);
  Analysis analysis;
  bool has_triton = false;
  for (const Unit& unit : units) {
    for (const Function& function : unit.functions) {
      if (!function.is_kernel) continue;
      analysis.kernels.emplace_back(unit.name_of(function).substr(0, name_limit));
      has_triton = has_triton || unit.section.language == Language::python;
    }
    for (Loop& loop : find_loops(unit, calls)) {
      loop.file = file;
      loop.line = graph.lines.at(loop.line);
      analysis.loops.push_back(std::move(loop));
    }
  }
  analysis.upstream_check = passes_upstream_check(graph.text, has_triton);
  return analysis;
}

}  // namespace

std::vector<Analysis> analyse_graphs(std::string_view code, const std::string& file) {
  std::vector<Analysis> graphs;
  for (const Graph& graph : split_graphs(code, file)) graphs.push_back(analyse_graph(graph, file));
  return graphs;
}

Analysis analyse(std::string_view code, const std::string& file) {
  Analysis whole;
  for (Analysis& graph : analyse_graphs(code, file)) {
    std::ranges::move(graph.kernels, std::back_inserter(whole.kernels));
    std::ranges::move(graph.loops, std::back_inserter(whole.loops));
    whole.upstream_check = whole.upstream_check || graph.upstream_check;
  }
  return whole;
}

std::optional<Finding> check_dynamic(std::span<const Analysis> graphs) {
  size_t kernels = 0;
  size_t loops = 0;
  const Loop* first = nullptr;
  for (const Analysis& graph : graphs) {
    kernels += graph.kernels.size();
    loops += graph.loops.size();
    for (const Loop& loop : graph.loops) {
      if (loop.bound != Bound::fixed) return std::nullopt;
      if (first == nullptr) first = &loop;
    }
  }
  if (kernels == 0) return Finding{.kind = Kind::no_kernel, .message = "the code holds no kernel"};
  if (first == nullptr) {
    return Finding{.kind = Kind::no_loop, .message = count_of(kernels, "kernel") + ", but no loop"};
  }
  return Finding{.kind = Kind::static_loop,
                 .message = fmt::format("no bound depends on a symbolic size ({} in {})",
                                        count_of(loops, "loop"), count_of(kernels, "kernel")),
                 .file = first->file,
                 .line = first->line};
}

}  // namespace assay
