import pytest
import sympy
import torch

from assay import Call
from assay.inputs.copies import copy_inputs
from assay.inputs.layouts import LAYOUTS, lay_out
from assay.inputs.resizing import derive_calls
from assay.inputs.undefined import Undefined, UndefinedDetector
from assay.model.errors import CaseError
from assay.pytorch import eager
from assay.pytorch.shapes import SymbolicInput, SymbolicShapes

ROWS, COLUMNS = sympy.symbols("s0 s1", integer=True, positive=True)
MATRIX = SymbolicInput([ROWS, COLUMNS], [COLUMNS, sympy.Integer(1)])


def test_copies_keep_strides_offsets_and_aliasing_but_no_memory():
    base = torch.arange(24.0).view(4, 6)
    originals = base[1:, ::2], base.t(), base[1:, ::2]
    copies = copy_inputs((*originals, originals[0]))
    for copy, original in zip(copies, originals, strict=False):
        assert (copy.stride(), copy.storage_offset()) == (original.stride(), original.storage_offset())
        assert torch.equal(copy, original)
    assert copies[3] is copies[0]
    copies[0].zero_()
    assert (copies[1][0, 1], base[1, 0]) == (0, 6)


@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"given"}))
def test_a_layout_keeps_the_shape_and_changes_where_the_elements_lie(layout):
    tensor = torch.randn(2, 3, 4, 5)
    laid_out = lay_out(tensor, layout)
    assert laid_out.shape == tensor.shape
    assert (laid_out.stride(), laid_out.storage_offset()) != (tensor.stride(), 0)


def derived_shapes(args, shapes, run_eager=lambda call: None):
    return [[tuple(arg.shape) for arg in call.args] for call, _ in derive_calls(Call("", args), shapes, run_eager, 0)]


def test_dimensions_that_share_a_symbol_change_together_and_pinned_ones_not_at_all():
    shapes = SymbolicShapes({"[0][0]": MATRIX, "[0][1]": SymbolicInput([ROWS], [sympy.Integer(1)])}, {COLUMNS})
    derived = derived_shapes((torch.ones(4, 6), torch.ones(4)), shapes)
    assert len(derived) == 2
    assert all(matrix == (vector[0], 6) and vector != (4,) for matrix, vector in derived)


def test_a_shape_that_eager_refuses_gives_way_to_another():
    def only_even(call):
        if call.args[0].shape[1] % 2:
            raise CaseError("odd")

    derived = derived_shapes((torch.ones(4, 6),), SymbolicShapes({"[0][0]": MATRIX}, {ROWS}), only_even)
    assert [shapes[0][1] % 2 for shapes in derived] == [0, 0]


def test_what_eager_leaves_undefined_is_noticed():
    with eager.Intercepting(UndefinedDetector()):
        torch.tensor([1.5]).to(torch.int32)
        with pytest.raises(Undefined):
            torch.tensor([float("nan")]).to(torch.int32)


@pytest.mark.parametrize(("rank", "settings"), [(2, ([2], [], [0], [1])), (3, ([3, 2, 2], [2], [1], [1, 2, 1]))])
def test_only_a_poolings_own_indices_have_one_right_gradient(rank, settings):
    image = torch.randn(2, 3, *[9] * rank)
    pooled, indices = getattr(torch.ops.aten, f"max_pool{rank}d_with_indices")(image, *settings)
    backward = getattr(torch.ops.aten, f"max_pool{rank}d_with_indices_backward")
    with eager.Intercepting(UndefinedDetector()):
        backward(pooled, image, *settings, False, indices)
        for dim in range(2, 2 + rank):
            with pytest.raises(Undefined):
                backward(pooled, image, *settings, False, indices.flip(dim))


def test_an_unchecked_index_must_be_in_range_where_its_mask_holds():
    index = torch.tensor([-4, -1, 3, 4, -5])
    with eager.Intercepting(UndefinedDetector()):
        torch.ops.aten._unsafe_masked_index(torch.ones(2, 4), torch.arange(5) < 3, [None, index], 0)
        for place in (3, 4):
            with pytest.raises(Undefined):
                torch.ops.aten._unsafe_masked_index(torch.ones(2, 4), torch.arange(5) == place, [None, index], 0)


def test_the_shapes_derived_from_a_large_input_are_smaller():
    derived = derived_shapes((torch.rand(2, 400_000),), SymbolicShapes({"[0][0]": MATRIX}, set()))
    assert len(derived) == 2
    assert all(rows > 2 and rows * columns < 800_000 for ((rows, columns),) in derived)


@pytest.mark.parametrize(
    ("rows", "guard", "outgrows"),
    [(2, sympy.Eq(ROWS // 2, 1), True), (2, sympy.Eq(ROWS % 2, 0), False), (4, sympy.Le(ROWS, 4), False)],
)
def test_only_a_guard_that_a_size_of_two_explains_is_excused(rows, guard, outgrows):
    shapes = SymbolicShapes({"[0][0]": MATRIX}, set(), [guard])
    derived = derive_calls(Call("", (torch.ones(rows, 6),)), shapes, lambda call: None, 0)
    assert [call.outgrows_first for call, _ in derived] == [outgrows] * 2


def test_no_derived_size_is_one():
    rest = SymbolicInput([8 - ROWS], [sympy.Integer(1)])
    shapes = SymbolicShapes({"[0][0]": SymbolicInput([ROWS], [sympy.Integer(1)]), "[0][1]": rest}, set())
    assert derived_shapes((torch.ones(2), torch.ones(6)), shapes) == [[(4,), (4,)], [(6,), (2,)]]
