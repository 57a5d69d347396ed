"""A real AOTInductor package in a program."""

from runs import read_results

PROGRAM = """
import torch

class Counting(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(6, 5))

    def forward(self, x, *, scale):
        self.total.add_(x)
        return {"scaled": self.total * scale, "rank": 2}

columns, scale = torch.randn(6, 20)[:, :5], torch.tensor(2.0)
exported = torch.export.export(Counting(), (columns,), {"scale": scale})
package = torch._inductor.aoti_compile_and_package(exported, package_path="counting.pt2")
model = torch._inductor.aoti_load_package(package)
model(columns, scale=scale)
model(columns, scale=scale)
# A package takes the strides of its sample for granted.
torch._inductor.aoti_load_package(package)(torch.arange(120.0)[:30].view(6, 5), scale=scale)
"""


def test_a_package_is_compared_while_its_state_is_known(assay, tmp_path):
    (tmp_path / "job.py").write_text(PROGRAM)
    process = assay("exec", "--out", "out", "--expectations", "none", "--", "python", "job.py", cwd=tmp_path)
    (result,) = read_results(tmp_path / "out")
    assert (process.returncode, result["case"], result["calls"]) == (1, "job.Counting", {"made": 3, "compared": 2})
    (finding,) = result["findings"]
    assert finding["message"].startswith("output 'scaled' differs") and finding["message"].endswith("(call 3)")
    assert "an earlier call has changed the package's own buffers" in [each["why"] for each in result["unchecked"]]
