#include "harness/model/coverage.hpp"

#include <fmt/format.h>

#include "harness/base/terminal.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

/// Names in lines that fit the terminal.
void print_names(const std::vector<std::string>& names) {
  const auto width = static_cast<size_t>(terminal_width());
  std::string line;
  for (const std::string& name : names) {
    if (!line.empty() && line.size() + 1 + name.size() >= width) print_line(std::exchange(line, ""));
    line += (line.empty() ? "    " : " ") + name;
  }
  print_line(line);
}

void print_group(const std::string& title, const Coverage::Group& group) {
  const auto [exercised, reachable, all] = Coverage::tally(group);
  const double share = static_cast<double>(exercised) / static_cast<double>(std::max<size_t>(reachable, 1));
  print_line(fmt::format("{}: {} exercised of {} that the CPU can reach ({:.1f}%), and of {} in all", title,
                         exercised, reachable, 100 * share, all),
             Style::bold);
  std::map<std::string, std::vector<std::string>> missed;
  for (const auto& [name, item] : group) {
    if (item.exercised_by.empty()) missed[item.out_of_reach].push_back(name);
  }
  for (const auto& [reason, names] : missed) {
    print_line(fmt::format("  {} {}", names.size(),
                           reason.empty() ? "not exercised:" : fmt::format("out of reach, as {}:", reason)),
               reason.empty() ? Style::yellow : Style::dim);
    print_names(names);
  }
}

}  // namespace

int coverage_command(const Options& options) {
  Coverage coverage =
      Coverage::load(options.arguments.empty() ? options.out : run_named(options.arguments[0], options));
  for (size_t at = 1; at < options.arguments.size(); ++at)
    coverage.merge(Coverage::load(run_named(options.arguments[at], options)));
  if (options.json) {
    print_line(to_text(coverage.to_json()));
  } else {
    for (const auto& [title, group] : coverage.groups) print_group(title, group);
  }
  return 0;
}

}  // namespace assay
