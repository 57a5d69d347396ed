// A toolchain's page: its tests, grouped by cause.

/** The test that was open last, so that the list comes back where the reader left it. */
let lastOpened = null;

const chosenVerdict = (column) => param("verdict") || (countUnexpected(column.tests) > 0 ? "unexpected" : "all");

function hasVerdict(test, verdict) {
  return verdict === "all" || (verdict === "unexpected" ? !test.expected : outcomeOf(test) === verdict);
}

/** [heading, groups] pairs for what the URL selects. A group is a cause, or a family of tests that have none. */
function listedGroups(column) {
  const [matches, verdict] = [testFilter(), chosenVerdict(column)];
  const tests = column.tests.filter((test) => hasVerdict(test, verdict) && matches(test));
  const causes = (members) => byCause(members).map(([cause, group]) => ({ cause, tests: group }));
  const families = groupBy(tests.filter((test) => !test.cause), (test) => test.family);
  return [
    ...groupBy(causes(tests.filter((test) => !test.expected)), (group) => report.origins[group.cause.origin]),
    ["Failures that the table expects", causes(tests.filter((test) => test.expected))],
    ["Without a failure", [...families].map(([family, group]) => ({ family, tests: group }))],
  ].filter(([, groups]) => groups.length > 0);
}

function testRow(test) {
  return h("a.row.test", { href: hashWith({ test: test.key }), "data-landing": test === lastOpened && "center" },
    verdictLabel(test), testName(test),
    test.kinds.filter((kind) => kind !== test.cause.label).map((kind) => tag(kind)),
    h("span.time", duration(test.seconds)));
}

function groupBox({ cause, family, tests }) {
  return h("details.box.group", { open: true },
    h("summary", icon("chevron"), cause && tag(cause.label, tests[0].expected ? "neutral" : "bad"),
      h("span.name", cause ? cause.title : family), h("span.count", countOf(tests.length, "test"))),
    pagedList(tests, testRow, Math.max(5, tests.indexOf(lastOpened) + 1), 200));
}

function groupSection([heading, groups]) {
  const total = countOf(sum(groups.map((group) => group.tests.length)), "test");
  const visited = groups.findIndex((group) => group.tests.includes(lastOpened));
  return section(heading, groups[0].cause ? `${total}, ${countOf(groups.length, "cause")}` : total,
    pagedList(groups, groupBox, Math.max(30, visited + 1), 100));
}

function verdictButtons(column, filters) {
  const [tests, chosen] = [column.tests.filter(testFilter()), chosenVerdict(column)];
  const present = outcomes.filter((name) => name === chosen || column.tests.some((test) => outcomeOf(test) === name));
  return ["unexpected", "all", ...present].map((verdict) =>
    h("button", { value: verdict, "aria-pressed": `${verdict === chosen}`, onclick: () => filters.set("verdict", verdict) },
      outcomes.includes(verdict) && outcomeIcon(verdict), outcomeName(verdict),
      h("span.count", number(tests.filter((test) => hasVerdict(test, verdict)).length))));
}

function nothingListed(column, filters) {
  if (column.tests.length === 0) return emptyState("This toolchain has no results.");
  const others = column.tests.filter(testFilter()).length;
  return emptyState("No test matches these filters. ", others > 0 &&
    h("button", { onclick: () => filters.set("verdict", "all") }, `Show ${countOf(others, "test")} with other verdicts`));
}

function toolchainView(column) {
  document.title = `${column.label} · assay`;
  const verdicts = h("div.segments", { role: "group", "aria-label": "Verdict" });
  const results = h("div.view");
  const filters = new Filters(() => {
    const hadFocus = verdicts.contains(document.activeElement);
    fill(verdicts, verdictButtons(column, filters));
    if (hadFocus) verdicts.querySelector("[aria-pressed=true]").focus();
    const sections = listedGroups(column).map(groupSection);
    fill(results, sections.length > 0 ? sections : h("div.box", nothingListed(column, filters)));
  });
  filters.redraw();
  const facts = [column.torch && `PyTorch ${column.torch}`, toolchainFacts(column)].filter(Boolean).join(" · ");
  return h("div.view", h("div.title", h("h1", column.label), h("p.muted", facts), flagList(column)), runNotices(),
    h("div", h("div.toolbar", filters.search(), filters.facets(column.tests)), verdicts), results);
}
