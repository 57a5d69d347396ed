"""What `assay exec` adds to a training run. It needs transformers, and ASSAY_BINARY as `./assay bench` sets it."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from measuring import COLUMNS, Cost, measure


def _field(cost: Cost, name: str) -> str:
    found = re.search(rf"^{name} (\S+)$", cost.output, re.MULTILINE)
    return found[1] if found else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", default="200")
    parser.add_argument("--warm-only", action="store_true", help="use Inductor's cache as it is, and make no cold runs")
    options = parser.parse_args()
    program = [
        sys.executable,
        str(Path(__file__).with_name("training.py")),
        "--device",
        options.device,
        "--steps",
        options.steps,
    ]
    with tempfile.TemporaryDirectory() as folder:
        under_assay = [os.environ["ASSAY_BINARY"], "exec", "--out", f"{folder}/out", "--expectations", "none", "--"]
        print(f"{'':<24}{COLUMNS}{'GPU GiB':>9}")
        for caches in ("warm",) if options.warm_only else ("cold", "warm"):
            costs = []
            for name, prefix in (("alone", []), ("assay exec", under_assay)):
                own_cache = {} if options.warm_only else {"TORCHINDUCTOR_CACHE_DIR": f"{folder}/{len(prefix)}"}
                costs.append(cost := measure([*prefix, *program], env=own_cache))
                label, peak = f"{name}, {caches} caches", int(_field(cost, "device memory"))
                print(f"{label:<24}{cost.columns()}{peak / 2**30:>9.2f}")
            alone, checked = costs
            on_device = int(_field(checked, "device memory")) / (int(_field(alone, "device memory")) or 1)
            ratios = (
                f"{checked.cpu / alone.cpu:>8.2f}{checked.wall / alone.wall:>8.2f}{checked.memory / alone.memory:>6.2f}"
            )
            print(f"{'ratio':<24}{ratios}{on_device:>9.2f}")
            print("the same weights" if _field(alone, "weights") == _field(checked, "weights") else "other weights")
            print(*re.findall(r"^(?:pass|skip| +not compared).*", checked.output, re.MULTILINE), sep="\n")


if __name__ == "__main__":
    main()
