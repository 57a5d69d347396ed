"""The `assay-host` command of a wheel, which pip has made for the Python that it installed into."""

import sys
from pathlib import Path

from assay.worker.dispatcher import serve


def main() -> None:
    if sys.argv[1:] == ["--package-folder"]:
        print(Path(__file__).resolve().parents[2])
    else:
        serve()
