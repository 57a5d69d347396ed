# toolchain.sh NAME CONDA_PACKAGE... -- DEBIAN_PACKAGE...: installs a toolchain for `assay setup`, from
# conda-forge where the launcher would use that and it has the packages, else from the system.
set -euo pipefail

root=$(readlink -f -- "$(dirname -- "${BASH_SOURCE[0]}")/../..")
source "$root/runner/setup/common.sh"

name=$1 from_conda=()
shift
while [[ $1 != -- ]]; do
    from_conda+=("$1")
    shift
done
shift

if ((${#from_conda[@]} > 0)) && [[ $(pick_installer) == conda || $# == 0 ]]; then
    source "$root/runner/setup/conda.sh"
    conda_prefix "$home/conda/toolchains/$name" "$name" "${from_conda[@]}"
else
    source "$root/runner/setup/system.sh"
    install_packages "$@"
fi
