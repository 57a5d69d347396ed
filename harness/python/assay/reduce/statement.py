"""One line of a straight-line program, as Python text."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

_NAME = re.compile(r"""(?<![\w.'"])[A-Za-z_]\w*\b(?!=[^=]|['"])""")
_SYMBOLS = {"Mult": "mul", "FloorDiv": "floor_divide", "Mod": "remainder", "USub": "neg", "MatMult": "matmul"}
_SYMBOLS |= {"LtE": "le", "GtE": "ge", "NotEq": "ne", "Invert": "bitwise_not"}
_SYMBOLS |= {"BitAnd": "bitwise_and", "BitOr": "bitwise_or", "BitXor": "bitwise_xor"}


@dataclass(frozen=True)
class Statement:
    name: str
    """Of its value. A write has none, but is known by this all the same."""
    code: str
    """An expression, or for a write a whole statement."""
    is_write: bool = False

    @cached_property
    def uses(self) -> list[str]:
        """Every name in it, such as `torch`, in order."""
        return list(dict.fromkeys(_NAME.findall(self.code)))

    @cached_property
    def operator(self) -> str:
        """What people call its outermost operation: "add", "max.indices", "setitem"."""
        return _name_of(ast.parse(self.code).body[0])

    @property
    def line(self) -> str:
        return self.code if self.is_write else f"{self.name} = {self.code}"

    def renamed(self, names: Mapping[str, str]) -> "Statement":
        code = _NAME.sub(lambda found: names.get(found[0], found[0]), self.code)
        return Statement(names.get(self.name, self.name), code, self.is_write)


def _name_of(node: ast.AST) -> str:
    match node:
        case ast.Expr(value) | ast.Call(ast.Attribute(ast.Attribute() as value, "default" | "Tensor")):
            return _name_of(value)
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)):
            return name
        case ast.Attribute(ast.Call() as call, name):
            return f"{_name_of(call)}.{name}"
        case ast.Attribute(attr=name):
            return name
        case ast.Subscript(ast.Call() as call):
            return _name_of(call)
        case ast.Subscript():
            return "getitem"
        case ast.Assign():
            return "setitem"
        case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) | ast.AugAssign(op=sign) | ast.Compare(ops=[sign]):
            name = _SYMBOLS.get(type(sign).__name__, type(sign).__name__.lower())
            return f"{name}_" if isinstance(node, ast.AugAssign) else name
    return type(node).__name__.lower()


def is_write(code: str) -> bool:
    """Whether it is an assignment, or the call of an operator whose name says that it works in place."""
    node = ast.parse(code).body[0]
    name = _name_of(node)
    return not isinstance(node, ast.Expr) or (name.endswith("_") and not name.endswith("__"))
