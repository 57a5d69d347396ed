"""Connects the tracer to the requests and events of this process."""

import contextlib
import os
import sys
from pathlib import Path

import assay_native
from assay.changes.outside import AUDIT_EVENTS
from assay.changes.tracer import Tracer
from assay.model.result import Entered, Graph, Stage
from assay.protocol.messages import Event, Reply, Used
from assay.worker.channel import CommandChannel


class Recording:
    def __init__(self, channel: CommandChannel, scratch: str) -> None:
        """`scratch` is Inductor's folder in the cache."""
        self._channel = channel
        self._tracer: Tracer | None = None
        self._follows_dynamo = False
        if os.environ.get("ASSAY_RECORD") == "0":
            return
        self._tracer = Tracer(str(Path(scratch).parent))
        self._tracer.start()
        assay_native.watch_audit_events(AUDIT_EVENTS, self._tracer.outside.on_audit)
        channel.before_send = self._hear

    def follow_dynamo(self) -> None:
        """Call it as soon as Dynamo is imported. Until then it does nothing."""
        if self._tracer and not self._follows_dynamo and "torch._dynamo" in sys.modules:
            from assay.pytorch import translators

            self._tracer.follow_dynamo(*translators.starts(), translators.hide)
            self._follows_dynamo = True

    def of_server(self) -> Used:
        return self._tracer.list_for_server() if self._tracer else Used(unseen="ASSAY_RECORD is 0")

    def of_test(self, test: object) -> contextlib.AbstractContextManager[None]:
        return self._tracer.recording(test, self._channel.send) if self._tracer else contextlib.nullcontext()

    def _hear(self, event: Event) -> None:
        assert self._tracer
        if isinstance(event, Graph):
            self._tracer.code_was_generated()
        # A kernel may end the process, and a fork that runs one check of a test replies from within that test.
        is_reply = isinstance(event, Reply)
        may_end = is_reply or (isinstance(event, Entered) and event.stage == Stage.RUN)
        if may_end and (news := self._tracer.take_news(complete=is_reply)):
            self._channel.send(news)
