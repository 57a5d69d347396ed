#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/result.hpp"

namespace assay {

/// What the check sees in one piece of emitted code.
struct Analysis {
  std::vector<std::string> kernels;  ///< their names, in order
  std::vector<Loop> loops;           ///< in order, with lines counted in the text that was given
  bool upstream_check = false;       ///< whether PyTorch's own check takes the code for dynamic
};

/// Finds the kernels and classes their loops. `code` is a graph as Inductor emits it (C++ or Triton
/// kernels inside any wrapper), a log that holds such graphs, or a bare kernel. Loops carry `file`.
/// Any bytes are accepted, in linear time; only a graph above 32 MiB gives an Error.
Analysis analyse(std::string_view code, const std::string& file);

/// The same, with each graph of a log apart, since graphs reuse the names of kernels.
std::vector<Analysis> analyse_graphs(std::string_view code, const std::string& file);

/// The no-kernel, no-loop or static-loop finding for the graphs of one test, if they earn one.
std::optional<Finding> check_dynamic(std::span<const Analysis> graphs);

}  // namespace assay
