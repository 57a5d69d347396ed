#include "harness/compile/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/file_stamps.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/machine.hpp"

namespace assay {
namespace {

bool is_for_linker(std::string_view flag) {
  return flag == "-shared" || flag.starts_with("-l") || flag.starts_with("-L") || flag.starts_with("-Wl,");
}

/// An unresolved symbol is to fail as the kernel is linked, not later as it is loaded. Inductor
/// counts on the process for sleef, which conda's PyTorch keeps in a library of its own.
void demand_all_symbols(std::vector<std::string>& words) {
  const bool separate_sleef = std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with("-L") && fs::exists(fs::path(word.substr(2)) / "libsleef.so");
  });
  if (separate_sleef) words.emplace_back("-lsleef");
  words.insert(words.end(), {"-lc10", "-Wl,--no-undefined", "-Wl,--allow-shlib-undefined"});
}

}  // namespace

Recipe::Recipe(const Toolchain& toolchain, std::span<const std::string> flags, std::string includes)
    : compile_words_{toolchain.compiler},
      includes_(std::move(includes)),
      clang_(toolchain.family == "clang") {
  for (const auto& flag : flags) (is_for_linker(flag) ? link_words_ : compile_words_).push_back(flag);
  demand_all_symbols(link_words_);
  std::string environment;
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"}) {
    environment += environment_value(name) + '\n';
  }
  key_ = hash_of({fmt::format("{} {}", fmt::join(compile_words_, "\n"), fmt::join(link_words_, "\n")),
                  includes_, toolchain.version_line, stamp_of(std::vector{toolchain.compiler.string()}),
                  environment, processor_identity()});
}

Command Recipe::precompile(const fs::path& header, const fs::path& output, const fs::path& depends) const {
  Command command{compile_words_};
  command.words.insert(command.words.end(),
                       {"-c", "-x", "c++-header", header, "-o", output, "-MD", "-MF", depends});
  if (clang_) command.words.emplace_back("-fpch-instantiate-templates");
  return command;
}

fs::path Recipe::precompiled_form(const fs::path& header) const {
  return header.string() + (clang_ ? ".pch" : ".gch");
}

Command Recipe::build(const fs::path& source, const fs::path& header, const fs::path& library) const {
  // Messages are matched in English.
  Command command{.words = compile_words_, .environment = {{"LC_ALL", "C"}}};
  if (!header.empty()) command.words.insert(command.words.end(), {"-include", header});
  command.words.insert(command.words.end(), {source, "-o", library});
  command.words.insert(command.words.end(), link_words_.begin(), link_words_.end());
  return command;
}

}  // namespace assay
