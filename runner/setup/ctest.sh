# Runs CTest with defaults that keep it quick, and its summary short. The arguments override them.

selects_tests() {
    local word
    for word; do
        case $word in -[ILNR]* | --label-* | --tests-* | --show-only*) return 0 ;; esac
    done
    return 1
}

run_ctest() {
    local cores defaults=(--test-dir "$core_build" --no-tests=error --no-label-summary)
    # CTest would end by listing each of them as skipped.
    if ! selects_tests "$@" && ! "$python" -c 'import torch; raise SystemExit(not torch.cuda.is_available())'; then
        say "there is no GPU, so the tests with the label cuda are left out"
        defaults+=(--label-exclude '^cuda$')
    fi
    # Most tests start several processes that each hold PyTorch, so more at once would only cost memory.
    cores=$(nproc)
    export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$((cores < 4 ? cores : 4))}
    export CTEST_PROGRESS_OUTPUT=${CTEST_PROGRESS_OUTPUT:-1}
    exec "$ctest" "${defaults[@]}" "$@"
}
