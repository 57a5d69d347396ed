// The test × toolchain matrix.

/** A toolchain that skipped a test, or lacks it, has no opinion on it. */
function disagree(tests) {
  const judged = tests.filter((test) => test.verdict !== "skip");
  return judged.some((test) => test.verdict !== judged[0].verdict || test.kinds !== judged[0].kinds);
}

function matrixCell(test) {
  if (!test) return h("td.muted", h("span.cell", "no result"));
  return h(test.expected ? "td" : "td.unexpected", h("a.cell", { href: testLink(test) }, verdictLabel(test),
    test.kinds.length > 0 && h("span.kinds", test.kinds.join(", "))));
}

function matrixRow(tests) {
  return h("tr", h("th", { scope: "row" }, testName(tests[0]), disagree(tests) && tag("disagree", "warn")),
    report.columns.map((column) => matrixCell(tests.find((test) => test.column === column))));
}

function matrixTable(rows) {
  if (rows.length === 0) return emptyState("No test matches these filters.");
  const body = h("tbody");
  const headings = ["Test", ...report.columns.map((column) => h("a", { href: column.page }, column.label))];
  return [h("div.scroller", table("matrix", headings, body)), paged(body, rows, matrixRow, 20, 200)];
}

function matrixSection() {
  const isRed = (tests) => tests.some((test) => !test.expected);
  const all = [...groupBy(report.tests, (test) => test.key).values()];
  const rows = [...all.filter(isRed), ...all.filter((tests) => !isRed(tests))];
  const count = h("span", { role: "status" });
  const box = h("div.box");
  const filters = new Filters(() => {
    const [matches, onlyRed, onlySplit] = [testFilter(), param("unexpected") === "1", param("disagree") === "1"];
    const shown = rows.filter((tests) =>
      (!onlyRed || isRed(tests)) && (!onlySplit || disagree(tests)) && tests.some(matches));
    count.textContent = `${number(shown.length)} of ${countOf(rows.length, "row")}`;
    fill(box, matrixTable(shown));
  });
  filters.redraw();
  const view = section("Tests by toolchain", count,
    h("div.toolbar", filters.search(), filters.facets(report.tests), filters.toggle("unexpected", "Unexpected"),
      report.columns.length > 1 &&
        filters.toggle("disagree", `Toolchains disagree (${number(rows.filter(disagree).length)})`)),
    box);
  if (params().size > 0) Object.assign(view, { tabIndex: -1 }).dataset.landing = "start";
  return view;
}
