"""As sitecustomize.py, stands for a PyTorch that lacks the private name in $MOVED, a MODULE:ATTRIBUTE."""

import functools
import importlib
import importlib.util
import os
import sys


def move():
    module, _, attributes = os.environ["MOVED"].partition(":")
    *owners, last = attributes.split(".")
    delattr(functools.reduce(getattr, owners, importlib.import_module(module)), last)


class AfterTorch:
    def find_spec(self, name, path, target=None):
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), move())
        return spec


sys.meta_path.insert(0, AfterTorch())
