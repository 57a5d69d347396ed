"""Full and read-only disks, each a small tmpfs in a namespace of its own; and files past the limits."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from made_up_runs import failure, write_run
from runs import SIMPLE


class Disk:
    def __init__(self, folder, holder):
        self.folder = folder
        self.from_outside = Path(f"/proc/{holder}/root{folder}")
        self._enter = ["nsenter", "--target", str(holder), "--user", "--mount", "--preserve-credentials"]

    def call(self, *words):
        return subprocess.run([*self._enter, *words], capture_output=True, text=True)

    def assay(self, *arguments):
        return self.call(os.environ["ASSAY_BINARY"], *arguments)

    def fill(self, but_for=0):
        with contextlib.suppress(OSError):
            (self.from_outside / "filling").write_bytes(bytes(2**20))
        os.truncate(self.from_outside / "filling", (self.from_outside / "filling").stat().st_size - but_for)

    def lock(self):
        assert self.call("mount", "-o", "remount,ro,bind", self.folder).returncode == 0


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    hold = 'mount -t tmpfs -o size=256k tmpfs "$0" && echo mounted && read -r _'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", hold, folder]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system gives users no mount namespaces")
        yield Disk(folder, holder.pid)


@pytest.fixture
def simple(tmp_path):
    (tmp_path / "simple.py").write_text(SIMPLE)
    return tmp_path / "simple.py"


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", [failure("new", "no-loop", "planted")])


def assert_refused(process, *parts):
    assert (process.returncode, process.stderr.count("assay: error:")) == (2, 1), process.stderr
    for part in parts:
        assert part in process.stderr


@pytest.mark.parametrize(("fault", "cause"), [(Disk.fill, "No space left"), (Disk.lock, "Read-only")])
def test_update_and_report_leave_things_as_they_were(disk, run, fault, cause):
    (disk.from_outside / "table.txt").write_text(old := "old xfail crash # planted\n")
    fault(disk)
    assert_refused(disk.assay("update", run, "--expectations", disk.folder / "table.txt"), cause, "table.txt")
    assert (disk.from_outside / "table.txt").read_text() == old
    assert {path.name for path in disk.from_outside.iterdir()} <= {"table.txt", "filling"}
    assert_refused(disk.assay("report", run, "--out", disk.folder), cause)


def test_a_disk_that_fills_amid_a_run(disk, simple):
    disk.fill(but_for=16384)
    process = disk.assay("run", simple, "--out", disk.folder, "--expectations", "none")
    assert_refused(process, "No space left", f"{disk.folder.name}/", "Free some space")


def test_a_full_cache(disk, simple, tmp_path):
    process = disk.assay("run", simple, "--out", tmp_path / "out", "--cache-dir", disk.folder)
    assert_refused(process, "Free some space", "--cache-dir")


def test_a_read_only_folder_for_results_or_cache(disk, simple, tmp_path):
    disk.lock()
    assert_refused(disk.assay("run", simple, "--out", disk.folder), "Read-only", "name another place")
    assert_refused(disk.assay("run", simple, "--out", tmp_path, "--cache-dir", disk.folder), "Read-only")


def test_output_that_cannot_be_written_is_no_success():
    with open("/dev/full", "w") as full:
        process = subprocess.run([os.environ["ASSAY_BINARY"], "export"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert_refused(process, "cannot write all of the output")


@pytest.mark.parametrize(
    ("words", "name", "mebibytes"),
    [
        (["export", "--expectations", "table.txt"], "table.txt", 64),
        (["report", "results.jsonl"], "results.jsonl", 2048),
        (["check", "code.py"], "code.py", 256),
        (["export"], "assay.toml", 1),
    ],
)
def test_a_file_past_its_limit_is_refused(assay, tmp_path, words, name, mebibytes):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, mebibytes * 2**20 + 1)
    assert_refused(assay(*words, cwd=tmp_path), name, f"limit of {mebibytes} MiB")


def test_a_line_past_its_limit_is_refused(assay, tmp_path):
    (tmp_path / "table.txt").write_text("x" * 4097)
    assert_refused(assay("export", "--expectations", tmp_path / "table.txt"), "table.txt:1:", "4096")
    (tmp_path / "results.jsonl").write_text("x" * (16 * 2**20 + 1))
    assert_refused(assay("report", tmp_path, "--out", tmp_path), "results.jsonl:1:", "16 MiB")
