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

function progress(details) {
  if (!details.reached) return details.folder && details.verdict !== "skip" && !details.code && "Nothing was emitted.";
  const steps = ["emitted", "compiled", "linked", "ran"];
  const reached = steps.indexOf(details.reached);
  return h("span.legend", steps.map((step, at) => (at <= reached
    ? h("span", outcomeIcon("pass"), step)
    : h("span.muted", outcomeIcon("skip"), step === "ran" ? "not run" : `not ${step}`))));
}

function testFacts(details) {
  const { entry, seconds } = details;
  const spent = stages.filter((stage) => seconds?.[stage] > 0).map((stage) => `${stage} ${duration(seconds[stage])}`);
  return h("div.box.padded", factList([
    ["Skipped", details.skip_reason],
    ["Reached", progress(details)],
    ["Compared at", details.sizes.join(", ")],
    ["Attempts", details.attempts.map((kinds) => kinds.join(" + ") || "pass").join(", then ")],
    ["Baseline", details.before],
    ["PyTorch's check", "upstream_check" in details && `takes the code for ${details.upstream_check ? "dynamic" : "not dynamic"}`],
    ["Time", spent.join(" · ")],
    ["Notes", details.notes.length > 0 && details.notes.map((note) => h("div", note))],
    ["Table entry", entry ? [h("code", entry.text), h("div.muted", `${entry.file}:${entry.line}`)] : "none"],
    ["Reason", entry?.reason],
    ["Rerun", details.rerun && copyable(details.rerun, "the rerun command")],
    ["To expect this", details.expecting && copyable(details.expecting, "the table line")],
    ["To mend", details.verdict === "xpass" && ["Delete or narrow the entry, or run ", h("code", "assay update"), "."]],
  ]));
}

function testBody(test, details) {
  const panes = new CodePanes(details);
  const unexplained = test.kinds.filter((kind) => !details.findings.some((finding) => finding.kind === kind));
  // The finding that names the cause comes first.
  const findings = [...details.findings, ...unexplained.map((kind) => ({ kind }))]
    .sort((a, b) => (b.kind === test.cause?.kind) - (a.kind === test.cause?.kind));
  return [findings.map((finding) => findingBox(finding, test, panes)), panes.element, testFacts(details)];
}

function testView(column, key) {
  const test = column.tests.find((candidate) => candidate.key === key);
  if (!test) return h("div.view", testPager(column), notice(`${column.label} has no test ${key} in this report.`));
  lastOpened = test;
  document.title = `${test.name} · ${column.label} · assay`;
  const body = h("div.view", { "aria-busy": "true" }, emptyState("Loading…"));
  loadDetails(test)
    .then((details) => fill(body, testBody(test, details)), (error) => fill(body, notice(error.message)))
    .then(() => body.removeAttribute("aria-busy"));
  return h("div.view.test-view",
    h("div.title", { tabindex: -1, "data-landing": "end" }, testPager(column, test),
      h("div.spread", h("h1", outcomeIcon(outcomeOf(test)), h("span", test.name),
        h("span.tags", tag(test.dtype), tag(test.device), test.wrapper !== "python" && tag(test.wrapper))),
      siblingLinks(test))),
    body);
}
