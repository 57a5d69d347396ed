"""Plants faults in the kernels that Inductor really emits."""

from torch._inductor.codegen.wrapper import PythonWrapperCodegen


def at_start(statement):
    return lambda code: code.replace(")\n{\n", f")\n{{\n    {statement}\n", 1)


def plant(faults):
    """From now on, a kernel that holds one of these constants is rewritten by that constant's function."""
    define_kernel = PythonWrapperCodegen.define_kernel

    def define_faulty_kernel(self, name, code, *args, **kwargs):
        for constant, spoil in faults.items():
            if constant in code:
                assert spoil(code) != code, f"the fault {constant} no longer fits the emitted code"
                code = spoil(code)
        return define_kernel(self, name, code, *args, **kwargs)

    PythonWrapperCodegen.define_kernel = define_faulty_kernel
