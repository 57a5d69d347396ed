"""A file in the style of PyTorch's own tests."""

import unittest

import torch
from _helpers import copy_tests, marked_failing
from torch._inductor import config
from torch.compiler import is_compiling
from torch.testing._internal.common_utils import instantiate_parametrized_tests, parametrize


@instantiate_parametrized_tests
class Template:
    def test_keywords(self):
        x = torch.randn(8, 12, device=self.device)
        self.common(lambda x, scale: x.sin() * scale, (x,), {"scale": 2}, atol=1e-4, rtol=1e-4, check_lowp=False)
        self.assertEqual(self.made_in_set_up, 41)

    def test_two_calls(self):
        self.common(torch.add, (torch.randn(6, 8).t(), torch.randn(8, 12)[:, ::2]))
        self.common(torch.nn.Sequential(torch.nn.Linear(7, 3), torch.nn.ReLU()), (torch.randn(5, 7),))

    def test_wrong_beyond_its_shape(self):
        def add(x):
            return x + (torch.arange(len(x)) >= 16 if is_compiling() else 0)

        self.common(add, (torch.randn(16),))

    def test_one_shape_only(self):
        self.common(lambda x: x.view(3, 4) + 1, (torch.randn(12),))

    def test_writes_to_distinct_rows(self):
        x = torch.zeros(9, 4)
        self.common(lambda x, rows, new: x.index_copy_(0, rows, new), (x, torch.randperm(9)[:5], torch.randn(5, 4)))
        self.assertNotEqual(x, torch.zeros(9, 4))

    def test_gradient(self):
        x = torch.randn(9, requires_grad=True)
        self.common(lambda x: x * (x.detach() if is_compiling() else x), (x,), check_gradient=True)

    @config.patch({"cpp.simdlen": 1})
    def test_patched(self):
        self.common(torch.cos, (torch.randn(40),))

    @parametrize("dim", [0, 1])
    def test_flip(self, dim):
        self.common(lambda x: x.flip(dim), (torch.randn(6, 9),))

    def test_own_assertion(self):
        x = torch.randn(10)
        self.assertEqual(torch.compile(torch.exp)(x), x.exp())

    @marked_failing
    def test_marked(self):
        self.common(torch.mm, (torch.randn(3, 4), torch.randn(4, 5)))


class CpuTests(unittest.TestCase):
    device = "cpu"

    def setUp(self):
        self.made_in_set_up = 41

    def common(self, *args, **kwargs):
        raise AssertionError("the harness brings its own")


copy_tests(Template, CpuTests, "cpu")

if __name__ == "__main__":
    raise SystemExit("the harness must not run this")
