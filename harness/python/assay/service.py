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


def serve() -> NoReturn:
    sys.argv[:] = [""]
    _restore_users_variables()
    # Python would turn these into exceptions, which a case could catch.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    assay_native.serve(_handle)


def _restore_users_variables() -> None:
    """The assay command overrides some for this interpreter alone."""
    for variable, value in json.loads(os.environ.pop("ASSAY_USERS_VARIABLES", "{}")).items():
        if value:
            os.environ[variable] = value
        else:
            del os.environ[variable]


def _handle(message: str) -> None:
    """Calls the `module:function` that a request names, with its arguments as keywords."""
    request = json.loads(message)
    module, _, function = request["call"].partition(":")
    try:
        value = getattr(importlib.import_module(module), function)(**(request["arguments"] or {}))
    except UserError as error:
        events.send("error", cause=str(error), hint=error.hint)
    except Exception as error:
        events.send("error", cause=f"{request['call']} failed: {summarise(error)}", hint=traceback.format_exc())
    else:
        events.send("reply", value=value)
