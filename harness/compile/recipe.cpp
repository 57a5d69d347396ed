#include "harness/compile/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/machine.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

bool is_for_linker(std::string_view flag) {
  return flag.starts_with("-l") || flag.starts_with("-L") || flag.starts_with("-Wl,");
}

void append(std::vector<std::string>& words, std::span<const std::string> more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace

Recipe::Recipe(const Toolchain& toolchain, std::span<const std::string> flags, std::string includes)
    : toolchain_(&toolchain), compile_words_{toolchain.compiler}, includes_(std::move(includes)) {
  if (!toolchain.prelude.empty()) {
    includes_.insert(0, fmt::format("#include \"{}\"\n", toolchain.prelude.string()));
  }
  take_flags(flags);
  add_link_flags();
  std::string environment;
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"}) {
    environment += environment_value(name) + '\n';
  }
  key_ = hash_of({fmt::format("{} {}", fmt::join(compile_words_, "\n"), fmt::join(link_words_, "\n")),
                  includes_, toolchain.version_line, stamp_of(std::vector{toolchain.compiler.string()}),
                  environment, processor_identity()});
}

/// A preset's flags win over Inductor's: its folders come first, and its other flags last.
void Recipe::take_flags(std::span<const std::string> flags) {
  const Toolchain& toolchain = *toolchain_;
  const bool native = toolchain.system.empty();
  std::vector<std::string> last;
  for (const auto& flag : toolchain.flags) {
    (flag.starts_with("-I") && flag != "-I" ? compile_words_ : last).push_back(flag);
  }
  if (!native) compile_words_.push_back("-I" + stand_ins_folder().string());
  for (const auto& flag : flags) {
    if (flag.starts_with("-L")) library_folders_.emplace_back(flag.substr(2));
    if (flag == "-shared" || (native && is_for_linker(flag))) {
      link_words_.push_back(flag);
    } else if (!native && flag.starts_with("-I")) {
      // conda keeps this machine's omp.h, and much else, in the same folder as PyTorch's headers.
      last.push_back("-idirafter" + flag.substr(2));
    } else if (native || !(is_for_linker(flag) || flag.ends_with("=native") ||
                           (flag == "-fPIC" && toolchain.system == "windows"))) {
      compile_words_.push_back(flag);
    }
  }
  append(compile_words_, last);
}

/// An unresolved symbol is to fail as the kernel is linked, not later as it is loaded.
void Recipe::add_link_flags() {
  const Toolchain& toolchain = *toolchain_;
  if (toolchain.system.empty()) {
    // Inductor counts on the process for sleef, which conda's PyTorch keeps in a library of its own.
    if (std::ranges::any_of(library_folders_, [](const fs::path& at) {
          return fs::exists(at / "libsleef.so") && fs::exists(at / "libtorch_cpu.so");
        })) {
      link_words_.emplace_back("-lsleef");
    }
    link_words_.emplace_back("-lc10");
    // clang's threads are libomp's. Asked of libgomp, as Inductor links it, each has the number 0.
    if (toolchain.family == "clang") std::erase(link_words_, "-lgomp");
  }
  if (toolchain.system.empty() && toolchain.is_foreign()) {
    // The driver has not loaded PyTorch, and few kernels need it to.
    link_words_.insert(link_words_.begin(), "-Wl,--as-needed");
    search_at_run_time(link_words_, library_folders_);
  }
  if (toolchain.system != "windows") {
    link_words_.insert(link_words_.end(), {"-Wl,--no-undefined", "-Wl,--allow-shlib-undefined"});
  }
  append(link_words_, toolchain.link_flags);
}

Command Recipe::compiler_command() const {
  // Messages are matched in English.
  return {.words = compile_words_, .environment = {{"LC_ALL", "C"}}};
}

Command Recipe::precompile(const fs::path& header, const fs::path& output, const fs::path& depends) const {
  Command command = compiler_command();
  command.words.insert(command.words.end(),
                       {"-c", "-x", "c++-header", header, "-o", output, "-MD", "-MF", depends});
  if (toolchain_->family == "clang") command.words.emplace_back("-fpch-instantiate-templates");
  return command;
}

fs::path Recipe::precompiled_form(const fs::path& header) const {
  return header.string() + (toolchain_->family == "clang" ? ".pch" : ".gch");
}

Command Recipe::compile(const fs::path& header, const std::vector<std::string>& words) const {
  Command command = compiler_command();
  const fs::path& opening = header.empty() ? toolchain_->prelude : header;
  if (!opening.empty()) command.words.insert(command.words.end(), {"-include", opening});
  append(command.words, words);
  return command;
}

Command Recipe::build(const fs::path& source, const fs::path& header, const fs::path& library,
                      std::span<const std::string> libraries) const {
  Command command = compile(header, {source, "-o", library});
  append(command.words, link_words_);
  append(command.words, libraries);
  return command;
}

void search_at_run_time(std::vector<std::string>& words, std::span<const fs::path> folders) {
  // Not -Wl, which would split a path at its commas.
  for (const fs::path& folder : folders) words.insert(words.end(), {"-Xlinker", "-rpath=" + folder.string()});
}

std::string complaint_of(const Completed& compiler) {
  if (compiler.timed_out) return "the compiler ran out of time";
  if (contains(compiler.output, "No space left on device")) {
    throw Error("the compiler found the disk full", "Free some space, or name another --cache-dir.");
  }
  return compiler.output.empty() ? "the compiler " + describe_status(compiler.status) : compiler.output;
}

fs::path stand_ins_folder() { return project_folder() / "harness/kernel_runner/stand_ins"; }

}  // namespace assay
