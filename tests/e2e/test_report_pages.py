"""The HTML report in headless Chromium. Each test also fails on a console error or a request to the network."""

import shutil

import pytest
from made_up_runs import CLANG, GCC, MARKUP, failure, mixed_results, result, write_awkward_run, write_run

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    sync_playwright = None

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
GCC_PAGE = f"toolchain-{GCC}.html"

pytestmark = [
    pytest.mark.skipif(not sync_playwright, reason="Playwright is not installed; ./assay ctest installs it"),
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH"),
]


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def page(tab):
    problems = []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error.stack),
        "request": lambda request: request.url.startswith("file:") or problems.append(request.url),
    }
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1280, "height": 800})
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


@pytest.fixture(scope="module")
def report(assay):
    def write(run, *options):
        assert assay("report", "--out", run, *options).returncode == 0
        return (run / "report").as_uri()

    return write


@pytest.fixture(scope="module")
def mixed(report, tmp_path_factory):
    """Moved away from its run, as the artifact of a CI job is."""
    folder = tmp_path_factory.mktemp("mixed")
    report(write_run(folder / "run", mixed_results()))
    (folder / "run" / "report").rename(folder / "an artifact")
    shutil.rmtree(folder / "run")
    return (folder / "an artifact").as_uri()


def open_test(page, report_url, name, dtype="float32"):
    page.goto(f"{report_url}/{GCC_PAGE}#test={name}/{dtype}/cpu")
    expect(page.locator("h1")).to_contain_text(name)


def listed(page):
    return page.locator(".row.test strong")


def test_two_clicks_lead_from_red_to_the_line(page, mixed):
    page.goto(f"{mixed}/index.html")
    expect(page.locator("h1")).to_have_text("47 of 94 tests unexpected, from 8 causes")
    page.locator(".card h3 a", has_text=GCC).click()
    expect(page.locator(".group").first.locator("summary")).to_contain_text("40 tests")
    expect(page.locator("section", has_text="Faults of the set-up").locator(".group")).to_have_count(2)
    assert page.locator("script[src*=details]").count() == 0
    listed(page).first.click()
    expect(page.locator(".faulty .number")).to_have_text("17")
    expect(page.locator(".faulty + .diagnostic")).to_contain_text("'tmp0' was not declared")
    expect(page.locator(".source")).to_contain_text("def undeclared_0(x):")
    expect(page.locator(".line:has(.loop) .number")).to_have_text(["10", "12", "17"])
    expect(page.locator(".loop")).to_have_text(["symbolic", "static", "data-dependent"])
    expect(page.locator(".faulty .token-type")).to_have_text("int64_t")


def test_matrix_filters_and_heat_map(page, mixed):
    page.goto(f"{mixed}/index.html")
    rows = page.locator(".matrix tbody tr")
    page.get_by_label("Toolchains disagree").check()
    page.reload()
    expect(page.get_by_role("status")).to_have_text("40 of 52 rows")
    page.get_by_role("button", name="Show 20 more").click()
    expect(rows).to_have_count(40)
    page.get_by_label("pooling, float32: 1 of 1 unexpected").click()
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(page.locator(".finding")).to_contain_text("The guard that failedx.size()[0] == 19")


def test_filters_live_in_the_url(page, mixed):
    page.goto(f"{mixed}/{GCC_PAGE}#verdict=all")
    for name, value, names in [
        ("kind", "no-kernel", ["sorted"]),
        ("dtype", "bfloat16", ["tail"]),
        ("device", "cuda", ["on_gpu"]),
        ("family", "pooling", ["pooled"]),
    ]:
        page.get_by_label(name, exact=True).select_option(value)
        expect(listed(page)).to_have_text(names)
        assert page.url.endswith(f"#verdict=all&{name}={value}")
        page.get_by_label(name, exact=True).select_option("")
    page.get_by_label("Search").fill("OMP.h")
    page.locator("button[value=fail]").click()
    page.reload()
    expect(listed(page)).to_have_text(["headless"])
    page.locator("button[value=skip]").click()
    page.get_by_role("button", name="Show 1 test with other verdicts").click()
    listed(page).click()
    expect(page.locator("h1")).to_contain_text("headless")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("OMP.h")


def test_a_mismatch_shows_values_and_a_picture_and_the_buttons_copy(page, mixed):
    open_test(page, mixed, "tail", "bfloat16")
    expect(page.locator(".values td")).to_have_text(["[1, 4]", "0.25", "7.5", "7.25"])
    cells = page.locator(".cells span").evaluate_all("cells => cells.map(cell => cell.className ? 'x' : '.').join('')")
    assert cells == "....x....x"

    def copy(what):
        button = page.get_by_label(f"Copy the {what}")
        button.click()
        expect(button).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    assert copy("rerun command") == f"assay run -k tail --toolchain {GCC}"
    assert copy("table line").split("#")[0].split() == ["tail", "cpu", "bfloat16", "xfail", "mismatch"]


