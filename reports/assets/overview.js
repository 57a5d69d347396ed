// index.html: the verdict, the toolchains and the causes. The matrix and the charts have files of their own.

function runFacts(runs) {
  const all = (field) => distinct(runs.map((run) => run[field]).filter(Boolean)).join(", ");
  const wall = sum(runs.map((run) => run.wall_seconds));
  const started = runs.map((run) => run.started).filter(Boolean).sort()[0];
  return [
    all("torch") && `PyTorch ${all("torch")}`,
    all("python") && `Python ${all("python")}`,
    all("isa"),
    runs.length > 1 && countOf(runs.length, "run"),
    started?.replace(/T(\d\d:\d\d).*/, " $1 UTC"),
    wall > 0 && duration(wall),
  ].filter(Boolean).join(" · ");
}

function verdictHeading() {
  const [outcome, shape] = countUnexpected(report.tests) > 0 ? ["fail", "fail"]
    : report.gaps.length > 0 || report.tests.every((test) => test.verdict === "skip") ? ["xpass", "warning"]
    : ["pass", "pass"];
  return h("div.title", h("h1", h(`span.outcome-${outcome}`, icon(shape)), report.headline),
    h("p.muted", runFacts(report.runs)));
}

function toolchainFacts(column) {
  return [column.version, column.isa].filter(Boolean).join(" · ");
}

function flagList(column) {
  return column.flags && h("details.flags", h("summary", "Flags"), h("code", column.compiler, " ", column.flags));
}

function toolchainCard(column) {
  const groups = groupBy(column.tests, outcomeOf);
  const counts = outcomes.filter((outcome) => groups.has(outcome)).map((name) => [name, groups.get(name).length]);
  const unexpected = countUnexpected(column.tests);
  return h("article.card",
    h("div.spread", h("h3", h("a", { href: column.page }, column.label)),
      unexpected > 0 ? tag(`${number(unexpected)} unexpected`, "bad")
        : column.tests.length > 0 ? tag("as expected", "good") : tag("no results", "warn")),
    h("p.muted", toolchainFacts(column)),
    bar(counts.map(([outcome, count]) => [`outcome-${outcome}`, count])),
    h("div.legend", counts.map(([outcome, count]) =>
      h("a", { href: pageLink(column, { verdict: outcome }) }, outcomeIcon(outcome), h("strong", number(count)),
        outcomeName(outcome)))),
    flagList(column));
}

function causeRow([cause, tests]) {
  const where = distinct(tests.map((test) => test.column.label));
  return h("a.row", { href: testLink(tests[0]) }, tag(cause.label, "bad"), h("span.name.clipped", cause.title),
    cause.origin === 1 && tag("set-up", "warn"),
    h("span.muted.aside", `${countOf(tests.length, "test")} on `,
      where.length > 2 ? countOf(where.length, "toolchain") : where.join(", ")));
}

function causesSection() {
  const causes = byCause(report.tests.filter((test) => !test.expected));
  return causes.length > 0 && section("Causes", "of what is unexpected", h("div.box", pagedList(causes, causeRow, 6, 50)));
}

function uncheckedRow([id, count, what, why]) {
  const test = report.tests[id];
  return h("a.row", { href: testLink(test) }, tag("unchecked", "warn"), h("span.name", test.name),
    h("span.muted.clipped", `${what}: ${why}`, count > 1 && `, and ${number(count - 1)} more`),
    h("span.muted.aside", `${test.dtype} on ${test.column.label}`));
}

function uncheckedSection() {
  return report.unchecked.length > 0 && section("Not compared", `parts of ${countOf(report.unchecked.length, "test")}`,
    h("div.box", pagedList(report.unchecked, uncheckedRow, 6, 50)));
}

function commandsSection() {
  const runs = report.runs.filter((run) => run.command);
  return runs.length > 0 && section("Command", `seed ${distinct(runs.map((run) => run.seed)).join(", ")}`,
    runs.map((run) => copyable(run.command, "the run's command")));
}

function overviewView() {
  return h("div.view", verdictHeading(), runNotices(), changesBanner(),
    h("div.cards", report.columns.map(toolchainCard)),
    report.tests.length > 0 && [causesSection(), uncheckedSection(), matrixSection(), heatSection(), timeSection()],
    commandsSection());
}
