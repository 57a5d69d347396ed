# Builds the `assay` command once, and the small host once per interpreter.

if [[ -w $root ]]; then
    readonly builds=$root/.build/$installer
else
    builds=$home/builds/$(digest "$root")/$installer
    readonly builds
fi
readonly core_build=$builds/core

# is_built FOLDER TARGET OPTIONS SOURCE...: far quicker than asking CMake.
is_built() {
    local stamp=$1/$2.built
    [[ -f $stamp && $(<"$stamp") == "$3" ]] &&
        [[ -z $(find "${@:4}" \( -name python -o -name e2e \) -prune -o -newer "$stamp" -print -quit) ]]
}

# build FOLDER TARGET WHAT HINT: configures with $options and builds, if $sources have changed.
build() {
    is_built "$1" "$2" "$root ${options[*]}" "${sources[@]}" || locked "$1.lock" rebuild "$@"
}

rebuild() {
    local folder=$1 target=$2 what=$3 hint=$4 recipe="$root ${options[*]}"
    is_built "$folder" "$target" "$recipe" "${sources[@]}" && return
    say "building $what"
    # CMake cannot follow a checkout that moved, or a change of compiler.
    if [[ ! -f $folder/configured || $(<"$folder/configured") != "$recipe" ]]; then
        rm -rf -- "$folder"
        logged "$folder.log" "$hint" "$cmake" -S "$root" -B "$folder" "${options[@]}"
        printf '%s' "$recipe" >"$folder/configured"
    fi
    # Dated before the build, so that an edit made meanwhile is not missed.
    printf '%s' "$recipe" >"$folder/started"
    logged "$folder.log" "$hint" "$cmake" --build "$folder" --target "$target" \
        --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
    mv -- "$folder/started" "$folder/$target.built"
}

build_core() {
    local options=("${core_options[@]}" -DASSAY_BUILD_HOST=OFF)
    local sources=("$root"/{CMakeLists.txt,cmake,harness,reports,runner})
    [[ $1 == assay ]] || sources+=("$root"/{tests,bench})
    build "$core_build" "$1" "the harness (a few minutes the first time)" \
        "Fix what the log names, or delete $core_build to start over."
}

build_host() {
    local folder
    folder=$builds/host-$(digest "$python")
    # A static libpython must match the Python's modules, so an upgrade of that Python changes the options.
    local options=("${host_options[@]}" -DASSAY_BUILD_CORE=OFF "-DPython_EXECUTABLE=$python"
        -DASSAY_STATIC_PYTHON=ON "-DPYTHON_STAMP=$(stat --dereference --format=%Y-%s -- "$python")")
    local sources=("$root"/{CMakeLists.txt,cmake,harness/process/server,harness/compare} "$python")
    build "$folder" assay-host "the host for $python" \
        "That Python needs its headers (Debian: python3-dev)."
    export ASSAY_HOST=$folder/bin/assay-host
}
