// A test's view: what failed, how to rerun it, and its code.

function testPager(column, test) {
  const listed = listedGroups(column).flatMap(([, groups]) => groups.flatMap((group) => group.tests));
  const at = listed.indexOf(test);
  const step = (to, label, key) => (listed[to]
    ? h("a.button", { href: hashWith({ test: listed[to].key, file: "" }), "aria-keyshortcuts": key, title: `Key: ${key}` }, label)
    : h("span.button", { "aria-disabled": "true" }, label));
  return h("div.spread",
    h("a.back", { href: hashWith({ test: "", file: "" }), "aria-keyshortcuts": "Escape" }, `← Tests of ${column.label}`),
    at >= 0 && h("div.pager", h("span.muted", `${number(at + 1)} of ${number(listed.length)}`),
      step(at - 1, "Previous", "k"), step(at + 1, "Next", "j")));
}

function siblingLinks(test) {
  const siblings = report.tests.filter((other) => other.key === test.key);
  return h("div.segments", { role: "group", "aria-label": "This test on each toolchain" }, siblings.map((other) =>
    h("a", { href: testLink(other), "aria-current": other === test && "true" }, other.column.label, verdictLabel(other))));
}

function progress({ reached }) {
  const steps = ["emitted", "compiled", "linked", "ran"];
  return reached && h("span.legend.progress", steps.map((step, at) => (at <= steps.indexOf(reached)
    ? h("span", outcomeIcon("pass"), step)
    : h("span.muted", outcomeIcon("skip"), step === "ran" ? "not run" : `not ${step}`))));
}

const attemptsOf = (details) => details.attempts.map((kinds) => kinds.join(" + ") || "pass").join(", then ");

/** What the table says of the test, and what the reader may do next. */
function verdictBox(details) {
  const { entry } = details;
  return h("div.box.padded.verdict-box", factList([
    ["Skipped", details.skip_reason],
    ["Table entry", entry && [h("code", entry.text), h("div.muted", `${entry.file}:${entry.line}`)]],
    ["Reason", entry?.reason !== details.skip_reason && entry?.reason],
    ["To fix", details.verdict === "xpass" && ["Delete or narrow the entry, or run ", h("code", "assay update"), "."]],
    ["Attempts", details.verdict === "flaky" && attemptsOf(details)],
    ["Baseline", details.before],
    ["Reused", details.reused && "Kept from an earlier run, as no change could affect it."],
    ["Rerun", details.rerun && copyable(details.rerun, "the rerun command")],
    ["Explain", details.explain && copyable(details.explain, "the explain command")],
    ["Expect it", details.expecting && copyable(details.expecting, "the table line")],
  ]));
}

function measurementBox(details) {
  const { seconds, upstream_check: passes } = details;
  const spent = stages.filter((stage) => seconds?.[stage] > 0).map((stage) => `${stage} ${duration(seconds[stage])}`);
  return h("div.box.padded", factList([
    ["Attempts", details.verdict !== "flaky" && attemptsOf(details)],
    ["Compared at", details.sizes.join(", ")],
    ["Not compared", details.unchecked?.map(({ what, why }) => h("div", `${what}: ${why}`))],
    ["Calls", details.calls && `${details.calls.compared} of ${details.calls.made} compared`],
    ["Advice", details.advice?.map((advice) => h("div", advice))],
    ["PyTorch's own check", passes !== undefined && `finds the code ${passes ? "dynamic" : "not dynamic"}`],
    ["Time", spent.join(" · ")],
    ["Notes", details.notes.length > 0 && details.notes.map((note) => h("div", note))],
  ]));
}

function testBody(test, details) {
  const panes = new CodePanes(details);
  const unexplained = test.kinds.filter((kind) => !details.findings.some((finding) => finding.kind === kind));
  // The finding that names the cause comes first.
  const findings = [...details.findings, ...unexplained.map((kind) => ({ kind }))]
    .sort((a, b) => (b.kind === test.cause?.label) - (a.kind === test.cause?.label));
  const boxes = [...groupBy(findings, (finding) => finding.kind).values()].map((alike) => findingBox(alike, test, panes));
  return [details.explanation && explanationBox(details.explanation), boxes, verdictBox(details), panes.element, measurementBox(details)];
}

function testView(column, key) {
  const test = column.tests.find((candidate) => candidate.key === key);
  if (!test) return h("div.view", testPager(column), notice(`${column.label} has no test ${key} in this report.`));
  lastOpened = test;
  document.title = `${test.name} · ${column.label} · assay`;
  const body = h("div.view", { "aria-busy": "true" }, emptyState("Loading…"));
  const reached = h("span");
  loadDetails(test)
    .then((details) => {
      fill(reached, progress(details));
      fill(body, testBody(test, details));
    })
    .catch((error) => fill(body, notice(error.message)))
    .then(() => body.removeAttribute("aria-busy"));
  return h("div.view.test-view",
    h("div.title", { tabindex: -1, "data-landing": "end" }, testPager(column, test),
      h("div.spread", h("h1", outcomeIcon(outcomeOf(test)), h("span", test.name),
        h("span.tags", tag(test.dtype), tag(test.device), test.wrapper !== "python" && tag(test.wrapper)), reached),
      siblingLinks(test))),
    body);
}
