"""The work that assay spares PyTorch's compiler changes nothing that it emits."""

import json
import os
import subprocess

from runs import CASES, Run

INDEXING = """
import torch
import torch.nn.functional as F
from assay import case

def image(n, dtype):
    return (torch.randn(2, 4, n, n + 3),)

case(image, name="strided")(lambda x: x[:, 1:, ::2].transpose(1, 3).flip(1) * 2)
case(image, name="tiled")(lambda x: x.transpose(2, 3).contiguous() + 1)
case(image, name="pooled")(lambda x: F.max_pool2d(x, 2) + 1)
case(image, name="draws", backward=True)(lambda x: F.dropout(x.sum(1), 0.5).to(torch.bfloat16))

@case(image)
def branches(x):
    return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))
"""


def test_answers_for_simplify_are_sympys_own():
    words = [os.environ["ASSAY_TORCH_PYTHON"], "-B", CASES.parent / "polynomials.py", "1", "1000"]
    found = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert found["wrong"] == []
    assert found["answered"] > 200


def test_the_emitted_code_is_the_same_without_them(assay, tmp_path):
    (tmp_path / "indexing.py").write_text(INDEXING)

    def emitted(savings):
        run = Run(assay, tmp_path / savings, tmp_path / "indexing.py", "-j", 1, env={"ASSAY_SAVINGS": savings})
        return {(r["case"], name): run.read(r, name) for r in run.results for name in r["code"]}

    spared = emitted("1")
    assert len({case for case, _ in spared}) == 5
    assert spared == emitted("0")
