#include "harness/changes/circumstances.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <unistd.h>

#include <set>

#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/machine.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {
namespace {

const std::string all_variables = "the variables";

/// Native code reads variables unseen, so each counts, but those that only tell one shell or job from
/// another.
bool names_only_a_session(const std::string& variable) {
  static const RE2 names(
      R"(_|SHLVL|(OLD)?PWD|PS\d|COLUMNS|LINES|NO_COLOR|COLORTERM|TERM(_\w+)?|TMUX\w*|STY|WINDOW(ID)?|GPG_TTY|)"
      R"(SSH_\w+|XDG_SESSION_\w+|VSCODE_\w+|HOSTNAME|SLURM\w+|PYTEST_CURRENT_TEST|ASSAY_COMMAND)");
  return RE2::FullMatch(variable, names);
}

void add_variables(Circumstances& circumstances) {
  std::set<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (names_only_a_session(name)) continue;
    entries.insert(text);
    // Enough to name the one that has changed, and too little to guess a secret from.
    circumstances["the variable " + name] = hash_of({text}).substr(0, 2);
  }
  circumstances[all_variables] = hash_of({fmt::format("{}", entries)});
}

std::string identity_of(const Toolchain& toolchain) {
  return fmt::format("{}", std::tuple(toolchain.name, toolchain.skip_reason, toolchain.compiler.string(),
                                      toolchain.version_line, toolchain.target(), toolchain.isa,
                                      toolchain.platforms, toolchain.reach, toolchain.prelude.string(),
                                      toolchain.flags, toolchain.link_flags, toolchain.wants_driver,
                                      toolchain.driver_flags, toolchain.launcher, toolchain.environment));
}

}  // namespace

Circumstances circumstances_of(const Plan& plan, const Words& options) {
  std::string toolchains = identity_of(plan.host_compiler);
  for (const Toolchain& toolchain : plan.toolchains) toolchains += identity_of(toolchain);
  Circumstances circumstances{{"assay itself", stamp_of(Words{"/proc/self/exe", ForkServer::program()})},
                              {"the choice of options", hash_of({plan.device, fmt::format("{}", options)})},
                              {"the choice of toolchains", hash_of({toolchains})},
                              {"the processor", hash_of({processor_identity()})},
                              {"the working folder", hash_of({fs::current_path().string()})}};
  add_variables(circumstances);
  return circumstances;
}

std::string describe_difference(const Circumstances& then, const Circumstances& now) {
  if (then == now) return "";
  for (const auto& [one, other] : {std::pair{&now, &then}, {&then, &now}}) {
    for (const auto& entry : *one) {
      const auto found = other->find(entry.first);
      if (entry.first != all_variables && (found == other->end() || *found != entry))
        return entry.first + " has changed";
    }
  }
  return "an environment variable has changed";
}

}  // namespace assay
