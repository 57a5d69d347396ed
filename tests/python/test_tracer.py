"""A process can have one tracer, so these tests read the report of a child, in which `torch` is a made-up package."""

import json
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.version_info < (3, 12), reason="it has no sys.monitoring")

# Each `work_NAME` runs only for the first test that calls `NAME`.
CACHES = """
import functools, threading

_table, _value = {}, None

@functools.cache
def by_functools():
    return work_by_functools()

def in_table():
    if "key" not in _table:
        _table["key"] = work_in_table()
    return _table["key"]

def in_global():
    global _value
    if _value is None:
        _value = work_in_global()
    return _value

def in_default(memo={}):
    return memo.get("key") or memo.setdefault("key", work_in_default())

def on_function():
    if not hasattr(on_function, "value"):
        on_function.value = work_on_function()

def _remembering(function):
    memo = {}
    def wrapper():
        if not memo:
            memo["key"] = function()
    return wrapper

def _once(function):
    done = False
    def wrapper():
        nonlocal done
        done = done or function()
    return wrapper

in_closure = _remembering(lambda: work_in_closure())
in_nonlocal = _once(lambda: work_in_nonlocal())

class Holder:
    shared = {}

    def __init__(self):
        self.value = None

    def on_class(self):
        if "key" not in Holder.shared:
            Holder.shared["key"] = work_on_class()

    def on_instance(self):
        if self.value is None:
            self.value = work_on_instance()

    @functools.cached_property
    def by_property(self):
        return work_by_property()

_holder = Holder()
on_class = lambda: Holder().on_class()
on_instance = lambda: _holder.on_instance()
by_property = lambda: _holder.by_property

@functools.cache
def _second_call():
    return work_outside_first()

def outside_first():
    if first:
        work_outside_first()
    return _second_call()

def by_import():
    from . import lazy

def in_busy(key):
    if key not in _table:
        _table[key] = key and work_after_idling()

def after_idling():
    for key in [0] * 300 + [1]:
        in_busy(key)

def _raising():
    if "raised" not in _table:
        _table["raised"] = work_before_raising()
    raise KeyError

def before_raising():
    try:
        _raising()
    except KeyError:
        pass

def by_flag():
    global _flag
    if not _flag:
        _flag = True
        work_by_flag()

@functools.cache
def in_thread():
    thread = threading.Thread(target=work_in_thread)
    thread.start()
    thread.join()

first, _flag = True, False
"""
FORMS = (
    *("by_functools", "in_table", "in_global", "in_default", "on_function", "in_closure", "in_nonlocal"),
    *("on_class", "on_instance", "by_property", "outside_first", "by_import"),
    *("after_idling", "before_raising", "by_flag", "in_thread"),
)
OTHERS = ("plain", "warm_up", "import")

CHILD = """
import json, linecache, os, subprocess, sys
import assay_native
from assay.changes.outside import AUDIT_EVENTS
from assay.changes.tracer import Tracer

sys.path.insert(0, os.getcwd())
tracer = Tracer("/no/cache")
tracer.start()
assay_native.watch_audit_events(AUDIT_EVENTS, tracer.outside.on_audit)
import torch.caches, user.caches, user.files
torch.caches.work_warm_up()
reports = {"server": [tracer.list_for_server()]}

def test(name, action):
    with tracer.recording(name, reports.setdefault(name, []).append):
        action()

for module in (torch.caches, user.caches):
    test(f"{module.__name__} plain", module.work_plain)
    for form in sys.argv[1:]:
        for module.first in (True, False):
            test(f"{module.__name__} {form} {module.first}", getattr(module, form))
for name in ("reads", "asks", "lists", "starts", "writes", "imports", "idle"):
    test(name, getattr(user.files, name))

def describe(name):
    used = reports[name][-1]
    lines = [(file, linecache.getline(file, line)) for file, lines in used.functions.items() for line in lines]
    work = [file.split("/")[-2] + "." + text[4:].partition("(")[0] for file, text in lines if "def work_" in text]
    return vars(used) | {"work": work}

print(json.dumps({name: describe(name) for name in reports}))
"""

FILES = """
import glob, pathlib, subprocess

def reads(): pathlib.Path("data.txt").read_text()
def asks(): pathlib.Path("flag").exists()
def lists(): glob.glob("user/*.json")
def starts(): subprocess.run(["true"])
def idle(): pass

def writes():
    pathlib.Path("own.txt").write_text("mine")
    pathlib.Path("own.txt").read_text()

def imports():
    try:
        import optional
    except ImportError:
        pass
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    work = "".join(f"def work_{name}():\n    return 1\n" for name in (*FORMS, *OTHERS))
    for package in ("torch", "user"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").touch()
        (folder / package / "caches.py").write_text(textwrap.dedent(CACHES) + work + "work_import()\n")
        (folder / package / "lazy.py").write_text("from . import caches\ncaches.work_by_import()\n")
    (folder / "user/files.py").write_text(FILES)
    (folder / "data.txt").write_text("1")
    return folder


@pytest.fixture(scope="module")
def reports(folder):
    child = subprocess.run([sys.executable, "-c", CHILD, *FORMS], cwd=folder, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


@pytest.mark.parametrize("package", ["torch", "user"])
@pytest.mark.parametrize("form", FORMS)
def test_work_behind_a_cache_counts_for_the_test_that_only_uses_its_result(reports, package, form):
    assert f"{package}.work_{form}" in reports[f"{package}.caches {form} False"]["work"]


def test_work_outside_a_test_counts_for_all(reports):
    assert {"torch.work_warm_up", "torch.work_import", "user.work_import"} == set(reports["server"]["work"])


def test_other_work_counts_only_for_its_own_test(reports):
    for package in ("torch", "user"):
        having = [name for name, report in reports.items() if f"{package}.work_plain" in report["work"]]
        assert having == [f"{package}.caches plain"]
    assert not {"user.work_by_functools", "user.work_in_table"} & set(reports["idle"]["work"])


def test_files_and_programs(reports, folder):
    def own(name, field):
        return set(reports[name][field]) - set(reports["idle"][field])

    assert own("reads", "files") == {str(folder / "data.txt")}
    assert reports["asks"]["probed"][str(folder / "flag")] is False
    assert own("lists", "folders") == {str(folder / "user")}
    assert own("writes", "files") == set()
    assert reports["imports"]["probed"][str(folder / "optional.py")] is False
    assert (reports["starts"]["unseen"], reports["idle"]["unseen"]) == ("it starts a program", "")
    assert any("libc.so" in file for file in reports["server"]["files"])
