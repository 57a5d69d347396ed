"""What no comparison with eager can show: names, strides, allocations, lifetimes and the use of the seed."""

import re
import unittest
import weakref

import torch
import torch.nn.functional as F
from torch._inductor import config
from torch._inductor.utils import run_and_get_code


def compiled(function):
    return torch.compile(function, dynamic=True, fullgraph=True)


def wrapper_call(code):
    """The part of the emitted Python that allocates buffers and calls kernels."""
    return code[code.index("def call(") : code.index("def benchmark_compiled_module(")]


def allocations(code):
    return len(re.findall(r"= empty_strided", wrapper_call(code)))


class Wrapper(unittest.TestCase):
    def randn(self, *shape):
        return torch.randn(shape, device=self.device)

    def test_kernel_names(self):
        _, (code,) = run_and_get_code(compiled(lambda x: x.sin().sum(1)), self.randn(19, 22))
        self.assertRegex(wrapper_call(code), r"(cpp|triton_[a-z]+)_fused_sin_sum_0")

    def test_output_strides(self):
        def permuted(x):
            return x.permute(2, 0, 1) + 1, (x * 2).transpose(0, 1), x.cos()[:, ::2]

        function = compiled(permuted)
        for n in (19, 37):
            x = self.randn(n, 6, 5)
            for actual, expected in zip(function(x), permuted(x), strict=True):
                self.assertEqual(actual, expected)
                self.assertEqual(actual.stride(), expected.stride())

    def test_transposed_propagates(self):
        function = compiled(lambda a, b: a + b)
        for n in (19, 37):
            a, b = self.randn(n, 6).t(), self.randn(n, 6).t()
            result = function(a, b)
            self.assertEqual(result, a + b)
            self.assertEqual(result.stride(), (1, 6))

    def test_forced_buffer_realize(self):
        from torch._inductor import test_operators

        x = self.randn(19, 6)
        _, (fused,) = run_and_get_code(compiled(lambda x: x.sin()[1:] * 2), x)
        result, (stored,) = run_and_get_code(compiled(lambda x: test_operators.realize(x.sin())[1:] * 2), x)
        self.assertEqual(result, x.sin()[1:] * 2)
        self.assertEqual((allocations(fused), allocations(stored)), (1, 2))

    def test_linear_buffer_reuse(self):
        def layers(x, weight):
            for _ in range(4):
                x = F.linear(x, weight).tanh()
            return x

        x, weight = self.randn(19, 8), self.randn(8, 8) / 4
        result, (code,) = run_and_get_code(compiled(layers), x, weight)
        self.assertEqual(result, layers(x, weight))
        # Eight tensors are computed, and each tanh can overwrite the product that it reads.
        self.assertLessEqual(allocations(code), 4)

    def test_list_clearing(self):
        """A compiled graph empties the list of its arguments, so that it can free each after its last use."""
        from torch._inductor.compile_fx import compile_fx_inner
        from torch.fx.experimental.proxy_tensor import make_fx

        arguments = [self.randn(19, 6), self.randn(19, 6)]
        expected = arguments[0] * arguments[1]
        graph = compile_fx_inner(make_fx(lambda a, b: (a * b,))(*arguments), list(arguments))
        arguments = [argument.clone() for argument in arguments]
        references = [weakref.ref(argument) for argument in arguments]
        (result,) = graph(arguments)
        self.assertEqual(result, expected)
        self.assertEqual(len(arguments), 0)
        self.assertTrue(all(reference() is None for reference in references))

    def test_profiler_mark_wrapper_call(self):
        x = self.randn(19, 6)
        with config.patch(profiler_mark_wrapper_call=True):
            function = compiled(lambda x: x.cos() + 1)
            function(x)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            function(x)
        self.assertTrue(any("inductor_wrapper_call" in event.name for event in profile.events()))

    def test_multi_gpu_recompile_on_index(self):
        if torch.device(self.device).type != "cuda" or torch.cuda.device_count() < 2:
            self.skipTest("needs two CUDA devices")
        from torch._dynamo.testing import CompileCounterWithBackend

        counter = CompileCounterWithBackend("inductor")
        function = torch.compile(lambda x: x * 2, backend=counter, dynamic=True, fullgraph=True)
        for index in (0, 1, 0):
            x = torch.randn(19, device=f"cuda:{index}")
            result = function(x)
            self.assertEqual(result.device, x.device)
            self.assertEqual(result, x * 2)
        self.assertEqual(counter.frame_count, 2)


class Seeds(unittest.TestCase):
    def ones(self):
        return torch.ones(130, 133, device=self.device)

    def assert_follows_seed(self, function):
        def two_draws(seed):
            torch.manual_seed(seed)
            return function(self.ones()), function(self.ones())

        function(self.ones())
        first, second = two_draws(1)
        first_again, second_again = two_draws(1)
        self.assertTrue(torch.equal(first, first_again) and torch.equal(second, second_again))
        self.assertFalse(torch.equal(first, second))
        self.assertFalse(torch.equal(first, two_draws(2)[0]))

    def test_dropout(self):
        result = compiled(lambda x: F.dropout(x, 0.75))(self.ones())
        self.assertEqual(result.unique().tolist(), [0.0, 4.0])
        # Nine standard deviations.
        self.assertLess(abs((result == 0).float().mean().item() - 0.75), 0.03)

    def test_dropout2(self):
        """The backward pass uses the mask of its own forward pass."""
        function = compiled(lambda x: F.dropout(x, 0.5))
        x = self.ones().requires_grad_()
        first, second = function(x), function(x)
        self.assertFalse(torch.equal(first, second))
        self.assertEqual(torch.autograd.grad(first, x, self.ones())[0], first.detach())

    def test_dropout_deterministic(self):
        self.assert_follows_seed(compiled(lambda x: F.dropout(x, 0.5)))

    def test_rand_like_deterministic(self):
        self.assert_follows_seed(compiled(lambda x: torch.rand_like(x) + x))
