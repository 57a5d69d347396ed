"""Where Dynamo starts to read a function's bytecode."""

from types import CodeType

from assay.pytorch.patches import moved, private


def starts() -> tuple[CodeType, CodeType]:
    """The code that starts for each function that Dynamo reads, and for each that it compiles.

    Both have that function's code as the argument `f_code`.
    """
    reads, compiles = (
        private(f"torch._dynamo.symbolic_convert:{name}.__init__.__code__")
        for name in ("InstructionTranslatorBase", "InstructionTranslator")
    )
    if not all("f_code" in code.co_varnames for code in (reads, compiles)):
        raise moved("InstructionTranslator.__init__", "it takes no f_code")
    return reads, compiles


def hide(code: CodeType) -> None:
    """Dynamo then never compiles it. Older versions would try, even in a callback of sys.monitoring."""
    private("torch._dynamo.eval_frame:skip_code")(code)
