#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/base/files.hpp"

namespace assay {

/// A way to turn a kernel's source into something that runs. docs/toolchains.md explains the settings.
struct Toolchain {
  std::string preset;       ///< what --toolchain calls it: "gcc"
  std::string name;         ///< what results call it: "gcc-12.2"
  std::string absent;       ///< what it needs, if it is not installed; then the rest is not to be used
  std::string skip_reason;  ///< why this machine cannot run its code, if it cannot

  fs::path compiler;
  std::string family;        ///< "gcc" or "clang"
  std::string version;       ///< "12.2"
  std::string version_line;  ///< the first line of its --version
  std::string isa;           ///< empty for the one that Inductor picks
  std::vector<std::string> platforms{"linux"};

  std::string system;         ///< "windows" or "aarch64"; empty for this machine's
  bool isa_is_usual = false;  ///< `isa` is the one that Inductor picks anyway
  std::string reach = "ran";  ///< how far it takes a kernel: "compiled", "linked" or "ran"

  fs::path prelude;  ///< a header that opens each file
  std::vector<std::string> flags;
  std::vector<std::string> link_flags;

  bool wants_driver = false;
  std::vector<std::string> driver_flags;
  std::vector<fs::path> runtime;  ///< libraries that go beside the driver
  std::vector<std::string> launcher;
  std::map<std::string, std::string> environment;  ///< the driver's

  /// Whether its kernels stay out of the Python process.
  bool is_foreign() const { return wants_driver || !system.empty() || !launcher.empty(); }
  bool runs() const { return reach == "ran"; }

  /// Whether Inductor's own builder, given the compiler and the ISA, would do all that it does.
  bool is_plain() const {
    return runs() && !is_foreign() && prelude.empty() && flags.empty() && link_flags.empty();
  }

  /// Toolchains with equal targets share the code that Inductor emits.
  std::string target() const {
    if (system.empty()) return isa_is_usual ? "" : isa;
    return isa.empty() ? system : system + "-" + isa;
  }
};

}  // namespace assay
