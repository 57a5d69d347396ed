#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/base/process.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// How kernels are built: a compiler, its flags and the headers. Kernels with one recipe can share a batch.
/// Wherever it takes a `header`, an empty one means that the source has its own includes.
class Recipe {
 public:
  /// `flags` are Inductor's, for this machine; `includes` are the lines that the kernels open with.
  /// The toolchain must outlive the recipe.
  Recipe(const Toolchain& toolchain, std::span<const std::string> flags, std::string includes);

  /// Differs between recipes that may give different machine code, the contents of headers aside.
  const std::string& key() const { return key_; }
  const std::string& includes() const { return includes_; }
  const Toolchain& toolchain() const { return *toolchain_; }

  /// Where Inductor looks for this machine's libraries.
  const std::vector<fs::path>& library_folders() const { return library_folders_; }

  /// Writes the precompiled form of `header` to `output`, and what it read to `depends`.
  Command precompile(const fs::path& header, const fs::path& output, const fs::path& depends) const;

  /// The file beside a header in which this compiler looks for its precompiled form.
  fs::path precompiled_form(const fs::path& header) const;

  /// The compiler with its flags, and then `words`.
  Command compile(const fs::path& header, const std::vector<std::string>& words) const;

  /// Compiles and links, or only links if the source is an object. `libraries` are the driver's.
  Command build(const fs::path& source, const fs::path& header, const fs::path& library,
                std::span<const std::string> libraries = {}) const;

 private:
  void take_flags(std::span<const std::string> flags);
  void add_link_flags();
  Command compiler_command() const;

  const Toolchain* toolchain_;
  std::vector<std::string> compile_words_;
  std::vector<std::string> link_words_;
  std::vector<fs::path> library_folders_;
  std::string includes_;
  std::string key_;
};

/// What a compiler that failed said, or else how it ended. Throws an Error if it found the disk full, which
/// is no fault of the code.
std::string complaint_of(const Completed& compiler);

/// The folder of what stands in for PyTorch's libraries, and Microsoft's headers, on another system.
fs::path stand_ins_folder();

/// Adds the flags with which what is linked finds its libraries in those folders.
void search_at_run_time(std::vector<std::string>& words, std::span<const fs::path> folders);

}  // namespace assay
