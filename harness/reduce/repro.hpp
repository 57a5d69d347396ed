#pragma once

#include "harness/reduce/reduction.hpp"

namespace assay {

/// The files that show a fault without assay. Each was run.
struct Repro {
  fs::path script;
  bool script_shows_it = false;
  std::string script_output;
  fs::path cpp;      ///< empty unless `command` shows the fault
  fs::path command;  ///< a shell script that builds and runs `cpp`

  bool is_confirmed() const { return script_shows_it || !cpp.empty(); }
};

/// Where a script is tried. A fork serves only the CPU and the default compiler.
enum class ScriptIn { fresh_process, fork };

/// Writes STEM.py, and for a fault that may be one toolchain's, STEM.cpp and STEM.sh.
/// `others_pass` says that another toolchain is known not to have the fault.
Repro write_repro(const FailingProgram& failing, const fs::path& stem, bool others_pass, FuzzSession& session,
                  ScriptIn in = ScriptIn::fresh_process);

/// The text of a file with one case of that name.
std::string case_file_of(const FailingProgram& failing, const std::string& name, FuzzSession& session);

}  // namespace assay
