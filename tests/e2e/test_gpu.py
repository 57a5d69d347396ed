"""Real and planted faults on a real GPU. Without one, each test is a skip."""

import json
import os

import pytest

CASES = """
import torch
from assay import case

def row(n, dtype):
    return (torch.randn(n),)

def views(n, dtype):
    base = torch.randn(n, 2 * n + 2)
    return base[:, 1::2], base.t()

@case(views)
def aliased(odd, whole):
    assert odd.device.type == "cuda" and odd.stride(1) == 2 and whole.stride(0) == 1
    odd.add_(1)
    return whole * 2

@case(lambda n, dtype: (torch.randn(n, 4), torch.tensor([0, n])), sizes=(19, 37), raises=IndexError)
def out_of_range(table, rows):
    return table[rows] + 1

@case(row)
def neighbour(x):
    return x.exp()

@case(
    lambda n, dtype: (torch.randn(n, 4), torch.tensor([0, n])),
    sizes=(19,),
    raises=IndexError,
    config={"assert_indirect_indexing": False},
)
def unchecked(table, rows):
    return table[rows] + 1

@case(row)
def through_the_host(x):
    return (x.cos().cpu() * 3).to(x.device) + 1

@case(lambda n, dtype: (torch.randn(7),))
def fixed(x):
    torch._dynamo.mark_static(x)
    return x + 1

class Template:
    def test_resized(self):
        # With fewer rows, eager asserts on the device.
        self.common(lambda table, rows: table[rows] * 2, (torch.randn(9, 5), torch.tensor([0, 8, 3])))
"""

PLANTED = """
import torch
from torch._inductor.codegen.triton import TritonOverrides
from assay import case

TritonOverrides.sinh = staticmethod(lambda x: f"libdevice.cosh({x})")
TritonOverrides.tan = staticmethod(lambda x: f"tl_math.no_such_function({x})")

@case(lambda n, dtype: (torch.randn(n),))
def wrong(x):
    return x.sinh()

@case(lambda n, dtype: (torch.randn(n),))
def refused(x):
    return x.tan()
"""

AFTERWARDS = """
import torch
from assay import case

@case(lambda n, dtype: (torch.randn(n),))
def right(x):
    return x.sinh()
"""


@pytest.fixture(scope="module")
def results(assay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    for name, text in {"a.py": CASES, "b.py": PLANTED, "c.py": AFTERWARDS}.items():
        (folder / name).write_text(text)
    out = folder / "out"
    done = assay("run", folder, "--device", "cuda", "-j", 4, "--out", out, "--expectations", "none")
    if "needs a GPU" in done.stderr:
        pytest.skip(done.stderr.splitlines()[0])
    assert done.returncode == 1, done.stdout + done.stderr
    return {result["case"]: result for result in map(json.loads, (out / "results.jsonl").read_text().splitlines())}


@pytest.mark.parametrize("name", ["aliased", "out_of_range", "neighbour", "through_the_host", "resized", "right"])
def test_sound_cases_pass(results, name):
    assert results[name]["verdict"] == "pass", results[name].get("findings")
    assert len(results[name]["sizes"]) >= 2


@pytest.mark.parametrize(
    ("name", "kind"),
    [("wrong", "mismatch"), ("refused", "compile-error"), ("unchecked", "mismatch"), ("fixed", "static-loop")],
)
def test_faults_have_their_kinds(results, name, kind):
    assert results[name]["failures"] == [kind], results[name].get("findings")


def test_a_refusal_is_in_tritons_words(results):
    assert "no_such_function" in results["refused"]["findings"][0]["message"]


def test_pytorchs_own_check_passes_the_static_kernel(results):
    assert results["fixed"]["upstream_check"]


def test_cpp_kernels_run_beside_tritons(results):
    assert {loop["kernel"].partition("_")[0] for loop in results["through_the_host"]["loops"]} == {"cpp", "triton"}


@pytest.mark.skipif(any(map(os.path.exists, ["/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg"])), reason="a GPU")
@pytest.mark.parametrize("selection", [("--device", "cuda"), ("--device", "xpu"), ("-k", "test_x_dynamic_shapes_cuda")])
def test_without_a_gpu_there_is_one_error_and_no_output(assay, tmp_path, selection):
    done = assay("run", *selection, "--out", tmp_path / "out", env={"ASSAY_HOST": "/needs/no/python"})
    assert done.returncode == 2
    assert done.stdout == ""
    assert "needs a GPU, but this machine has none" in done.stderr
    assert not (tmp_path / "out").exists()
