"""Reads PyTorch's `test_failures` dictionary from source, without running any of it."""

import ast
import io
import tokenize
from dataclasses import dataclass
from pathlib import Path

from assay.model.errors import UserError
from assay.protocol.messages import CarriedLine, UpstreamEntry, UpstreamTable

TABLE = "test_failures"
READERS = ("copy_tests", "dict", "len", "list", "print", "set", "sorted")
"""Any other function that is given the table may change it."""
CARRIED = "assay:"
MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Failure:
    devices: tuple[str, ...]
    skip: bool
    reason: str
    place: str

    def joined(self, other: "Failure") -> "Failure":
        """As `add_test_failures` does: the devices of both, and a skip if either is one."""
        devices = tuple(dict.fromkeys(self.devices + other.devices))
        return Failure(devices, self.skip or other.skip, self.reason or other.reason, self.place)


Failures = dict[str, Failure]


class Source:
    """A file's syntax tree and its comments."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_BYTES:
                raise UserError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB", "Check the path.")
            with tokenize.open(path) as file:
                text = file.read()
            self.tree = ast.parse(text)
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror}", "Check the path.") from None
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            where = f"{path}:{getattr(error, 'lineno', None) or 1}"
            cause = getattr(error, "msg", error)
            raise UserError(f"{where}: this is not valid Python: {cause}", "Fix that line.") from None
        self.comments = {
            token.start[0]: token.string[1:].strip()
            for token in tokenize.generate_tokens(io.StringIO(text).readline)
            if token.type == tokenize.COMMENT
        }

    def comments_in(self, first: int, last: int) -> list[str]:
        found = (self.comments[line] for line in range(first, last + 1) if line in self.comments)
        return [text for text in found if not text.startswith((CARRIED, "noqa", "type:", "fmt:"))]


def join(comments: list[str]) -> str:
    return " ".join(filter(None, comments)).rstrip(":")


def last_line(node: ast.expr | ast.stmt) -> int:
    return node.end_lineno or node.lineno


def last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def holds(test: ast.expr, rocm: bool) -> bool | None:
    """The value of a condition, if it asks only whether this is ROCm or Linux."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = holds(test.operand, rocm)
        return None if inner is None else not inner
    return {"TEST_WITH_ROCM": rocm, "IS_LINUX": True}.get(last_name(test))


