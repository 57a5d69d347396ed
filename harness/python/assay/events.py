"""What a worker tells the assay command as a test goes on, so that a crash loses none of it.

harness/execute/test_record.hpp takes these in.
"""

import json
import time
from typing import Any, Literal

import assay_native
from assay.errors import format_traceback

Stage = Literal["load", "inputs", "eager", "codegen", "rehearsal", "compile", "run", "compare"]

_current_stage: Stage = "load"
_current_size = ""


def send(event: str, **fields: Any) -> None:
    text = json.dumps({"event": event, "clock": time.process_time(), **fields}, ensure_ascii=False)
    assay_native.send(text.encode(errors="replace").decode())


def ask(event: str, **fields: Any) -> Any:
    """Sends an event and waits for its answer."""
    send(event, **fields)
    return json.loads(assay_native.receive())


def enter(stage: Stage, size: str = "") -> None:
    """The stage decides whose fault it is if the process dies."""
    global _current_stage, _current_size
    _current_stage, _current_size = stage, size
    send("stage", name=stage, size=size)


def advance(stage: Stage) -> None:
    """Enters a stage of the same size, unless it is the current one."""
    if stage != _current_stage:
        enter(stage, _current_size)


def current_size() -> str:
    return _current_size


def fail(kind: str, message: str, size: str = "", error: BaseException | None = None, **fields: Any) -> None:
    detail = {"detail": format_traceback(error)} if error else {}
    send("finding", kind=kind, message=message, size=size, **detail, **fields)


def note(text: str) -> None:
    send("note", text=text)
