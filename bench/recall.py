"""How many of 20 reported bugs of PyTorch 2.14.1 a run of `assay fuzz` has found again, and what its guidance gained.

    python bench/recall.py OUT...

Several folders are finished runs that went on from one another with --corpus. Leave out the family `mutants`,
since the bundled cases hold some of these bugs. A finding is matched by its text, so read the ones that are named.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

# Each pattern is sought in "STAGE CULPRIT KIND: MESSAGE" and the shrunk source, on one line.
BUGS = {
    "a read through a dtype view comes after a later write": r"^(scheduling|lowering) .*mismatch:.*\.view\(torch\.",
    "a write back is fused with reads of other rows": r"^scheduling .*(mismatch|unsafe):.*(flip|roll|mT|sum)",
    "a scatter's result shares an input that is written to": r"reinplace.*mismatch:.*(slice|select|diagonal)_scatter\(",
    "unused lanes win a minimum of bytes": r"vectorisation.*mismatch:.*\.(amin|min|argmin)\(",
    "the last tile of a reduction stores too much": r"unsafe: bounds: \w+ writes",
    "a loop over positions // 10 leaves out its last elements": r"(unsafe: coverage|mismatch).*arange\([^=]*=.*// \d",
    "a masked load reads past its buffer": r"vectorisation unsafe: bounds: \w+ reads",
    "attention is fused whatever the softmax's dimension": r"_sfdp_pattern.*mismatch:.*softmax\((?!-1)",
    "a gradient is cast down where autocast was off": r"mismatch: gradient.*enabled=False",
    "a float argument goes stale in the graph cache": r"^(cache|pass) .*mismatch: output differs.*f0",
    "a method of a local class loses an append": r"^dynamo .*mismatch:.*class \w+:.*append",
    "the backward pass draws other random numbers": r"mismatch: gradient.*(dropout|rand\w*_like)\(",
    "minimum loses the sign of a zero": r"mismatch:.*m(in|ax)imum\(.*(signbit|copysign)",
    "nearest interpolation is wrong at some sizes": r"mismatch:.*interpolate\(.*\"nearest\"",
    "inputs that come to overlap fail no guard": r"the guards on inputs that share memory mismatch:",
    "a packaged model assumes its sample's strides": r"aoti_load_package",
    "a float from random.Random is garbage in a kernel": r"^(?!dynamo).*mismatch:.*random\.Random",
    "a submodule that an attribute hides is still used": r"^dynamo .*mismatch:.*vars\(\w+\)\[\"inner\"\]",
    "shuffle repeats one order": r"^dynamo .*mismatch:.*random\.(shuffle|sample)\(",
    "a product with 1 returns its input": r"constant_fold.*mismatch: output.* (is the same object|shares memory)",
}


def text_of(finding: dict[str, Any]) -> str:
    return "{stage} {culprit} {kind}: {message} {source}".format(**finding).replace("\n", " ")


def print_recall(findings: list[dict[str, Any]]) -> None:
    found = {bug: [each["name"] for each in findings if re.search(sign, text_of(each))] for bug, sign in BUGS.items()}
    for bug, names in found.items():
        print(f"{'found' if names else '':6} {bug}  {' '.join(names[:2])}")
    print(f"{sum(map(bool, found.values()))} of {len(BUGS)}, among {len(findings)} findings")


def print_guidance(programs: list[dict[str, Any]], findings: list[dict[str, Any]]) -> None:
    """A blind run would compile every program, as this one did with an eighth of those that had nothing new."""
    firsts = {min(finding["programs"]) for finding in findings}
    groups: dict[str, list[dict[str, Any]]] = {}
    for program in programs:
        how = "new" if program["new"] else "compiled anyway" if program["depth"] == "all" else "stopped early"
        groups.setdefault("python" if program["family"] == "python" else how, []).append(program)
    print(f"{'':16} programs  CPU s each  findings")
    for name, group in sorted(groups.items()):
        seconds = sum(program["seconds"] for program in group) / len(group)
        print(f"{name:16} {len(group):8}  {seconds:10.2f}  {sum(each['number'] in firsts for each in group):8}")


def main(folders: list[Path]) -> None:
    findings = [each for out in folders for each in json.loads((out / "fuzz.json").read_text())["findings"]]
    programs = [json.loads(line) for out in folders for line in (out / "programs.jsonl").read_text().splitlines()]
    seconds = sum(json.loads((out / "run.json").read_text())["cpu_seconds"] for out in folders)
    print_recall(findings)
    print(f"{len(programs)} programs in {seconds / 60:.1f} CPU minutes: {len(programs) / seconds:.2f} a second\n")
    print_guidance(programs, findings)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
