#include "harness/check/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/check/pattern.hpp"

namespace assay {
namespace {

/// Removes the first line from `text` and returns it. Unlike `split_lines`, this takes no memory.
std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

constexpr std::string_view log_tag = " [__output_code]";

/// Removes a prefix such as "[rank1]:V0102 03:04:05.678000 91 graph.py:7] [0/0] [__output_code] "
/// and returns who wrote the line. A line without the tag is left alone.
std::optional<std::string> take_log_prefix(std::string_view& line) {
  static const Pattern rank(R"(\[rank\d+\])");
  static const Pattern time_and_process(R"(:\d\d\.\d+ \d+ )");
  const size_t tag = line.find(log_tag);
  if (tag == std::string_view::npos) return std::nullopt;
  const std::string_view prefix = line.substr(0, tag);
  line.remove_prefix(tag + log_tag.size());
  if (line.starts_with(' ')) line.remove_prefix(1);
  std::string writer;
  if (const auto found = rank.find<1>(prefix)) writer = (*found)[0];
  if (const auto found = time_and_process.find<1>(prefix))
    writer += (*found)[0].substr((*found)[0].find(' '));
  return writer;
}

Language guess_language(std::string_view text) {
  static const Pattern cpp(R"((?m)^[ \t]*(?:#include\b|extern "C"))");
  static const Pattern python(R"((?m)^[ \t]*(?:def \w+\(|import \w|from [\w.]+ import ))");
  static const Pattern likely_cpp(R"((?m);[ \t]*$|\bvoid \w+\()");
  if (cpp.occurs_in(text)) return Language::cpp;
  return !python.occurs_in(text) && likely_cpp.occurs_in(text) ? Language::cpp : Language::python;
}

}  // namespace

std::vector<Graph> split_graphs(std::string_view text, const std::string& file) {
  static const Pattern log_line(R"((?m)\d\](?: \[[^\]\r\n]*\])* \[__output_code\])");
  text = without_bom(text);
  const bool is_log = log_line.occurs_in(text);
  std::vector<Graph> graphs;
  std::map<std::string, size_t> open_graphs;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    const std::optional<std::string> writer = is_log ? take_log_prefix(line) : "";
    if (!writer) continue;
    const bool is_message =
        line.starts_with("Output code") || (is_log && contains(line, " code written to: "));
    if (is_message || line.starts_with("# AOT ID: ")) open_graphs.erase(*writer);
    if (is_message || (trim(line).empty() && !open_graphs.contains(*writer))) continue;

    const auto [place, is_new] = open_graphs.try_emplace(*writer, graphs.size());
    if (is_new) graphs.emplace_back();
    Graph& graph = graphs[place->second];
    if (graph.text.size() + line.size() > graph_limit) {
      throw Error(
          fmt::format("{}:{}: one graph's code is larger than {} MiB", file, number, graph_limit >> 20),
          "Check its kernels in separate files.");
    }
    graph.text.append(line).push_back('\n');
    graph.lines.push_back(number);
  }
  return graphs;
}

std::vector<Section> split_sections(std::string_view graph) {
  static const Pattern kernel_opening(R"(^\s*(?:(\w+) = )?async_compile\.(\w+)\(.*'''\s*$)");
  // An indented triple quote opens a docstring, unless the call that it stands in goes on.
  static const Pattern fence(R"(^(?:r?'''|r?"""|\s+'''[,)]))");
  std::vector<Section> sections;
  Section section{.text = graph};
  std::optional<Language> language;
  bool autotuning = false;
  const auto close = [&](std::string_view next) {
    section.text = {section.text.begin(), next.begin()};
    section.language = language ? *language : guess_language(section.text);
    section.autotuning = autotuning;
    sections.push_back(section);
  };

  for (int next_line = 1; !graph.empty(); ++next_line) {
    const std::string_view line = take_line(graph);
    if (line.starts_with("Compile-time auto-tuning block")) autotuning = true;
    if (!contains(line, "'''") && !contains(line, R"(""")")) continue;
    const auto opening = kernel_opening.find<3>(line);
    if (!opening && !fence.occurs_in(line)) continue;
    close(line);
    if (line.starts_with(R"(""")")) autotuning = false;
    section = {.text = graph, .first_line = next_line};
    language.reset();
    if (opening) {
      section.name = (*opening)[1];
      language = (*opening)[2].starts_with("cpp") ? Language::cpp : Language::python;
    }
  }
  close(graph);
  return sections;
}

}  // namespace assay
