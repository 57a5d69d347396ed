// The family × dtype heat map, and where the time went.

function heatCell(tests) {
  if (!tests) return h("td");
  const { family, dtype } = tests[0];
  const count = (verdict) => tests.filter((test) => test.verdict === verdict).length;
  const [unexpected, xfail] = [countUnexpected(tests), count("xfail")];
  const [outcome, amount] = unexpected > 0 ? ["fail", unexpected] : xfail > 0 ? ["xfail", xfail]
    : count("skip") === tests.length ? ["skip", tests.length] : ["pass", count("pass")];
  const level = outcome === "fail" ? Math.ceil((3 * amount) / tests.length) : 0;
  const label = `${family}, ${dtype}: ${amount} of ${tests.length} ${outcome === "fail" ? "unexpected" : outcome}`;
  return h("td", h(`a.outcome-${outcome}.level-${level}`,
    { href: hashWith({ family, dtype }, new URLSearchParams()), title: label, "aria-label": label },
    icon(outcome), h("span", amount === tests.length && outcome !== "fail" ? amount : `${amount}/${tests.length}`)));
}

function heatSection() {
  const dtypes = distinct(report.tests.map((test) => test.dtype)).sort(new Intl.Collator("en", { numeric: true }).compare);
  const families = [...groupBy(report.tests, (test) => test.family)]
    .sort(([a], [b]) => a.localeCompare(b))
    .sort(([, a], [, b]) => b.some((test) => !test.expected) - a.some((test) => !test.expected));
  const row = ([family, tests]) => {
    const cells = groupBy(tests, (test) => test.dtype);
    return h("tr", h("th", { scope: "row" }, family), dtypes.map((dtype) => heatCell(cells.get(dtype))));
  };
  const body = h("tbody");
  const key = (outcome, text) => h("span", outcomeIcon(outcome), text);
  return section("Families by dtype",
    h("span.legend", key("fail", "unexpected"), key("xfail", "expected to fail"), key("pass", "passed")),
    h("div.box", h("div.scroller", table("heat", ["Family", ...dtypes], body)), paged(body, families, row, 30, 200)));
}

const stages = ["eager", "codegen", "compile", "run"];

function stageLegend(seconds) {
  return h("div.legend", stages.map((stage, at) =>
    h("span", h(`span.swatch.stage-${stage}`), stage, h("strong", duration(seconds[at])))));
}

function timeSection() {
  const longest = Math.max(...report.columns.map((column) => sum(column.seconds)));
  if (!(longest > 0)) return false;
  const spending = (column) => h("div.spending",
    h("div.spread", h("strong", column.label), h("span.muted", duration(sum(column.seconds)))),
    bar([...stages.map((stage, at) => [`stage-${stage}`, column.seconds[at]]), ["rest", longest - sum(column.seconds)]]),
    stageLegend(column.seconds));
  const slowRow = (test) => h("a.row", { href: testLink(test) }, testName(test),
    h("span.muted", test.column.label), h("span.time", duration(test.seconds)));
  const slowest = [...report.tests].sort((a, b) => b.seconds - a.seconds).slice(0, 5);
  return section("Where the time went", "summed over tests", h("div.halves",
    h("div.box", h("h3.box-title", "By stage"), report.columns.map(spending)),
    h("div.box", h("h3.box-title", "Slowest tests"), slowest.map(slowRow))));
}
