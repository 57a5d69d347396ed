"""Runs a script in a worker that has undone assay's patches, which spares it the import of PyTorch."""

import os
import runpy
import sys
import traceback

from assay.pytorch import compiler
from assay.reduce.editable import CACHES, EditableProgram


def run_plainly(editable: EditableProgram, script: str, cache: str) -> bool:
    """Returns whether the program's script ends without an exception."""
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
    # The script's variables come too late for a PyTorch that is loaded. The toolchain is proved already.
    settings = {name: name in editable.config for name in CACHES} | {"cpp.vec_isa_ok": True}
    try:
        with compiler.patched(settings):
            runpy.run_path(script, run_name="__main__")
    except Exception:
        traceback.print_exc()
        return False
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return True
