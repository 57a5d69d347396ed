"""Reads what a sanitizer printed."""

import re
from dataclasses import dataclass

_OPENING = re.compile(r"^.*?(?:(?:ERROR|WARNING): (?P<tool>\w+Sanitizer): |: runtime error: )(?P<what>.*)$", re.M)
_ACCESS = re.compile(r"^\s*((?:READ|WRITE|Read|Write|Atomic read|Atomic write) of size \d+)", re.M)
# An address or a process number would make two reports of one fault differ.
_PARTICULARS = re.compile(r" (?:on (?:unknown )?address|\(pid=|at pc).*")
_SIGNALS = ("SEGV", "FPE", "ILL", "BUS", "ABRT", "stack-overflow")


@dataclass(frozen=True)
class Report:
    message: str
    text: str
    is_signal: bool
    """The sanitizer only describes a crash that any toolchain would have had."""


def reports_in(output: str) -> list[Report]:
    openings = list(_OPENING.finditer(output))
    ends = [opening.start() for opening in openings[1:]] + [len(output)]
    return [_report(opening, output[opening.start() : end]) for opening, end in zip(openings, ends, strict=False)]


def _report(opening: re.Match[str], text: str) -> Report:
    what = _PARTICULARS.sub("", opening["what"])
    access = _ACCESS.search(text)
    message = f"{opening['tool'] or 'UndefinedBehaviorSanitizer'}: {what}{f' ({access[1]})' if access else ''}"
    return Report(message, text.partition("Shadow bytes around")[0].strip(), what in _SIGNALS)
