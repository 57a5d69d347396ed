"""The README's commands in a bare Debian, which debootstrap makes. It takes root, the network and 15 GB."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
# How this machine reaches its packages, which the new one has to be told.
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf", "/usr/local/share/ca-certificates")
NETWORK_VARIABLES = re.compile(r"(?i)(https?|no)_proxy|PIP_(INDEX_URL|TRUSTED_HOST)")
ENTER = 'mount --bind "$0" "$0" && mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'


def readme_commands():
    block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    return [shlex.split(line, comments=True) for line in block.splitlines()]


def call(machine, *words, user="0:0"):
    variables = {name: value for name, value in os.environ.items() if NETWORK_VARIABLES.fullmatch(name)}
    variables |= {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
    variables |= {"PIP_CERT": "/etc/ssl/certs/ca-certificates.crt"}
    uid, gid = user.split(":")
    inside = ["setpriv", "--reuid", uid, "--regid", gid, "--clear-groups", "env", "--chdir=/assay", *words]
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    words = [*namespaces, "sh", "-c", ENTER, machine, *inside]
    log = machine.with_name("log.txt")
    with log.open("w") as output:
        status = subprocess.call(words, env=variables, stdout=output, stderr=output)
    return subprocess.CompletedProcess(words, status, log.read_text())


@pytest.fixture
def machine(tmp_path, request):
    """It stays behind if its test fails."""
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("this needs root and debootstrap")
    folder = tmp_path / "debian"
    subprocess.run(["debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", folder], check=True)
    subprocess.run(["cp", "-rL", "--parents", *filter(os.path.exists, NETWORK_FILES), folder], check=True)
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "assay"], check=True)
    assert call(folder, "update-ca-certificates").returncode == 0
    failures = request.session.testsfailed
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder)


def test_a_user_who_is_not_root_is_told_all_that_is_missing(machine):
    told = call(machine, *readme_commands()[0], user="1000:1000")
    assert told.returncode == 2
    assert {"g++", "libre2-dev", "ninja-build", "python3-dev"} <= set(told.stdout.split())


@pytest.mark.parametrize("installer", ["apt", "micromamba"])
def test_the_commands_work_as_written(machine, installer):
    if installer == "micromamba":
        shutil.copy(shutil.which("micromamba") or pytest.skip("this needs micromamba"), machine / "usr/local/bin")
    for words in readme_commands():
        process = call(machine, *words)
        assert process.returncode == 0, process.stdout[-8000:]
