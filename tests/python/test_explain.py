"""The parts of `assay explain` that need no C++ compiler."""

import pytest
import torch
import torch.nn.functional as F

from assay.explain import traces
from assay.explain.launches import Launch, lines_that_write
from assay.pytorch import compiler, hooks, lowered, origins
from assay.pytorch.loop_ir import LoopMachine
from assay.pytorch.patches import Patches

INDEX = torch.tensor([3, 0, -1])
LOOPS = {
    "reductions": lambda x: x.softmax(1) + x.var(0) + x.argmax(1, keepdim=True),
    "views and masks": lambda x: torch.cat(
        [F.pad(x.t()[1:], (1, 0), value=2.0).flip(0), x.t()[:2].sum(1)[:, None].expand(2, 6)]
    ),
    "indices and writes": lambda x: x[INDEX].index_put((torch.arange(2),), x[1], accumulate=True) * 2,
    "one element": lambda x: x[0, :1].std(0, correction=0) + x[1],
    "integers": lambda x: ((x * 9).to(torch.int8) // 2 % 3).amin(1),
}


@pytest.mark.parametrize("name", LOOPS)
def test_the_loops_of_a_right_lowering_mean_what_eager_computes(name):
    x, seen = torch.randn(5, 11, generator=torch.Generator().manual_seed(0)), []

    def read(graph, wrapper):
        def call(inputs):
            known = dict(zip(graph.lowering.graph_inputs, inputs, strict=True))
            result = list(graph.nodes)[-1].args[0][0]
            seen.append(LoopMachine(graph, {}, known.get).value_of(graph.nodes[result]))
            return wrapper(inputs)

        return call

    with Patches() as patches:
        hooks.watch_graphs(patches, lambda _code: None)
        hooks.take_over_kernels(patches, lambda *_: lambda *_: None)
        lowered.watch_lowering(patches, lambda *_: None, read)
        compiler.Compiled(LOOPS[name], {"dynamic": False, "fullgraph": True}).call(x)
    torch.testing.assert_close(seen[0], LOOPS[name](x))


def trace_of(function):
    steps, x = [], torch.linspace(0.1, 2, 19, requires_grad=True)
    traces.traced_subject(function, traces.Tracer(steps.append))(x).sum().backward()
    return steps


def right(x):
    x.tan()
    y = (x * 2).sin()
    z = y.exp()
    return z + 1


class BadSine(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.sin())
    backward = staticmethod(lambda context, gradient: gradient * 5)


@pytest.mark.parametrize(
    ("wrong", "lost"),
    [
        (lambda x: (x * 2).sin().cosh() + 1, ("aten.exp", 3, False)),
        (lambda x: (x * 2).sin() + 1, ("aten.exp", 3, False)),
        (lambda x: (2 * x.sin() * x.cos()).exp() + 2, ("aten.add", 4, False)),
        (lambda x: BadSine.apply(x * 2).exp() + 1, ("aten.sin", 2, True)),
    ],
    ids=["replaced", "dropped", "after a rewrite that only rounds", "in the gradient"],
)
def test_the_first_lost_value_is_that_of_the_wrong_operator_and_not_of_dead_code(wrong, lost):
    origin = traces.first_lost(trace_of(right), trace_of(wrong))
    assert (origin.operator, origin.line.line - right.__code__.co_firstlineno, origin.backward) == lost


def test_equal_runs_lose_nothing():
    assert traces.first_lost(trace_of(right), trace_of(right)) is None


def test_only_the_lines_behind_the_wrong_buffer_are_marked():
    code = """extern "C" void kernel(const float* in_ptr0,
    float* out_ptr0,
    float* out_ptr1)
    auto tmp0 = in_ptr0[x0];
    auto tmp1 = std::sin(tmp0);
    auto tmp2 = std::cos(tmp0);
    out_ptr0[x0] = tmp1;
    tmp2.store(out_ptr1 + x0);"""
    launch = Launch(0, "cpp_fused_0", ("arg0_1", "buf0", "buf1"))
    assert [lines_that_write(code, launch, buffer) for buffer in ("buf0", "buf1", "buf2")] == [[4, 5, 7], [4, 6, 8], []]


@pytest.mark.parametrize(
    "expression",
    ["L['self']._modules['layers'][3].norm", "L['subject'].layers.3.norm", "getattr(L['self'].layers, '3').norm"],
)
def test_a_module_has_one_path_however_dynamo_reached_it(expression):
    meta = {"stack_trace": f'File "{__file__}", line 1, in forward', "nn_module_stack": {"0": (expression, None)}}
    assert origins.line_of(meta).module == "layers.3.norm"
