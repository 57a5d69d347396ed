"""Each patch of PyTorch takes hold, and can be undone."""

import os
import sys

import sympy
import torch
from torch._inductor import config
from torch._inductor.codegen import cpp

from assay import Wrapper
from assay.backends import batched
from assay.protocol import messages
from assay.pytorch import compiler, corrections, hooks, speedups, targets
from assay.pytorch.patches import Patches, private
from assay.worker.probe import Overheard
from assay.worker.session import Session
from assay.worker.startup import Stopwatch


def members():
    """What the modules of the compiler, and their classes, hold."""
    prefixes = ("torch._inductor", "torch._dynamo", "torch._decomp", "torch._C._dynamo", "sympy.simplify")
    modules = [module for name, module in sys.modules.items() if name.startswith(prefixes) and "config" not in name]
    owners = [*modules, *(each for module in modules for each in vars(module).values() if type(each) is type)]
    return {(id(owner), name): id(value) for owner in owners for name, value in vars(owner).items()}


def changed_since(before):
    after = members()
    return {name for (owner, name), value in before.items() if after.get((owner, name)) != value}


def test_the_hooks_and_speed_ups_take_hold_and_are_undone():
    def install(patches):
        batched.install_hooks(patches, lambda: None)
        speedups.install(patches)
        patches.enter_context(targets.aimed_at("g++", "avx2", "windows"))

    hooks.import_compiler()
    with Patches() as patches:
        install(patches)  # For what it imports.
    before, settings, environment, simplify = members(), compiler.settings_snapshot(), dict(os.environ), sympy.simplify
    with Patches() as patches:
        install(patches)
        assert changed_since(before) >= {"cpp_pybinding", "save_output_code", "run_compile_cmd", "_IS_WINDOWS"}
        assert changed_since(before) >= {"simplify", "_compile", "__init__", "reset"}
        assert config.cpp.threads == 2
    assert changed_since(before) == set()
    assert (compiler.settings_snapshot(), dict(os.environ), sympy.simplify) == (settings, environment, simplify)


def test_a_run_leaves_nothing_to_the_next(tmp_path):
    def state():
        return (
            config.cpp_wrapper,
            cpp.CppOverrides.add,
            torch._inductor.graph.GraphLowering.call_function,
            dict(os.environ),
        )

    hooks.import_compiler()
    session, before = Session(Overheard(), Stopwatch()), state()
    session.answer(messages.BeginRun(Wrapper.CPP, stress=True, coverage=True, triton_cache=str(tmp_path)))
    assert all(now != then for now, then in zip(state(), before, strict=True))
    session.answer(messages.EndRun())
    assert state() == before


def test_a_variable_cannot_turn_a_cache_back_on(monkeypatch):
    """This is what Inductor makes of TORCHINDUCTOR_FX_GRAPH_CACHE=1 as it is imported."""
    settings = private("torch._inductor.config")
    monkeypatch.setattr(settings._config["fx_graph_cache"], "env_value_force", True, raising=False)
    with Patches() as patches:
        hooks.watch_graphs(patches, print)
        assert settings.fx_graph_cache is False
    assert settings.fx_graph_cache


def test_the_command_for_clang_is_corrected():
    assert corrections.corrected("clang++ a.cpp -fopenmp -lgomp") == "clang++ a.cpp -fopenmp"
    assert corrections.corrected("clang++ -x c++-header a.h") == "clang++ -x c++-header a.h -c"
    assert corrections.corrected("g++ -x c++-header a.h -lgomp") == "g++ -x c++-header a.h -lgomp"
