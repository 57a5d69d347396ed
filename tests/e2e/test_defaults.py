"""`assay init` and assay.toml. None of this needs PyTorch."""

import pytest
from made_up_runs import failure, write_run


@pytest.fixture
def folder(assay, tmp_path):
    assert assay("init", tmp_path / "a földer").returncode == 0
    return tmp_path / "a földer"


def test_init_keeps_what_is_there(assay, folder):
    (folder / "assay.toml").write_text("# mine\n")
    (folder / "expectations.txt").unlink()
    assert "kept  assay.toml" in assay("init", cwd=folder).stdout
    assert (folder / "assay.toml").read_text() == "# mine\n"
    assert "matrix_product" in (folder / "expectations.txt").read_text()


def test_paths_are_relative_to_the_file_and_the_command_line_wins(assay, folder):
    (folder / "cases/other.txt").write_text("other xfail crash # planted\n")
    assert "matrix_product" in assay("export", cwd=folder / "cases").stdout
    named = assay("export", "--expectations", "other.txt", cwd=folder / "cases").stdout
    assert ("test_other" in named, "matrix_product" in named) == (True, False)
    assert "matrix_product" not in assay("export", cwd=folder, env={"ASSAY_CONFIG": "none"}).stdout
    assert "matrix_product" in assay("export", env={"ASSAY_CONFIG": str(folder / "assay.toml")}).stdout


def test_a_file_as_people_save_it(assay, folder):
    (folder / "assay.toml").write_bytes(b"\xef\xbb\xbf\r\nExpectations\t= ['expectations.txt']\r\nDRY_RUN = true")
    write_run(folder / "run", [failure("fresh", "no-loop", "planted")])
    assert "+fresh" in assay("update", "run", cwd=folder).stdout
    assert "fresh" not in (folder / "expectations.txt").read_text()
    assay("update", "run", "--dry-run=false", cwd=folder)
    assert "fresh" in (folder / "expectations.txt").read_text()


def test_update_prefers_the_table_that_judged_the_run(assay, folder):
    (folder / "other.txt").touch()
    write_run(folder / "generated", [failure("fresh", "no-loop", "planted")], tables=[str(folder / "other.txt")])
    assert assay("update", cwd=folder).returncode == 0
    assert "fresh" in (folder / "other.txt").read_text()
    assert "fresh" not in (folder / "expectations.txt").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timeuot = 5", "assay.toml:2: unknown option 'timeuot'\n  Did you mean timeout?"),
        ("jobs = 0", "assay.toml:2: --jobs"),
        ("jobs = [1, 2]", "assay.toml:2: --jobs"),
        ("no-cache = 'perhaps'", "assay.toml:2: "),
        ("dtype = ['flaot32']", "did you mean float32"),
        ("device = cpu", "A line is OPTION = VALUE"),
        ("[run]", "assay.toml:2: [run] is a section"),
        ("paths = ['missing.py']", "no file or folder missing.py"),
    ],
)
def test_a_wrong_line_is_named(assay, folder, line, message):
    (folder / "assay.toml").write_text(f"out = 'out'\n{line}\n")
    process = assay("run", cwd=folder)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr
