# Set-up from conda-forge. The build tools and each PyTorch have a prefix of their own, so one
# build of the harness serves every PyTorch.

readonly installer=conda
readonly tools=$home/conda/tools

create_prefix() {
    local program
    for program in micromamba mamba conda; do
        if have $program; then
            $program create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
            return
        fi
    done
    echo "none of micromamba, mamba and conda is on PATH"
    return 1
}

# conda_prefix FOLDER WHAT PACKAGE...
conda_prefix() {
    once "$1" "$2" "Check that conda-forge can be reached and has $2." create_prefix "$1" "${@:3}"
}

need_build_tools() {
    conda_prefix "$tools" "the compilers and libraries" \
        gxx=16 clangxx=23 compiler-rt=23 llvm-openmp cmake ninja \
        gtest gmock rapidcheck re2 fmt pybind11 cli11 nlohmann_json tomlplusplus xxhash
    # It takes its C++ runtime from the tools.
    export ASSAY_Z3=$home/conda/z3
    conda_prefix "$ASSAY_Z3" Z3 --no-deps libz3=5.1
    cmake=$tools/bin/cmake ctest=$tools/bin/ctest
    core_options=(-G Ninja "-DCMAKE_MAKE_PROGRAM=$tools/bin/ninja" "-DCMAKE_PREFIX_PATH=$tools"
        "-DCMAKE_CXX_COMPILER=$tools/bin/g++")
    host_options=("${core_options[@]}")
    if [[ -z ${ASSAY_PYTHON:-} ]]; then
        PATH=$tools/bin:$PATH
    else
        # A user's PyTorch goes with the user's compilers and C++ runtime; ours only fill gaps.
        PATH=$PATH:$tools/bin
        host_options=(-G Ninja "-DCMAKE_MAKE_PROGRAM=$tools/bin/ninja"
            "-DCMAKE_CXX_COMPILER=$(command -v g++)" "-DASSAY_PYBIND11_HINT=$tools")
    fi
}

# Unlike a venv, a conda environment sees the user's site folder, and that comes first.
put_pinned_first() {
    local site
    for site in "$1"/lib/python3.??/site-packages; do
        [[ -f $site/pinned_first.pth ]] || cp -- "$root/runner/setup/pinned_first.pth" "$site" ||
            die "cannot write to $site" "Set ASSAY_HOME to a folder that you can write to."
    done
}

install_pytorch() {
    local prefix=$home/conda/torch-$torch_version
    conda_prefix "$prefix" "PyTorch $torch_version" \
        python=3.13 "pytorch=$torch_version=cpu*" numpy setuptools pip
    put_pinned_first "$prefix"
    python=$prefix/bin/python
    # PyTorch's test utilities import it, and only PyPI has it. The bundled cases run without it.
    [[ -f $prefix/expecttest.failed ]] ||
        (once "$prefix/expecttest" expecttest "Going on without it." "$python" -m pip install expecttest) ||
        : >"$prefix/expecttest.failed"
}

need_test_tools() {
    local prefix=$home/conda/test-tools
    conda_prefix "$prefix" "the test tools" python=3.13 pytest ruff mypy clang-tools=22 shellcheck
    put_pinned_first "$prefix"
    # The wheel drives the system's Chromium, so no browser is downloaded.
    once "$prefix/playwright" "Playwright" "Check that PyPI can be reached." \
        "$prefix/bin/python" -m pip install playwright
    once "$prefix/dask" Dask "Check that PyPI can be reached." "$prefix/bin/python" -m pip install distributed
    export ASSAY_TEST_TOOLS=$prefix/bin
}
