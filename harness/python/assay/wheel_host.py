"""The `assay-host` command of a wheel: starts the real host for the Python that pip installed into."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).resolve().parent
    if sys.argv[1:] == ["--package-folder"]:
        print(package.parent)
        return
    # Python ignores these, and the host would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    host = package / "bin" / "assay-host"
    os.execv(host, [str(host), *sys.argv[1:], sys.executable])
