"""`check` as a library, in a Python that assay did not start."""

import torch
from torch._inductor import config, graph

from assay import Aspect, Call, Kind, Options, Program
from assay.check import check
from assay.pytorch import compiler


def test_inductor_builds_the_kernels_and_is_left_as_it_was(capfd):
    def state():
        return compiler.settings_snapshot(), graph.GraphLowering.save_output_code, config.fx_graph_cache

    program = Program(
        lambda x: x.sin() + 1, [Call("5x7", (torch.randn(5, 7),))], derive_shapes=True, config={"cpp.vec_isa_ok": True}
    )
    before = state()
    result = check(program)
    assert result.passed
    assert result.sizes == ["5x7", "10x12", "21x25"]
    assert ["cpp_fused_add_sin" in each.code for each in result.graphs] == [True]
    assert state() == before
    assert capfd.readouterr().out == ""


def test_a_finding_has_its_facts_in_fields(check_against):
    values = torch.arange(6.0).view(2, 3)
    (finding,) = check_against(lambda x: x + 1, lambda x: x + 1 + (x == 5), values).findings
    assert (finding.kind, finding.aspect, finding.subject, finding.size) == (
        Kind.MISMATCH,
        Aspect.VALUES,
        "output",
        "given",
    )
    assert [(each.index, each.expected, each.actual) for each in finding.mismatch.worst] == [([1, 2], "6", "7")]
    (finding,) = check_against(torch.sin, lambda x: x[9], values).findings
    assert (finding.kind, finding.error) == (Kind.CRASH, "IndexError")


def test_a_scalar_that_differs_has_an_empty_index(check_against):
    (finding,) = check_against(torch.sum, torch.mean, torch.ones(3)).findings
    assert finding.mismatch.worst[0].index == []


def test_an_error_in_eager_is_the_cases(check_against):
    result = check_against(lambda x: x[9], torch.sin, torch.ones(3))
    assert [(finding.kind, finding.error) for finding in result.findings] == [(Kind.CASE_ERROR, "IndexError")]
    assert not result.passed


def test_an_expected_error_must_come_from_both_sides(check_against):
    assert check_against(lambda x: x[9], lambda x: x[9], torch.ones(3), raises=IndexError).passed
    (finding,) = check_against(lambda x: x[9], torch.sin, torch.ones(3), raises=IndexError).findings
    assert finding.aspect == Aspect.ERROR


def test_a_derived_call_with_no_single_right_result_is_unchecked(check_against, monkeypatch):
    def derive_calls(call, shapes, run_eager, seed):
        return [(derived := Call("derived", (torch.tensor(values),), invented=True), run_eager(derived))]

    def order(x):
        return x.argsort()

    def order_from_behind(x):
        return len(x) - 1 - x.flip(0).argsort()

    def narrowing(x):
        return order(x).int() if len(x) > 2 else order(x)

    monkeypatch.setattr("assay.check.derive_calls", derive_calls)
    values = [1.0, 1.0, 2.0]
    result = check_against(order, order_from_behind, torch.arange(2.0), derive_shapes=True)
    assert result.passed
    assert [item.what for item in result.unchecked] == ["the results at derived"]
    narrow = check_against(order, narrowing, torch.arange(2.0), derive_shapes=True)
    assert [each.aspect for each in narrow.findings] == [Aspect.DTYPE]
    values = [1.0, 3.0, 2.0]
    assert not check_against(order, lambda x: order(x) % 2, torch.arange(2.0), derive_shapes=True).passed


def test_an_output_of_any_dtype_gets_a_gradient(check_against):
    assert check_against(
        torch.Tensor.chalf, torch.Tensor.chalf, torch.ones(3, requires_grad=True), backward=True
    ).passed


def test_stress_stops_before_an_input_grows_large(check_against):
    sizes = []

    def call_at(size):
        sizes.append(size)
        assert size < 2000
        return Call(f"n={size}", (torch.ones(size, size),))

    assert check_against(torch.sum, torch.sum, torch.ones(5, 5), call_at=call_at, options=Options(stress=True)).passed
    assert max(sizes) == 183


def test_stress_reaches_values_that_the_case_lacks(check_against):
    arguments = torch.neg, lambda x: -x.nan_to_num(), torch.ones(40)
    assert check_against(*arguments).passed
    assert not check_against(*arguments, options=Options(stress=True)).passed
