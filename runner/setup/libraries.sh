# libraries.sh FOLDER: fetches the libraries that the build needs into FOLDER, as `./assay vendor` does.
# CMake runs it for `pip install`, which cannot ask for a system's packages.
set -euo pipefail

root=$(readlink -f -- "$(dirname -- "${BASH_SOURCE[0]}")/../..")
source "$root/runner/setup/common.sh"
source "$root/runner/setup/vendor.sh"

[[ ${ASSAY_INSTALLER:-} == system ]] && origin=debian || origin=
fetch_libraries "$origin" "$1" "$1.partial"
