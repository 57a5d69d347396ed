#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// A toolchain as a file describes it, before anything is looked for. Where it names a program or a
/// library, "a|b" is the first of the two that is installed.
struct Preset {
  Toolchain settings;  ///< `preset` is its name; what must be found is still empty
  std::string compiler;
  std::string headers_from;  ///< a compiler whose standard headers replace this one's
  std::vector<std::string> runtime;
  std::vector<std::string> debian;
  std::vector<std::string> conda;
};

/// A name such as "clang-asan-19-avx2", taken apart.
struct ToolchainRequest {
  const Preset* preset = nullptr;
  std::string version;  ///< "19", "19.1" or empty
  std::string isa;

  std::string name() const;
};

/// The bundled presets and the user's. docs/toolchains.md describes the files.
class Presets {
 public:
  /// presets.toml, and then $ASSAY_TOOLCHAINS or else assay/toolchains.toml in the user's config folder.
  static Presets load();

  /// Adds a file's presets, or changes those of the same name. Throws an Error with the line of a fault.
  void read(std::string_view text, const fs::path& path);

  /// The names that `--toolchain all` stands for.
  const std::vector<std::string>& all() const { return all_; }
  const std::vector<Preset>& presets() const { return presets_; }

  /// Throws an Error for a name that no preset fits. The request points into this object.
  ToolchainRequest parse(std::string_view name) const;

 private:
  const Preset* find(std::string_view name) const;

  std::vector<Preset> presets_;
  std::vector<std::string> all_;
};

/// The packages with {-version} and {=version} filled in, or dropped for no version.
std::vector<std::string> packages_for(std::vector<std::string> packages, const std::string& version);

}  // namespace assay
