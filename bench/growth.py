"""How assay's time and memory grow with the number of cases. Start it with `./assay bench --growth`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from measuring import COLUMNS, measure_assay

CASES_PER_FILE = 40


def print_growth(arguments: Sequence[str], scratch: Path) -> None:
    template = Path(__file__).with_name("growth_cases.py")
    copies = [scratch / f"family_{number}.py" for number in range(10)]
    for copy in copies:
        shutil.copy(template, copy)
    run = ["run", *arguments, "--expectations", "none", "--no-cache", "--out", str(scratch / "out")]
    measure_assay(*run, copies[0], "-k", "test_scaled_0_dynamic_shapes_cpu")  # Precompiles the headers.
    start = measure_assay(*run, copies[0], "-k", "test_scaled_0_dynamic_shapes_cpu")
    print(f"{'cases':>6}{COLUMNS}{'CPU s for each further case':>30}\n{1:>6}{start.columns()}")
    for count in (1, len(copies)):
        cost, cases = measure_assay(*run, *copies[:count]), count * CASES_PER_FILE
        print(f"{cases:>6}{cost.columns()}{(cost.cpu - start.cpu) / (cases - 1):>30.3f}", flush=True)
