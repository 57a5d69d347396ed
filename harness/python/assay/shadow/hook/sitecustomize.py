"""Each Python under `assay exec` imports this as it starts, since its folder is on PYTHONPATH.

That may be any Python, and most never import PyTorch. So little happens until one does.
"""

import os
import sys


def _wait_for_pytorch(folder: str) -> None:
    import json

    with open(os.path.join(folder, "settings.json"), encoding="utf-8") as stream:
        settings = json.load(stream)
    sys.path += [path for path in settings["packages"] + settings["extra_paths"] if path not in sys.path]
    from assay.shadow.startup import start_with_pytorch

    start_with_pytorch(folder, settings)


def _import_the_hidden_one() -> None:
    """The user, or the system, may have a module of this name too."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


sys.path[:] = [path for path in sys.path if os.path.abspath(path) != os.path.dirname(os.path.abspath(__file__))]
# The folder is gone if this process has outlived the command.
if sys.version_info >= (3, 10) and os.path.isdir(os.environ.get("ASSAY_SHADOW", "")):
    _wait_for_pytorch(os.environ["ASSAY_SHADOW"])
_import_the_hidden_one()
