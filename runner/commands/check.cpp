#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/check/analysis.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

constexpr size_t file_limit = 256 * mebibyte;

/// A file's text in UTF-8. Windows PowerShell saves a redirected log as UTF-16.
std::string read_emitted_code(const std::string& path) {
  std::string bytes = read_file(path, file_limit);
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::u16string units(bytes.size() / 2, u'\0');
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  if (units[0] != u'\ufeff') ::swab(bytes.data(), units.data(), 2 * std::ssize(units));
  try {
    return fs::path(units.substr(1))
        .string();  // The standard library's one converter that is not deprecated.
  } catch (const fs::filesystem_error&) {
    throw Error(fmt::format("{} starts as UTF-16, but is not valid UTF-16", path), "Save it as UTF-8.");
  }
}

struct CheckedKernel {
  std::string name;
  size_t graph = 0;  ///< counted from 1
  std::vector<Loop> loops;
};

struct CheckedFile {
  std::string path;
  size_t graphs = 0;
  std::vector<CheckedKernel> kernels;
  std::optional<Finding> finding;
  bool upstream_check = false;
};

CheckedFile check_file(const std::string& path) {
  const std::string text = read_emitted_code(path);
  if (text.find('\0') != std::string::npos) {
    throw Error(fmt::format("{} is a binary file", path),
                "Give the source that Inductor emitted: TORCH_LOGS=output_code prints it.");
  }
  std::vector<Analysis> graphs = analyse_graphs(text, path);
  CheckedFile file{.path = path, .finding = check_dynamic(graphs)};
  for (Analysis& graph : graphs) {
    ++file.graphs;
    file.upstream_check = file.upstream_check || graph.upstream_check;
    std::map<std::string, size_t> places;
    for (const std::string& name : graph.kernels) {
      if (places.try_emplace(name, file.kernels.size()).second)
        file.kernels.push_back({name, file.graphs, {}});
    }
    for (Loop& loop : graph.loops) file.kernels[places.at(loop.kernel)].loops.push_back(std::move(loop));
  }
  return file;
}

void print_json(const CheckedFile& file) {
  Json kernels = Json::array();
  for (const CheckedKernel& kernel : file.kernels) {
    Json loops = Json::array();
    for (const Loop& loop : kernel.loops) {
      loops.push_back({{"line", loop.line}, {"bound", name_of(loop.bound)}, {"expression", loop.expression}});
    }
    kernels.push_back({{"name", kernel.name}, {"graph", kernel.graph}, {"loops", std::move(loops)}});
  }
  print_line(to_text({{"file", file.path},
                      {"dynamic", !file.finding},
                      {"failure", file.finding ? Json(name_of(file.finding->kind)) : Json()},
                      {"upstream_check", file.upstream_check},
                      {"kernels", std::move(kernels)}}));
}

Style style_of(Bound bound) {
  if (bound == Bound::fixed) return Style::yellow;
  return bound == Bound::symbolic ? Style::green : Style::cyan;
}

void print_kernels(const CheckedFile& file) {
  size_t line_width = 0;
  size_t class_width = 0;
  for (const CheckedKernel& kernel : file.kernels) {
    for (const Loop& loop : kernel.loops) {
      line_width = std::max(line_width, std::to_string(loop.line).size());
      class_width = std::max(class_width, name_of(loop.bound).size());
    }
  }
  for (const CheckedKernel& kernel : file.kernels) {
    print("  " + kernel.name);
    print_line(file.graphs > 1 ? fmt::format(" (graph {})", kernel.graph) : "", Style::dim);
    if (kernel.loops.empty()) print_line("    no loop", Style::dim);
    for (const Loop& loop : kernel.loops) {
      print(fmt::format("    line {:>{}}  ", loop.line, line_width), Style::dim);
      print(fmt::format("{:<{}}  ", name_of(loop.bound), class_width), style_of(loop.bound));
      print_line(loop.expression);
    }
  }
}

void print_text(const CheckedFile& file) {
  print_line(file.path, Style::bold);
  print_kernels(file);
  if (file.finding) {
    print_line(fmt::format("  not dynamic, {}: {}", name_of(file.finding->kind), file.finding->message),
               Style::red);
  } else {
    print_line("  dynamic", Style::green);
  }
  if (file.upstream_check == !file.finding) {
    print_line("  PyTorch's own check agrees", Style::dim);
  } else {
    print_line(file.upstream_check ? "  PyTorch's own check disagrees: it passes this code"
                                   : "  PyTorch's own check disagrees: it fails this code",
               Style::yellow);
  }
}

}  // namespace

int check_command(const Options& options) {
  size_t checked = 0;
  size_t dynamic = 0;
  for (const std::string& path : options.arguments) {
    try {
      const CheckedFile file = check_file(path);
      if (options.json) {
        print_json(file);
      } else {
        if (checked > 0) print_line();
        print_text(file);
      }
      ++checked;
      if (!file.finding) ++dynamic;
    } catch (const Error& error) {
      // One bad file does not cost the answers for the others.
      print_error(error.what(), error.hint());
    }
  }
  if (checked > 1 && !options.json) print_line(fmt::format("\n{} of {} files are dynamic", dynamic, checked));
  if (checked < options.arguments.size()) return 2;
  return dynamic == checked ? 0 : 1;
}

}  // namespace assay
