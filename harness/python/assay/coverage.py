"""Reports which of Inductor's lowerings and C++ operator overrides each test exercises."""

from typing import Any

import torch

from assay import events
from assay.adapter import inventory

_unreported: set[tuple[str, str]] = set()


def start() -> dict[str, Any]:
    """Returns all that could be exercised, as harness/model/coverage.hpp reads it."""
    groups = {"lowerings": inventory.lowerings(), "overrides": inventory.overrides()}
    inventory.watch(lambda group, name: _unreported.add((group, name)))
    return {
        "torch": str(torch.__version__),
        "groups": {
            group: {name: {"out_of_reach": reason} for name, reason in items.items()} for group, items in groups.items()
        },
    }


def forget() -> None:
    """Drops what went into a graph that was never emitted."""
    _unreported.clear()


def report() -> None:
    """Credits the current test with what went into the graph that was just emitted."""
    if _unreported:
        events.send("exercised", items=sorted(_unreported))
        forget()
