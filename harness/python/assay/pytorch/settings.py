"""The settings that `--config` gives to a whole run."""

import ast
import contextlib
import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assay.model.errors import UserError
from assay.pytorch import compiler
from assay.pytorch.patches import private

_WORDS = {"true": True, "false": False, "none": None}
# With one of these on, a test could pass without generating any code.
_MUST_STAY_OFF = {"fx_graph_cache", "fx_graph_remote_cache", "dynamo.suppress_errors", "dynamo.disable"}
_MUST_STAY_OFF |= {"functorch.enable_autograd_cache", "functorch.enable_remote_autograd_cache"}


def parse(words: Iterable[str]) -> dict[str, Any]:
    """Reads each KEY=VALUE. A value is a Python literal, or else a text. Raises a UserError for a bad one."""
    settings = {}
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        if name not in (known := compiler.setting_names()):
            endings = [other for other in known if other.endswith("." + name.rpartition(".")[2])]
            guesses = endings[:1] or difflib.get_close_matches(name, known, 1)
            raise UserError(
                f"--config names {name!r}, which is not a setting of this PyTorch",
                f"Did you mean {guesses[0]}?"
                if guesses
                else "Names are those of torch._inductor.config, or of torch._dynamo.config after `dynamo.`.",
            )
        settings[name] = _value_for(name, text)
        if name in _MUST_STAY_OFF and settings[name]:
            raise UserError(
                f"--config cannot turn {name} on: tests could pass without generating code", "Leave that setting out."
            )
    return settings


@contextlib.contextmanager
def applied(settings: Mapping[str, Any]) -> Iterator[None]:
    with compiler.patched(settings):
        for name, value in settings.items():
            if _current(name) != value:
                raise UserError(
                    f"--config cannot set {name}, as an environment variable holds it at {_current(name)!r}",
                    "Unset that TORCHINDUCTOR_* or TORCHDYNAMO_* variable.",
                )
        yield


def _current(name: str) -> Any:
    part, setting = compiler.owner_of(name)
    return getattr(private(f"torch._{part}.config"), setting)


def _value_for(name: str, text: str) -> Any:
    """PyTorch checks no types, and would take the text "off" for true."""
    now = _current(name)
    try:
        value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        value = text
    if isinstance(now, str) and not isinstance(value, str) and text != "None":
        return text
    if isinstance(now, bool):
        if value not in (True, False, None):
            raise UserError(f"--config {name} takes True or False, not {text!r}", f"Write {name}={not now}.")
        return value if value is None else bool(value)
    if isinstance(now, int | float) and not isinstance(value, int | float | None):
        raise UserError(f"--config {name} takes a number, not {text!r}", f"It is {now} now.")
    return value
