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
from assay.pytorch import compiler, hooks, speedups, targets
from assay.pytorch.patches import Patches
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
