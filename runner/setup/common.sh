# What every way of set-up shares: places, messages and steps that run once.

readonly pinned_torch=2.14.1
readonly torch_version=${ASSAY_TORCH:-$pinned_torch}
readonly home=${ASSAY_HOME:-${XDG_CACHE_HOME:-${HOME:-$root}/.cache}/assay}

say() { printf 'assay: %s\n' "$*" >&2; }

die() {
    say "error: $1"
    printf '  %s\n' "${@:2}" >&2
    exit 2
}

have() { command -v -- "$1" >/dev/null; }

digest() { printf '%s\n' "$@" | cksum | cut -d' ' -f1; }

# With vendor/ filled, the machine is taken to be offline.
is_vendored() { [[ -f $root/vendor/CONTENTS ]]; }

pick_installer() {
    if [[ ${ASSAY_INSTALLER:-} ]]; then
        echo "$ASSAY_INSTALLER"
    elif is_vendored && [[ ! -d $home/conda/tools ]]; then
        echo system
    elif have micromamba || have mamba || have conda; then
        echo conda
    else
        echo system
    fi
}

# logged LOG HINT COMMAND...: runs a step quietly, and shows the end of its log if it fails.
logged() {
    local log=$1 hint=$2
    shift 2
    "$@" >"$log" 2>&1 </dev/null 9>&- && return
    tail -n 25 -- "$log" >&2
    die "that step failed; its whole log is $log" "$hint"
}

# locked FILE COMMAND...: a second launcher waits for the first instead of racing it.
locked() {
    local lock=$1
    shift
    { mkdir -p -- "$(dirname -- "$lock")" && : >>"$lock"; } 2>/dev/null ||
        die "cannot write to $(dirname -- "$lock")" "Set ASSAY_HOME to a folder that you can write to."
    (
        flock 9
        "$@"
    ) 9>>"$lock"
}

# once FOLDER WHAT HINT COMMAND...: fills FOLDER unless this same command has done so. The stamp
# is written last, so an interrupted set-up starts over.
once() {
    local recipe="${*:4}"
    is_filled "$1" "$recipe" || locked "$1.lock" fill "$recipe" "$@"
}

is_filled() { [[ -f $1/.assay-recipe && $(<"$1/.assay-recipe") == "$2" ]]; }

fill() {
    local recipe=$1 folder=$2 what=$3 hint=$4
    is_filled "$folder" "$recipe" && return
    say "installing $what in $folder"
    rm -rf -- "$folder"
    logged "$folder.log" "$hint" "${@:5}"
    mkdir -p -- "$folder"
    printf '%s' "$recipe" >"$folder/.assay-recipe"
}

# A program that was written for the active environment must not pass on another PyTorch unnoticed.
refuse_other_environment() {
    local active=${VIRTUAL_ENV:-${CONDA_PREFIX:-}}
    [[ -n $active && -z ${ASSAY_PYTHON:-}${ASSAY_TORCH:-} ]] || return 0
    compgen -G "$active/lib/python*/site-packages/torch" >/dev/null || return 0
    die "the active environment has a PyTorch of its own, and assay would run your program with another" \
        "For yours: export ASSAY_PYTHON=$(printf %q "$active/bin/python")" \
        "For the one that assay installs: export ASSAY_TORCH=$pinned_torch"
}

# Sets $python to an interpreter that has PyTorch.
need_pytorch() {
    if [[ -z ${ASSAY_PYTHON:-} ]]; then
        install_pytorch
    elif ! python=$(command -v -- "$ASSAY_PYTHON") || [[ ! -x $python || -d $python ]]; then
        die "ASSAY_PYTHON names '$ASSAY_PYTHON', which is not a program" \
            "Point it at a Python that has PyTorch, or unset it to use PyTorch $pinned_torch."
    elif [[ $python != /* ]]; then
        python=$PWD/$python
    fi
}

[[ $torch_version =~ ^[0-9]+\.[0-9]+(\.[0-9]+)?$ ]] ||
    die "ASSAY_TORCH is '$torch_version', which is not a version" "Give one such as 2.6.0."
[[ ${ASSAY_INSTALLER:-conda} =~ ^(conda|system)$ ]] ||
    die "ASSAY_INSTALLER is '$ASSAY_INSTALLER'" "Give conda or system, or unset it."
