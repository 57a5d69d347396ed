"""Answers the requests of the assay command, inside the host."""

import importlib
import json
import os
import signal
import sys
import traceback
from typing import NoReturn

import assay_native
from assay import events
from assay.errors import UserError, summarise

# The assay command sets these for this interpreter, and not for those that a case may start.
_OWN_VARIABLES = ("PYTHONUTF8", "PYTHONUNBUFFERED", "PYTHONFAULTHANDLER")


def serve() -> NoReturn:
    sys.argv[:] = [""]
    for variable in _OWN_VARIABLES:
        os.environ.pop(variable, None)
    # Python would turn these into exceptions, which a case could catch.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    assay_native.serve(_handle)


def _handle(message: str) -> None:
    """Calls the `module:function` that a request names, with its arguments as keywords."""
    request = json.loads(message)
    module, _, function = request["call"].partition(":")
    try:
        value = getattr(importlib.import_module(module), function)(**(request["arguments"] or {}))
    except UserError as error:
        events.send("error", cause=str(error), mend=error.mend)
    except Exception as error:
        events.send("error", cause=f"{request['call']} failed: {summarise(error)}", mend=traceback.format_exc())
    else:
        events.send("reply", value=value)
