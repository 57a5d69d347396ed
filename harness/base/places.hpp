#pragma once

#include "harness/base/files.hpp"

namespace assay {

/// Whether this program was installed, by pip or by CMake, and so does not run from a checkout's build.
bool is_installed();

/// Whether a path lies among the files that were installed. Those are never written to.
bool is_in_installation(const fs::path& path);

/// Where the bundled cases and tables lie: the checkout that this was built from, or the installation.
fs::path project_folder();

/// Where generated/ and expectations/ are by default: the checkout, or once installed the current folder.
fs::path working_folder();

/// Where assay keeps what it installs and caches: $ASSAY_HOME, or assay/ in the user's cache folder.
fs::path home_folder();

}  // namespace assay
