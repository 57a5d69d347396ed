#include "harness/compile/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/error.hpp"
#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"

namespace assay {
namespace {

Command program_command(const Recipe& recipe, const fs::path& source, const std::string& program) {
  const Toolchain& toolchain = recipe.toolchain();
  Command command{{toolchain.compiler, "-std=c++17", source, "-o", program, "-L."}};
  auto& words = command.words;
  for (const auto* flags : {&toolchain.flags, &toolchain.link_flags, &toolchain.driver_flags}) {
    words.insert(words.end(), flags->begin(), flags->end());
  }
  if (toolchain.system == "windows") return command;
  words.insert(words.end(), {"-ldl", "-pthread", "-Wl,-rpath,$ORIGIN"});
  if (!toolchain.system.empty()) return command;
  // PyTorch's libraries may need a newer C++ runtime than the compiler's, and the first one loaded stays.
  search_at_run_time(words, recipe.library_folders());
  return command;
}

Command stand_in_command(const Recipe& recipe, const fs::path& source, const std::string& library) {
  Command command = recipe.build(source, "", library);
  command.words.insert(command.words.end(), {"-O0", "-DEXPORT_AOTI_FUNCTIONS"});
  // Like MSVC, export only what is declared for export.
  if (recipe.toolchain().system == "windows") command.words.emplace_back("-Wl,--exclude-all-symbols");
  return command;
}

void run_step(const Toolchain& toolchain, Command command, const fs::path& folder) {
  command.folder = folder;
  const Completed compiler = run_program(command, Duration(900));
  if (compiler.succeeded()) return;
  throw Error(fmt::format("{} ({}) cannot build the driver that runs its kernels\n{}", toolchain.name,
                          toolchain.compiler.string(), indent(compiler.output.substr(0, 2000), "    ")),
              "Install what is missing, or fix the preset's flags.");
}

}  // namespace

Driver build_driver(const Recipe& recipe, const std::string& fingerprint, const fs::path& cache,
                    const fs::path& scratch) {
  const Toolchain& toolchain = recipe.toolchain();
  const bool windows = toolchain.system == "windows";
  const fs::path source = project_folder() / "harness/kernel_runner/main.cpp";
  const fs::path stand_in_source = stand_ins_folder() / "libtorch.cc";
  const std::string program = windows ? "driver.exe" : "driver";
  const std::string stand_in = windows ? "assay_torch.dll" : "libassay_torch.so";

  std::vector<Command> steps{program_command(recipe, source, program)};
  if (!toolchain.system.empty()) steps.push_back(stand_in_command(recipe, stand_in_source, stand_in));
  const fs::path folder = cache / "drivers" /
                          hash_of({fingerprint, read_file(source), read_file(stand_in_source),
                                   fmt::format("{}", fmt::join(steps[0].words, "\n"))});
  std::vector<std::string> files{folder / program, folder / stand_in};
  for (const fs::path& library : toolchain.runtime) files.push_back(folder / library.filename());

  const Descriptor lock = lock_file(folder / "lock", true);
  if (!fs::exists(folder / "stamp") || read_file(folder / "stamp") != stamp_of(files)) {
    for (const std::string& file : files) fs::remove(file);
    for (const fs::path& library : toolchain.runtime)
      fs::create_symlink(library, folder / library.filename());
    for (const Command& step : steps) run_step(toolchain, step, folder);
    write_file(folder / "stamp", stamp_of(files));
  }
  fs::last_write_time(folder, fs::file_time_type::clock::now());

  Driver driver{
      .command = {.words = toolchain.launcher, .environment = toolchain.environment, .folder = scratch}};
  driver.command.words.push_back(folder / program);
  if (toolchain.system.empty()) return driver;
  driver.stand_in = folder / stand_in;
  driver.libraries = {"-L" + folder.string(), "-lassay_torch"};
  if (!windows) search_at_run_time(driver.libraries, {&folder, 1});
  return driver;
}

}  // namespace assay
