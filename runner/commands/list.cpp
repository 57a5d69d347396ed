#include <fmt/format.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/selection.hpp"

namespace assay {

int list_command(const Options& options) {
  catch_interrupts();
  const Selection selection(options);
  ForkServer server;
  const std::vector<Test> tests = selection.pick(server, true).tests;
  size_t width = 0;
  for (const Test& test : tests) width = std::max(width, std::min<size_t>(test.case_name.size(), 48));
  int status = 0;
  for (const Test& test : tests) {
    if (test.load_failure) {
      print_error(test.load_failure->message, test.load_failure->detail);
      status = 1;
    } else if (options.json) {
      print_line(to_text({{"case", test.case_name},
                          {"dtype", test.dtype},
                          {"device", selection.device()},
                          {"file", test.location()},
                          {"line", test.line}}));
    } else {
      print(fmt::format("{:<{}}  {:<8}  {}  ", test.case_name, width, test.dtype, selection.device()));
      print_line(fmt::format("{}:{}", display_path(test.location()), test.line), Style::dim);
    }
  }
  return status;
}

}  // namespace assay
