#include <fmt/format.h>

#include "harness/base/interrupt.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/failure.hpp"
#include "runner/print/progress.hpp"

namespace assay {
namespace {

void print_outcome(const FailingProgram& failing, const Repro& repro) {
  print_line();
  print_line(indent(failing.program.source, "    "));
  print_line();
  print_line(fmt::format("{}: {}", name_of(failing.signature.kind), failing.finding().message));
  if (repro.script_shows_it) {
    print_line(display_path(repro.script) + " shows it under plain torch.compile", Style::green);
  } else {
    print_line(display_path(repro.script) + " does not show it under plain torch.compile on this machine",
               repro.is_confirmed() ? Style::plain : Style::red);
  }
  if (!repro.cpp.empty()) {
    print_line(fmt::format("{} shows it with {}: sh {}", display_path(repro.cpp), failing.toolchain().name,
                           shell_quote(display_path(repro.command))),
               Style::green);
  }
  if (!repro.is_confirmed()) print_line(indent(repro.script_output.substr(0, 4000), "    "), Style::dim);
}

}  // namespace

int reduce_command(const Options& given) {
  catch_interrupts();
  const NamedFailure failure(given, "reduce");
  Reducer reducer(failure);
  print_line(fmt::format("reducing the {} of {}", name_of(failure.finding().kind), title_of(failure.result)),
             Style::bold);
  ForkServer server;
  const Plan plan = failure.plan(server);
  Progress progress;
  const auto say = [&](const std::string& text) { progress.on_status(text); };
  FuzzSession session(plan, server, say);
  const auto [failing, repro] = reducer.reduce(session, say);
  print_outcome(failing, repro);
  return repro.is_confirmed() ? 0 : 1;
}

}  // namespace assay
