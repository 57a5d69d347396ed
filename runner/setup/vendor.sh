# `./assay vendor`: fills vendor/ with the libraries that the build needs, for a machine that is offline.
# Each gets a prefix of its own, so that it can never hide the headers of one that the machine has.

readonly libraries=(re2 fmt nlohmann_json cli11 tomlplusplus xxhash z3 gtest rapidcheck)
readonly -A debian_packages=(
    [re2]=libre2-dev [fmt]=libfmt-dev [nlohmann_json]=nlohmann-json3-dev [cli11]=libcli11-dev
    [tomlplusplus]=libtomlplusplus-dev [xxhash]=libxxhash-dev [gtest]="libgtest-dev libgmock-dev"
    [rapidcheck]=librapidcheck-dev [z3]="libz3-dev libz3-4"
)
# The last re2 that needs no abseil, and of the others builds that g++ 12's runtime can load.
readonly -A conda_packages=(
    [re2]=re2=2023.03.02 [fmt]=fmt=10.2 [nlohmann_json]=nlohmann_json=3.11 [cli11]=cli11=2.4
    [tomlplusplus]=tomlplusplus=3.3 [xxhash]=xxhash=0.8.2 [gtest]="gtest=1.14 gmock=1.14"
)

# fetch_debian LIBRARY PREFIX: prints what it fetched.
fetch_debian() {
    local packages archive
    read -ra packages <<<"${debian_packages[$1]}"
    # Debian has no static fmt, and names the shared one by its version.
    [[ $1 != fmt ]] || packages+=("$(apt-cache depends libfmt-dev | grep -om1 'libfmt[0-9]\+')")
    mkdir -- "$2.unpacked" && (cd -- "$2.unpacked" && apt-get download "${packages[@]}" >&2) || return
    for archive in "$2.unpacked"/*.deb; do
        dpkg-deb --extract "$archive" "$2.unpacked" && dpkg-deb --show "$archive" || return
    done
    mv -- "$2.unpacked/usr" "$2" && rm -r -- "$2.unpacked" && find "$2" -xtype l -delete
    if grep -qs absl/ "$2/include/re2/re2.h"; then
        echo "this system's re2 needs abseil, unlike Debian 12's and Ubuntu 22.04's" >&2
        return 1
    fi
}

# conda-forge's Z3 needs g++ 14's runtime. The wheel from Z3's makers needs far less.
fetch_z3_wheel() {
    local version=4.15.3.0 pip=$2.pip
    "$1" create --yes --quiet --override-channels --channel conda-forge --prefix "$pip" python=3.13 pip >&2 &&
        "$pip/bin/python" -I -m pip install --no-input --no-deps --only-binary :all: --target "$pip/wheel" \
            "z3-solver==$version" >&2 &&
        mkdir -- "$2" && mv -- "$pip"/wheel/z3/{include,lib} "$2" &&
        ln -sf libz3.so.4.15 "$2/lib/libz3.so" && rm -rf -- "$pip" && echo "z3-solver-$version"
}

fetch_conda() {
    local packages program record
    program=$(command -v micromamba mamba conda | head -n 1)
    if [[ $1 == z3 ]]; then
        fetch_z3_wheel "$program" "$2"
        return
    fi
    read -ra packages <<<"${conda_packages[$1]:-}"
    ((${#packages[@]} > 0)) || return 0 # Without RapidCheck, only the property tests are left out.
    "$program" create --yes --quiet --no-deps --override-channels --channel conda-forge \
        --prefix "$2" "${packages[@]}" >&2 || return
    for record in "$2"/conda-meta/*.json; do basename -- "$record" .json; done
    rm -rf -- "${2:?}"/{conda-meta,bin}
}

# fetch_all SOURCE FOLDER
fetch_all() {
    local library
    for library in "${libraries[@]}"; do
        "fetch_$1" "$library" "$2/$library" >>"$2/CONTENTS" || return
    done
}

# fetch_libraries SOURCE FOLDER STAGING: an empty SOURCE picks one. The old folder stays until the new one is whole.
fetch_libraries() {
    local origin=$1 folder=$2 staging=$3
    if have micromamba || have mamba || have conda; then
        origin=${origin:-conda}
    elif [[ $origin == conda ]] || ! have apt-get; then
        die "none of micromamba, mamba and conda is on PATH" "Put one there, or run this on Debian 12."
    fi
    origin=${origin:-debian}
    rm -rf -- "$staging"
    mkdir -p -- "$staging" || die "cannot write to $root" "Run this in a checkout of your own."
    say "fetching the libraries from $origin"
    logged "$staging.log" "Check the network (for debian, run apt-get update), or try the other source." \
        fetch_all "$origin" "$staging"
    rm -rf -- "$folder"
    mv -- "$staging" "$folder"
}

fill_vendor() {
    local origin=${1:-} folder=$root/vendor
    local usage="Usage: ./assay vendor [conda|debian]. It fills vendor/ for an offline machine: see docs/offline.md."
    if [[ $origin == -h || $origin == --help ]]; then
        echo "$usage"
        return
    fi
    (($# <= 1)) && [[ $origin =~ ^(conda|debian|)$ ]] || die "unknown source '$*'" "$usage"
    [[ ! -e $folder ]] || is_vendored || die "$folder was not made by assay" "Move it away."
    fetch_libraries "$origin" "$folder" "$root/.build/vendor"
    say "$folder holds $(du -sh -- "$folder" | cut -f1) for $(uname -m): copy the checkout with it"
}
