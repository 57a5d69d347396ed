import pytest

from assay.model.errors import UserError
from assay.pytorch import compiler, settings


def test_values_are_read_by_the_type_of_their_setting():
    words = ["cpp.simdlen=1", "epilogue_fusion=false", "debug=1", "dynamo.verbose = True", "cpu_backend=cpp"]
    assert settings.parse(words) == {
        "cpp.simdlen": 1,
        "epilogue_fusion": False,
        "debug": True,
        "dynamo.verbose": True,
        "cpu_backend": "cpp",
    }


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("simdlen=1", "Did you mean cpp.simdlen?"),
        ("dynamo.verbos=1", "Did you mean dynamo.verbose?"),
        ("epilogue_fusion=off", "takes True or False"),
        ("max_fusion_size=big", "takes a number"),
        ("fx_graph_cache=True", "without generating code"),
    ],
)
def test_a_bad_setting_is_refused(word, said):
    with pytest.raises(UserError) as refusal:
        settings.parse([word])
    assert said in f"{refusal.value} {refusal.value.hint}"


def test_settings_are_undone():
    before = compiler.setting("max_fusion_size")
    with settings.applied({"max_fusion_size": before + 1}):
        assert compiler.setting("max_fusion_size") == before + 1
    assert compiler.setting("max_fusion_size") == before
