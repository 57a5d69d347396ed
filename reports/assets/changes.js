// changes.html: this run against its baseline.

const changeHeadings = {
  regression: ["Regressions", "did better in the baseline"],
  fix: ["Fixed", "failed in the baseline"],
  changed: ["Changed", "fail in other ways, or were skipped in one run"],
  added: ["New", "are not in the baseline"],
  code: ["Other code", "end as before, but their emitted code differs"],
};

const hasRegressions = () => report.baseline.changes.some(([, change]) => change === "regression");
const changesIcon = () => outcomeIcon(hasRegressions() ? "fail" : "pass");

function changesBanner() {
  return report.baseline && h("div.box", h("a.row.banner", { href: "changes.html" }, changesIcon(),
    h("span.name", "Since the baseline: ", h("strong", report.baseline.summary)), h("span.link", "See the changes →")));
}

function changeRow([id, change, before, after, hasDiff]) {
  const test = report.tests[id];
  const tone = { regression: "bad", fix: "good" }[change];
  return h("a.row", { href: testLink(test, { file: hasDiff && change !== "regression" && "diff" }) },
    testName(test), hasDiff && h("span.muted", "code differs"), h("span.muted", test.column.label),
    h("span.transition", before && change !== "code" && [tag(before), " → "], tag(after, tone)));
}

function changeSections() {
  const matches = testFilter();
  const changes = groupBy(report.baseline.changes.filter(([id]) => matches(report.tests[id])), ([, change]) => change);
  const list = (title, hint, items, draw) => items?.length > 0 &&
    section(title, `${number(items.length)} that ${hint}`, h("div.box", pagedList(items, draw, 20, 200)));
  // Of a vanished test the report has only the title, which the facets cannot judge.
  const vanished = Object.keys(facets).some(param) ? []
    : report.baseline.vanished.filter(([title]) => title.toLowerCase().includes(param("q").toLowerCase()));
  return [
    ...Object.entries(changeHeadings).map(([change, [title, hint]]) => list(title, hint, changes.get(change), changeRow)),
    list("Vanished", "only the baseline has", vanished, ([title, before]) => h("div.row", h("span.name", title), tag(before))),
  ].filter(Boolean);
}

function changesView() {
  const results = h("div.view");
  const filters = new Filters(() => {
    const sections = changeSections();
    const nothing = params().size > 0 ? "No change matches these filters." : "Nothing changed.";
    fill(results, sections.length > 0 ? sections : h("div.box", emptyState(nothing)));
  });
  filters.redraw();
  return h("div.view",
    h("div.title", h("h1", changesIcon(), report.baseline.summary),
      factList([["Baseline", runFacts([report.baseline.run])], ["This run", runFacts(report.runs)]])),
    runNotices(), h("div.toolbar", filters.search(), filters.facets(report.tests)), results);
}
