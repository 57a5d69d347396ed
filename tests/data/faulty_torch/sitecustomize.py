"""On PYTHONPATH, this plants a fault in the PyTorch of every process: Inductor adds where it should subtract."""

import importlib.util
import sys


class Planter:
    def find_spec(self, name, path=None, target=None):
        if name != "torch._inductor.codegen.cpp":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        load = spec.loader.exec_module

        def load_and_plant(module):
            load(module)
            for overrides in (module.CppOverrides, module.CppVecOverrides):
                overrides.sub = staticmethod(overrides.add)

        spec.loader.exec_module = load_and_plant
        return spec


sys.meta_path.insert(0, Planter())
