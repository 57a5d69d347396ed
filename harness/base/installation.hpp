#pragma once

#include "harness/base/files.hpp"

namespace assay {

/// Whether this program was installed, by pip or by CMake, and so does not run from a checkout's build.
bool is_installed();

/// Whether a path lies among the files that were installed. Those are never written to.
bool is_in_installation(const fs::path& path);

/// Where generated/ and expectations/ are by default: in the checkout, or once installed in the working
/// folder.
fs::path working_folder();

}  // namespace assay
