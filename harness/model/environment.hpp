#pragma once

#include <map>
#include <string>
#include <vector>

namespace assay {

using VariableValues = std::map<std::string, std::string>;

/// The environment variables that bear on PyTorch, Inductor and the compilers. One whose name or value looks
/// like a secret is left out, so these may be stored and sent. docs/cluster.md lists them.
struct Environment {
  VariableValues settings;  ///< they mean the same on any machine
  VariableValues places;    ///< they name programs, folders or cores of this machine

  /// Picks them from NAME=VALUE texts that end with a null pointer, as `environ` does.
  static Environment from(const char* const* entries);
  static Environment current();

  /// A regular expression for Python, which matches the names of settings as a whole.
  static std::string setting_names();

  VariableValues all() const;

  /// What to put before a shell command to repeat a run: "NAME=VALUE " for the settings, and for the places
  /// that pick the compiler and the PyTorch. Search paths are left to the shell's profile.
  std::string assignments() const;
};

/// A user's command line as it may be stored: `--token X`, `HF_TOKEN=X` and a URL's login lose their values.
std::vector<std::string> without_secrets(std::vector<std::string> words);

}  // namespace assay
