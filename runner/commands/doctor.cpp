#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/execute/executor.hpp"
#include "harness/execute/readiness.hpp"
#include "runner/cli/defaults.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/running.hpp"
#include "runner/commands/selection.hpp"

namespace assay {
namespace {

// A compiler's precompiled header takes about a third of it.
constexpr size_t least_free_space = 1024 * mebibyte;

/// What a check found. With advice, it is a warning: assay runs, but not at its best.
struct Diagnosis {
  std::string found;
  std::string advice;
};

bool allows(const Condition& condition, Category category, const Configuration& configuration) {
  return condition.values(category).contains(point_of(configuration)[category]);
}

/// Takes the steps that open a run, one at a time, and goes on past those that fail.
class Examination {
 public:
  explicit Examination(const Options& options) : options_(options), on_spare_cache_(options) {
    // The other checks can then go on if the real cache is broken.
    on_spare_cache_.cache_dir = spare_cache_.path();
    plan_ = draft_plan(on_spare_cache_, options.device.empty() ? "cpu" : options.device);
  }

  /// Returns whether a run can start.
  bool perform() {
    check("assay", &Examination::installation);
    check("cache", &Examination::cache);
    check("tables", &Examination::tables);
    const bool python = check("Python", &Examination::interpreter);
    const bool pytorch = check("PyTorch", &Examination::pytorch, python);
    const bool on_cpu = plan_.device == "cpu";
    const bool compilers = check("compilers", &Examination::compilers, on_cpu || pytorch);
    // Only after the search for a GPU: Inductor's import would start the driver, which no fork survives.
    const bool hooks = check("hooks", &Examination::hooks, pytorch);
    const bool kernel = check("codegen", &Examination::codegen, hooks && compilers);
    if (on_cpu) check("ISA", &Examination::isa, kernel);
    return sound_;
  }

 private:
  bool check(std::string_view subject, Diagnosis (Examination::*step)(), bool possible = true) {
    const auto show = [&](std::string_view state, Style style, const Diagnosis& diagnosis) {
      print(fmt::format("{:<9}", state), style);
      print_line(fmt::format("{:<11}{}", subject, diagnosis.found));
      if (!diagnosis.advice.empty()) print_line(indent(diagnosis.advice, std::string(20, ' ')), Style::cyan);
      std::fflush(stdout);
    };
    if (!possible) {
      show("-", Style::dim, {"not checked, as it needs what failed above"});
      return false;
    }
    try {
      const Diagnosis diagnosis = (this->*step)();
      const bool clean = diagnosis.advice.empty();
      show(clean ? "ok" : "warning", clean ? Style::green : Style::yellow, diagnosis);
      return true;
    } catch (const Error& error) {
      show("BROKEN", Style::red, {error.what(), error.hint()});
      return sound_ = false;
    }
  }

  Diagnosis installation() {
    const fs::path settings = Defaults::load().file;
    return {fmt::format("{}, {} {}{}", ASSAY_VERSION, is_installed() ? "installed in" : "from the checkout",
                        project_folder().string(),
                        settings.empty() ? "" : ", with " + display_path(settings))};
  }

  Diagnosis cache() {
    fs::path folder;
    const std::string elsewhere = "name another folder with --cache-dir or ASSAY_HOME.";
    try {
      folder = cache_folder(options_);
      const TemporaryFolder trial(folder);
      write_file(trial.path() / "trial", "trial");
      fs::permissions(trial.path() / "trial", fs::perms::owner_all);
      if (!find_program(trial.path() / "trial"))
        throw Error(fmt::format("{} is on a file system that runs no code (noexec)", folder.string()));
    } catch (const Error& error) {
      throw Error(error.what(), "Fix that, or " + elsewhere);
    }
    plan_.builder.cache = folder;
    const size_t space = fs::space(folder).available;
    return {fmt::format("{}, with {:.1f} GiB free", folder.string(),
                        static_cast<double>(space) / (1024 * mebibyte)),
            space < least_free_space ? "A run may fill that. Free some space, or " + elsewhere : ""};
  }

  Diagnosis tables() {
    const Expectations expectations = Expectations::load(plan_.tables);
    size_t entries = 0;
    for (const Table& table : expectations.tables()) {
      entries += table.entries.size();
      for (const SeenConfiguration& seen : table.seen) {
        if (allows(seen.condition, Category::device, {.device = plan_.device}))
          seen_.push_back(seen.condition);
      }
    }
    return {fmt::format("{}, with {} {}", count_of(plan_.tables.size(), "table"), entries,
                        entries == 1 ? "entry" : "entries")};
  }

  Diagnosis interpreter() { return {server_.call(request::Hello())}; }

  Diagnosis pytorch() {
    const std::string version = server_.import_pytorch(plan_.device, plan_.builder.cache).torch;
    const auto has_version = [&](const Condition& seen) {
      return allows(seen, Category::torch, {.torch = version});
    };
    if (seen_.empty() || std::ranges::any_of(seen_, has_version)) return {version};
    return {version + ", which the tables were not recorded with",
            "Some results may be unexpected. Look them over, and then `assay update` records them."};
  }

  Diagnosis hooks() {
    server_.call(request::InstallHooks());
    return {"the code generator can be intercepted"};
  }

  Diagnosis compilers() {
    choose_device(options_, server_, plan_);
    Words names;
    for (const Toolchain& toolchain : plan_.toolchains) {
      names.push_back(toolchain.name +
                      (toolchain.compiler.empty() ? "" : fmt::format(" ({})", toolchain.compiler.string())));
    }
    return {fmt::format("{}", fmt::join(names, ", "))};
  }

  Diagnosis codegen() {
    Builder builder(plan_.builder);
    info_ = make_ready(plan_, server_, builder,
                       [](const std::string& status) { print_line("assay: " + status, Style::dim, stderr); });
    if (plan_.device != "cpu") make_executor(plan_, server_, builder, {});
    return {"a probe kernel is emitted, compiles and runs"};
  }

  Diagnosis isa() {
    if (info_.isa != "scalar") return {info_.isa};
    return {"scalar, so no vector code is tested",
            "Unset ATEN_CPU_CAPABILITY, or use a processor with AVX2, AVX-512 or NEON."};
  }

  const Options& options_;
  Options on_spare_cache_;
  Plan plan_;
  TemporaryFolder spare_cache_;
  ForkServer server_;
  std::vector<Condition> seen_;  ///< the tables' `# seen:` lines for the device
  RunInfo info_;
  bool sound_ = true;
};

}  // namespace

int doctor_command(const Options& options) {
  catch_interrupts();
  return Examination(options).perform() ? 0 : 2;
}

}  // namespace assay
