"""One statement of a straight-line program, as Python text."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

_NAME = re.compile(r"""(?<![\w.'"])[A-Za-z_]\w*\b(?!=[^=]|['"])""")
_SYMBOLS = {"Mult": "mul", "FloorDiv": "floor_divide", "Mod": "remainder", "USub": "neg", "MatMult": "matmul"}
_SYMBOLS |= {"LtE": "le", "GtE": "ge", "NotEq": "ne", "Invert": "bitwise_not"}
_SYMBOLS |= {"BitAnd": "bitwise_and", "BitOr": "bitwise_or", "BitXor": "bitwise_xor"}
_CONSTRUCTS = (ast.For, ast.While, ast.If, ast.Try, ast.With, ast.Match, ast.Delete, ast.Yield, ast.JoinedStr)


@dataclass(frozen=True)
class Statement:
    name: str
    """Of its value. A write has none, but is known by this all the same."""
    code: str
    """An expression, or for a write a whole statement."""
    is_write: bool = False
    is_block: bool = False
    """Its code is one or more whole statements, which assign its name themselves."""

    @cached_property
    def uses(self) -> list[str]:
        """Every name in it, such as `torch`, in order."""
        return list(dict.fromkeys(_NAME.findall(self.code)))

    @cached_property
    def operator(self) -> str:
        """What people call its operations, the innermost first: "add", "max.indices", "flip.setitem"."""
        return ".".join(dict.fromkeys(_operations(ast.parse(self.code))))

    @property
    def line(self) -> str:
        return self.code if self.is_write or self.is_block else f"{self.name} = {self.code}"

    def renamed(self, names: Mapping[str, str]) -> "Statement":
        code = _NAME.sub(lambda found: names.get(found[0], found[0]), self.code)
        return Statement(names.get(self.name, self.name), code, self.is_write, self.is_block)


def _operations(node: ast.AST) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        yield from _operations(child)
    if name := _name_of(node):
        yield name


def _name_of(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(attr=name), "default" | "Tensor")):
            return name
        case ast.Call(ast.Name(name)) if re.fullmatch(r"[svx]\d+", name):
            return "call"
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)) | ast.Attribute(attr="values" | "indices" as name):
            return name
        case ast.Subscript(ast.Call() | ast.Attribute(attr="shape"), ast.Constant() | ast.UnaryOp(), ast.Load()):
            return ""
        case ast.Subscript(ctx=context):
            return "getitem" if isinstance(context, ast.Load) else "setitem"
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return "setattr"
        case ast.UnaryOp(operand=ast.Constant()):
            return ""
        case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) | ast.AugAssign(op=sign) | ast.Compare(ops=[sign, *_]):
            name = _SYMBOLS.get(type(sign).__name__, type(sign).__name__.lower())
            return f"{name}_" if isinstance(node, ast.AugAssign) else name
    return type(node).__name__.lower() if isinstance(node, _CONSTRUCTS) else ""


def is_write(code: str) -> bool:
    """Whether it is an assignment, or a call whose name or `out` says that it works in place."""
    node = ast.parse(code).body[0]
    if not isinstance(node, ast.Expr):
        return True
    name = _name_of(node.value)
    has_out = isinstance(node.value, ast.Call) and any(keyword.arg == "out" for keyword in node.value.keywords)
    return has_out or (name.endswith("_") and not name.endswith("__"))


def needed(definitions: Sequence[Statement], text: str) -> tuple[Statement, ...]:
    """Those that the text uses, itself or through others. Each comes after what it uses."""
    names, kept = set(_NAME.findall(text)), []
    for definition in reversed(definitions):
        if definition.name in names:
            names.update(definition.uses)
            kept.append(definition)
    return tuple(reversed(kept))
