#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/base/process.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// How kernels are built: a compiler, its flags and the headers. Kernels with one recipe can share a batch.
class Recipe {
 public:
  /// `flags` are Inductor's; `includes` are the lines that the kernels open with.
  Recipe(const Toolchain& toolchain, std::span<const std::string> flags, std::string includes);

  /// Differs between recipes that may give different machine code, the contents of headers aside.
  const std::string& key() const { return key_; }
  const std::string& includes() const { return includes_; }

  /// Writes the precompiled form of `header` to `output`, and what it read to `depends`.
  Command precompile(const fs::path& header, const fs::path& output, const fs::path& depends) const;

  /// The file beside a header in which this compiler looks for its precompiled form.
  fs::path precompiled_form(const fs::path& header) const;

  /// Compiles and links. An empty `header` means that the source has its own includes.
  Command build(const fs::path& source, const fs::path& header, const fs::path& library) const;

 private:
  std::vector<std::string> compile_words_;
  std::vector<std::string> link_words_;
  std::string includes_;
  std::string key_;
  bool clang_;
};

}  // namespace assay
