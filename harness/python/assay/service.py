"""Answers the requests of the assay command, inside the host."""

import importlib
import json
import traceback

from assay import events
from assay.errors import UserError, summarise


def handle(message: str) -> None:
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