class Reader:
    """Follows a file's statements as Python would, with or without ROCm."""

    def __init__(self, source: Source, rocm: bool, warnings: list[str], importers: tuple[Path, ...] = ()) -> None:
        self.source = source
        self.rocm = rocm
        self.warnings = warnings
        self.importers = importers
        self.tables: dict[str, Failures] = {}
        self.imports: dict[str, tuple[str, str]] = {}
        self.follow(source.tree.body)

    def leave_out(self, node: ast.expr | ast.stmt, what: str) -> None:
        self.warnings.append(f"{self.source.path}:{node.lineno}: left out {what}")

    def follow(self, body: list[ast.stmt]) -> None:
        for statement in body:
            match statement:
                case ast.ImportFrom(module=str(module), names=names):
                    self.imports.update({name.asname or name.name: (module, name.name) for name in names})
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    if name == TABLE or self.is_table(value):
                        self.tables[name] = self.dictionary(value)
                    elif isinstance(value, ast.Name) and value.id in self.tables:
                        self.tables[name] = self.tables[value.id]
                    elif self.changes_a_table(statement):
                        self.leave_out_statement(statement)
                case ast.If(test, body, orelse) if (taken := holds(test, self.rocm)) is not None:
                    self.follow(body if taken else orelse)
                case _ if not self.change(statement) and self.changes_a_table(statement):
                    self.leave_out_statement(statement)

    def leave_out_statement(self, statement: ast.stmt) -> None:
        keys = sorted({key for node in ast.walk(statement) if (key := self.test_key(node))})
        head = ast.unparse(statement).splitlines()[0]
        self.leave_out(statement, f"`{head}`, which only running it could settle: {', '.join(keys)}".removesuffix(": "))

    def change(self, statement: ast.stmt) -> bool:
        """Applies a statement that plainly changes a table, and says whether it was one."""
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "update"), [value], [])) | ast.AugAssign(
                ast.Name(name), ast.BitOr(), value
            ) if name in self.tables:
                self.tables[name].update(self.dictionary(value))
            case ast.Expr(ast.Call(function, [ast.Name(name), value], [])) if (
                last_name(function) == "add_test_failures" and name in self.tables
            ):
                table = self.tables[name]
                for test, added in self.dictionary(value).items():
                    table[test] = table[test].joined(added) if test in table else added
            case ast.Assign([ast.Subscript(ast.Name(name), key)], value) if name in self.tables:
                reason = self.source.comments_in(statement.lineno - 1, last_line(statement))
                self.tables[name].update(self.item(key, value, join(reason)))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "pop"), [ast.Constant(str(test)), *_])) | ast.Delete(
                [ast.Subscript(ast.Name(name), ast.Constant(str(test)))]
            ) if name in self.tables:
                self.tables[name].pop(test, None)
            case _:
                return False
        return True

    def changes_a_table(self, statement: ast.stmt) -> bool:
        for node in ast.walk(statement):
            match node:
                case (
                    ast.Attribute(ast.Name(name), "update" | "pop" | "setdefault" | "clear")
                    | ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del())
                    | ast.Attribute(ast.Subscript(ast.Name(name)), _, ast.Store())
                    | ast.Name(name, ast.Store())
                ) if name == TABLE or name in self.tables:
                    return True
                case ast.Call(function, arguments, keywords) if last_name(function) not in READERS:
                    given = (*arguments, *(keyword.value for keyword in keywords))
                    if any(isinstance(value, ast.Name) and value.id == TABLE for value in given):
                        return True
        return False

    @staticmethod
    def test_key(node: ast.AST) -> str | None:
        match node:
            case ast.Constant(str(text)) if text.startswith("test_"):
                return text
        return None

    def is_table(self, value: ast.expr) -> bool:
        return isinstance(value, ast.Dict) and all(key is None or self.test_key(key) for key in value.keys)

    def dictionary(self, node: ast.expr) -> Failures:
        match node:
            case ast.Dict():
                return self.literal(node)
            case ast.BinOp(left, ast.BitOr(), right):
                return self.dictionary(left) | self.dictionary(right)
            case ast.Name(name) if name in self.tables:
                return dict(self.tables[name])
            case ast.Name(name) if name in self.imports:
                return self.imported(node, *self.imports[name])
        self.leave_out(node, f"`{ast.unparse(node)}`, which is no plain dictionary")
        return {}

    def imported(self, node: ast.expr, module: str, name: str) -> Failures:
        """A table of another test file, which PyTorch keeps in the same folder."""
        path = self.source.path.with_name(module.rsplit(".", maxsplit=1)[-1] + ".py")
        importers = (*self.importers, self.source.path)
        if path.is_file() and path not in importers:
            tables = Reader(Source(path), self.rocm, self.warnings, importers).tables
            if name in tables:
                return tables[name]
        self.leave_out(node, f"`{ast.unparse(node)}`: found no {name} in {path}")
        return {}

    def literal(self, node: ast.Dict) -> Failures:
        """A comment between bare # lines heads all entries up to the next; any other is about one entry."""
        failures: Failures = {}
        heading = ""
        line = node.lineno
        for key, value in zip(node.keys, node.values, strict=True):
            first = (key or value).lineno
            above = self.source.comments_in(line + 1, first - 1)
            line = last_line(value)
            if above[:1] == [""]:
                end = len(above) - above[::-1].index("") if above.count("") > 1 else len(above)
                heading, above = join(above[:end]), above[end:]
            if key is None:
                failures.update(self.dictionary(value))
            else:
                beside = " ".join(self.source.comments_in(first, line))
                failures.update(self.item(key, value, beside or join(above) or heading))
        return failures

    def item(self, key: ast.expr, value: ast.expr, reason: str) -> Failures:
        match key, value:
            case ast.Constant(str(name)), ast.Call(ast.Name("TestFailure") | ast.Attribute(_, "TestFailure")) as call:
                arguments = dict(zip(("suffixes", "is_skip"), call.args, strict=False))
                arguments.update({str(keyword.arg): keyword.value for keyword in call.keywords})
                devices = self.devices(arguments.get("suffixes"))
                skip = self.flag(arguments.get("is_skip", ast.Constant(False)))
                if devices is not None and skip is not None:
                    return {name: Failure(devices, skip, reason, f"{self.source.path}:{key.lineno}")}
        self.leave_out(key, f"{ast.unparse(key)}: `{ast.unparse(value)}` is no TestFailure of plain values")
        return {}

    def flag(self, node: ast.expr) -> bool | None:
        return bool(node.value) if isinstance(node, ast.Constant) else holds(node, self.rocm)

    def devices(self, node: ast.expr | None) -> tuple[str, ...] | None:
        if isinstance(node, ast.IfExp) and (taken := holds(node.test, self.rocm)) is not None:
            return self.devices(node.body if taken else node.orelse)
        found: list[str] = []
        for element in node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]:
            match element:
                case ast.Constant(str(device)):
                    found.append(device.lower())
                case ast.Name("GPU_TYPE"):
                    found += ["cuda", "xpu"]
                case _:
                    return None
        return tuple(dict.fromkeys(found))


def read(path: str) -> UpstreamTable:
    """The entries of the file at `path` without ROCm and with it, its `# assay:` comments, and what was left out."""
    source = Source(Path(path))
    warnings: list[str] = []
    entries = []
    for rocm in (False, True):
        tables = Reader(source, rocm, warnings).tables
        if TABLE not in tables:
            raise UserError(f"{source.path} does not assign to {TABLE}", "Name a test file of PyTorch's that does.")
        entries += [
            UpstreamEntry(name, rocm, list(it.devices), it.skip, it.reason, it.place)
            for name, it in tables[TABLE].items()
        ]
    carried = [
        CarriedLine(text.removeprefix(CARRIED), f"{source.path}:{line}")
        for line, text in source.comments.items()
        if text.startswith(CARRIED)
    ]
    return UpstreamTable(entries, carried, warnings)
