"""The commands that the docs show. All are parsed, and those that take seconds are run."""

import itertools
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from installations import CORE_BUILD, ROOT, cmake_variable
from made_up_runs import GRAPH, failure, write_run
from runs import Run

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
REFERENCE = (ROOT / "docs/reference.md").read_text()
LAUNCHER = {"ctest": None, "bench": ROOT / "bench/speed.py", "vendor": ROOT / "runner/setup/vendor.sh"}
ON_RUNS = {"report", "diff", "update"}
QUICK = ON_RUNS | {"show", "check", "export", "toolchains"}
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")


def blocks(page, languages=".*"):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if re.fullmatch(languages, language)]


def calls_in(line):
    """The arguments of each call of assay in a line for a shell."""
    lexer = shlex.shlex(re.sub(r"\$\{\{.*?\}\}|\$\{?\w+\}?", "1", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, group in itertools.groupby(lexer, lambda word: set(word) <= set(lexer.punctuation_chars)):
        words = list(itertools.dropwhile(lambda word: re.match(r"[A-Z_]+=", word), group))
        if len(words) > 1 and Path(words[0]).name == "assay":
            yield words[1:]


def shown_calls():
    starts = {"sh": "", "yaml": r" *(?:- )?run: ", "console": r"\$ ", "": r" *(?:\$|rerun:) "}
    for page in PAGES:
        for language, text in blocks(page, "sh|yaml|console|"):
            for line in re.findall(f"^{starts[language]}(.*)", text.replace("\\\n", " "), re.MULTILINE):
                for words in calls_in(line):
                    yield pytest.param(words, id=f"{page.name}: {shlex.join(words)[:60]}")


CALLS = list(shown_calls())


def calls_of(commands):
    return [call for call in CALLS if call.values[0][0] in commands]


@pytest.fixture(scope="module")
def options(assay):
    """Each command's options, by its --help."""
    commands = re.findall(r"^  (\w+)  ", assay("--help").stdout, re.M)
    assert {"run", "doctor"} <= set(commands)
    lines = {command: assay(command, "--help").stdout for command in commands}
    return {
        command: set(OPTION.findall(" ".join(re.findall(r"^ {2,10}(-\S+(?:(?<=,) +--\S+)?)", text, re.M))))
        - {"-h", "--help"}
        for command, text in lines.items()
    }


def test_the_reference_has_each_command_with_just_its_options(options):
    sections = dict(re.findall(r"^### `(\w+).*\n((?:(?!#).*\n)*)", REFERENCE, re.MULTILINE))
    assert sections.keys() == options.keys()
    for command, text in sections.items():
        listed = re.search(r"^Options: (.*?)\.$", text, re.MULTILINE | re.DOTALL)
        assert set(OPTION.findall(listed[1] if listed else "")) == options[command], command
    explained = OPTION.findall(" ".join(re.findall(r"^\| (`-.*?) \|", REFERENCE, re.MULTILINE)))
    assert set(explained) == set().union(*options.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_prose_names_real_commands_and_its_links_lead_somewhere(options, page):
    text = page.read_text()
    for command, rest in re.findall(r"`(?:\./)?assay ([a-z]+)([^`\n]*)`", text):
        assert command in LAUNCHER or set(OPTION.findall(rest)) - {"--help"} <= options[command]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(([\w/-]+\.md)\)", (ROOT / "README.md").read_text().partition("## Docs")[2])
    assert {ROOT / name for name in ["README.md", *listed]} == set(PAGES)


def test_each_page_that_the_code_names_exists():
    folders = ("cases", "cmake", "expectations", "harness", "reports", "runner")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    sources = b"\n".join(path.read_bytes() for path in files if path.suffix != ".pyc")
    named = set(re.findall(rb"docs/[\w-]+\.md", sources))
    assert named
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []


@pytest.mark.parametrize("words", [call for call in CALLS if call not in calls_of(LAUNCHER)])
def test_a_command_parses(assay, tmp_path, words):
    # Defaults are read once the command line has been accepted, and before anything is done.
    process = assay(*words, env={"ASSAY_CONFIG": "stop-here.toml"}, cwd=tmp_path)
    assert "cannot read stop-here.toml" in process.stderr or ("--help" in words and process.returncode == 0)


@pytest.mark.parametrize("words", calls_of({"bench", "vendor"}))
def test_the_launchers_options_exist(options, words):
    for option in OPTION.findall(" ".join(word for word in words if word.startswith("-"))):
        assert option in options["run"] or f'"{option}"' in LAUNCHER[words[0]].read_text()


def test_each_ctest_command_selects_tests(tmp_path):
    # From another folder, since CTest would replace the log of the run that this test is part of.
    (tmp_path / "CTestTestfile.cmake").write_text(f'subdirs("{CORE_BUILD}")\n')
    ctest = [cmake_variable(CORE_BUILD, "CMAKE_CTEST_COMMAND"), "--test-dir", tmp_path]
    listing = subprocess.run([*ctest, "-C", "suites", "--show-only=json-v1"], capture_output=True, check=True)
    tests = json.loads(listing.stdout)["tests"]
    labels = [item["value"] for test in tests for item in test["properties"] if item["name"] == "LABELS"]
    known = {"-R": [test["name"] for test in tests], "-L": set(itertools.chain(*labels))}
    for call in calls_of({"ctest"}):
        for option, pattern in itertools.pairwise(call.values[0]):
            assert option not in known or any(re.search(pattern, name) for name in known[option]), call.id


@pytest.mark.parametrize("words", calls_of(QUICK))
def test_a_quick_command_runs_on_made_up_input(assay, tmp_path, words):
    assay("init", tmp_path)
    named = [word for before, word in itertools.pairwise(words) if before != "--expectations" and word[0] not in "-@"]
    for name in {"generated", *(named if words[0] in ON_RUNS else ())}:
        write_run(tmp_path / name, [failure(named[0] if words[0] == "show" else "planted", "no-loop", "planted")])
    if "@1" in words:
        (tmp_path / "generated").rename(tmp_path / "part")
        assert [assay("merge", "part", cwd=tmp_path).returncode for _ in range(2)] == [1, 1]
    for name in named if words[0] == "check" else ():
        shutil.copy(GRAPH, tmp_path / name)
    process = assay(*words, cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout


def test_the_example_files_pass(assay, tmp_path):
    for page in (ROOT / "docs/cases.md", ROOT / "CONTRIBUTING.md"):
        (tmp_path / f"{page.stem}.py").write_text(blocks(page, "python")[0][1])
    results = Run(assay, tmp_path / "out", tmp_path).results
    assert {result["family"] for result in results} == {"cases", "CONTRIBUTING"}
    assert {result["verdict"] for result in results} == {"pass"}