def test_a_test_shows_its_sanitizer_frame_its_entry_and_how_far_it_got(page, mixed):
    open_test(page, mixed, "overrun")
    expect(page.locator(".faulty .number")).to_have_text("14")
    expect(page.locator(".diagnostic")).to_have_text("sanitizer: heap-buffer-overflow")
    page.get_by_role("button", name="graph0.py:22").click()
    expect(page.locator(".wanted .number")).to_have_text("22")
    open_test(page, mixed, "sorted")
    expect(page.locator(".verdict-box")).to_contain_text("sorted cpu xfail no-kernelbase.txt:7Reasonfalls back to ATen")
    open_test(page, mixed, "unrun")
    expect(page.locator("main .verdict")).to_have_text("compiled only")
    expect(page.locator(".progress")).to_contain_text("not run")
    page.goto(f"{mixed}/{GCC_PAGE}#test=absent")
    expect(page.get_by_role("note")).to_contain_text("has no test absent")


def test_the_keyboard_is_enough(page, mixed):
    page.goto(f"{mixed}/{GCC_PAGE}")
    expect(page.get_by_label("Search")).to_be_visible()
    page.keyboard.type("/undeclared_2")
    expect(listed(page).first).to_have_text("undeclared_2")
    page.locator(".group summary").focus()
    for key, name in [("Tab", None), ("Enter", "undeclared_2"), ("j", "undeclared_20"), ("j", "undeclared_21")]:
        page.keyboard.press(key)
        if name:
            expect(page.locator("h1 > span").nth(1)).to_have_text(name)
    page.keyboard.press("Escape")
    expect(page.locator(".row:focus strong")).to_have_text("undeclared_21")


def test_phone_width_and_dark(page, mixed):
    page.set_viewport_size({"width": 360, "height": 700})
    for address, last in [
        ("index.html", ".heat"),
        (GCC_PAGE, ".group"),
        (f"{GCC_PAGE}#test=tail/bfloat16/cpu", ".map"),
    ]:
        page.goto(f"{mixed}/{address}")
        page.wait_for_selector(last)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 248, 250)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_a_baseline_gives_regressions_fixes_and_a_diff(page, report, tmp_path):
    old = [result("broke"), failure("healed", "crash", ""), result("same"), result("rewritten"), result("gone")]
    new = [failure("broke", "mismatch", ""), result("healed"), result("same"), result("rewritten"), result("born")]
    write_run(tmp_path / "old", old, torch="2.6.0")
    graph = write_run(tmp_path / "new", new) / "tests" / "rewritten-float32" / "graph0.py"
    graph.write_text(graph.read_text().replace("x1<4L", "x1<ks1"))
    page.goto(report(tmp_path / "new", "--baseline", tmp_path / "old") + "/index.html")
    page.get_by_role("link", name="1 regression, 1 fixed, 1 new, 1 vanished").click()
    expect(page.locator("h2")).to_have_text(["Regressions", "Fixed", "New", "Other code", "Vanished"])
    expect(page.locator(".row .name")).to_contain_text(["broke", "healed", "born", "rewritten", "gone"])
    expect(page.locator(".row")).to_have_count(5)
    page.get_by_role("link", name="rewritten").click()
    expect(page.locator(".removed")).to_contain_text("x1<4L")
    expect(page.locator(".added")).to_contain_text("x1<ks1")


def test_awkward_text_stays_text(page, report, tmp_path):
    run = write_awkward_run(tmp_path / "run")
    page.goto(report(run, "--baseline", run) + "/index.html")
    expect(page.locator(".clipped")).to_have_text(MARKUP)
    page.locator(".card h3 a").click()
    listed(page).click()
    expect(page.locator(".finding h2")).to_have_text(MARKUP)
    expect(page.locator(".source code")).to_have_text(MARKUP + "\ufffd\ufffd")
    page.get_by_role("button", name="Log", exact=True).click()
    expect(page.locator(".emitted code")).to_contain_text(MARKUP)
    assert page.locator("body img, body script").count() == 0


def test_empty_interrupted_and_deleted_say_so(page, report, tmp_path):
    page.goto(report(write_run(tmp_path / "empty", [])) + "/index.html")
    expect(page.get_by_role("note")).to_contain_text("The run is empty")
    run = write_run(tmp_path / "run", [result("a"), result("a", CLANG)], state="interrupted", planned=9)
    shutil.rmtree(run / "tests")
    page.goto(report(run) + "/index.html")
    expect(page.get_by_role("note")).to_contain_text(["interrupted, and has 2 of 9", "code of 2 tests was deleted"])
    open_test(page, report(run), "a")
    expect(page.locator(".emitted")).to_contain_text("graph0.py was deleted")


def test_findings_of_one_kind_share_a_box(page, report, tmp_path):
    findings = [{"kind": "crash", "message": f"failed at {n}", "size": f"n={n}"} for n in (19, 37)]
    open_test(page, report(write_run(tmp_path / "run", [result("a", GCC, ["crash"], findings=findings)])), "a")
    expect(page.locator(".finding h2")).to_have_text("failed at 19")
    page.get_by_role("button", name="n=37").click()
    expect(page.locator(".finding h2")).to_have_text("failed at 37")


def test_a_long_graph_opens_on_its_error_and_unfolds(page, report, tmp_path):
    run = write_run(tmp_path / "run", [failure("a", "crash", "bad", finding={"file": "graph0.py", "line": 20000})])
    (run / "tests" / "a-float32" / "graph0.py").write_text("pass\n" * 20100)
    open_test(page, report(run), "a")
    page.locator(".emitted").scroll_into_view_if_needed()
    expect(page.locator(".faulty")).to_be_in_viewport()
    assert page.locator(".line").count() < 2000
    page.get_by_role("button", name="Show lines 20009 to 20100").click()
    expect(page.locator(".emitted .number").last).to_have_text("20100")
