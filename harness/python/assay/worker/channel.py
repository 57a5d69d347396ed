"""This process's line to the assay command."""

import json
import time
from collections.abc import Callable
from typing import Any

import assay_native
from assay.protocol import codec
from assay.protocol.messages import BuiltKernel, Event, NeedKernel, Paused


class CommandChannel:
    def __init__(self) -> None:
        self.before_send: Callable[[Event], None] = lambda _event: None
        self.after_send: Callable[[Event], None] = lambda _event: None

    def send(self, event: Event) -> None:
        self.before_send(event)
        text = json.dumps(codec.encode_message(event) | {"clock": time.process_time()}, ensure_ascii=False)
        assay_native.send(text.encode(errors="replace").decode())
        self.after_send(event)

    def pause(self) -> bool:
        """Returns true in a fork that is to run the check at hand."""
        self.send(Paused())
        return bool(json.loads(assay_native.receive()))

    def ask(self, question: NeedKernel) -> BuiltKernel | None:
        self.send(question)
        built: Any = codec.decode(BuiltKernel | None, json.loads(assay_native.receive()))
        return built  # type: ignore[no-any-return]
