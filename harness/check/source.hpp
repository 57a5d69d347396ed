#pragma once

#include <string>
#include <string_view>
#include <vector>

// Takes a file apart: a log into graphs, and a graph into stretches of one language.
namespace assay {

/// Far above any real graph. It bounds the memory that tokens take.
constexpr size_t graph_limit = size_t{32} << 20;

/// The code of one graph, without log prefixes and with LF as its only line end.
struct Graph {
  std::string text;
  std::vector<int> lines;  ///< for each line of `text`, its number in the file
};

/// The graphs in the order in which they begin. In a TORCH_LOGS log, the lines of each process are
/// kept apart and all other lines are dropped. Throws an Error for a graph above `graph_limit`.
std::vector<Graph> split_graphs(std::string_view text, const std::string& file);

enum class Language { cpp, python };

struct Section {
  std::string_view text;
  int first_line = 0;  ///< an index into the graph's `lines`
  Language language = Language::python;
  std::string_view name;    ///< what the wrapper calls the kernel in it, if it is one kernel's source
  bool autotuning = false;  ///< part of the script that tunes kernels on example sizes
};

/// Cuts a graph at the triple quotes in which a wrapper embeds other code.
std::vector<Section> split_sections(std::string_view graph);

}  // namespace assay
