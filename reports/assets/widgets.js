// Small parts that several views share.

const icon = (name) => h(`span.icon.icon-${name}`, { "aria-hidden": "true" });
const tag = (text, tone = "neutral") => h(`span.tag.${tone}`, text);
const notice = (text) => h("p.notice", { role: "note" }, icon("warning"), h("span", text));
const emptyState = (...children) => h("p.empty", children);
const runNotices = () => [...report.gaps, ...report.notes].map(notice);

function section(title, hint, ...children) {
  return h("section", h("div.heading", h("h2", title), hint && h("span.muted", hint)), children);
}

function table(selector, headings, rows) {
  return h(`table.${selector}`, h("thead", h("tr", headings.map((text) => h("th", { scope: "col" }, text)))), rows);
}

/** A pass whose kernels never ran is told apart from one that was compared with eager. */
const outcomeOf = (test) => (test.verdict === "pass" && test.shortfall ? "not-run" : test.verdict);
const outcomes = ["fail", "wrong-failure", "xpass", "flaky", "xfail", "skip", "not-run", "pass"];
const outcomeName = (outcome) => (outcome === "not-run" ? "built, not run" : outcome);
const outcomeIcon = (outcome) => h(`span.outcome-${outcome}`, icon(outcome));

function verdictLabel(test) {
  const outcome = outcomeOf(test);
  return h(`span.verdict.outcome-${outcome}`, icon(outcome), outcome === "not-run" ? test.shortfall : outcome);
}

function variantOf(test) {
  return [test.dtype, report.devices.length > 1 && test.device, test.wrapper !== "python" && test.wrapper]
    .filter(Boolean).join(" · ");
}

const testName = (test) => h("span.name", h("strong", test.name), " ", h("span.muted", variantOf(test)));

/** A bar of [class, amount] parts. The numbers always stand beside it, so it is hidden from screen readers. */
function bar(parts) {
  const total = sum(parts.map(([, amount]) => amount));
  return h("div.bar", { "aria-hidden": "true" }, parts.filter(([, amount]) => amount > 0)
    .map(([name, amount]) => h(`span.${name}`, { style: { flexGrow: (100 * amount) / total } })));
}

/** Draws the first `size` items into `parent`, and returns a button for more if there are more. */
function paged(parent, items, draw, size, step = size) {
  let shown = 0;
  const button = h("button.more");
  const show = (count) => {
    const batch = items.slice(shown, shown + count).map((item) => draw(item));
    parent.append(...batch);
    shown += batch.length;
    const left = items.length - shown;
    button.textContent = left > step ? `Show ${step} more of ${number(left)}` : `Show ${left} more`;
    if (left === 0) button.remove();
    return batch[0];
  };
  button.addEventListener("click", () => {
    const first = show(step);
    (first.matches("a") ? first : first.querySelector("a, summary"))?.focus({ preventScroll: true });
  });
  show(size);
  return shown < items.length && button;
}

function pagedList(items, draw, size, step) {
  const list = h("div.list");
  return [list, paged(list, items, draw, size, step)];
}

async function copyText(text, shown) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Pages that come over plain HTTP have no clipboard API.
    getSelection().selectAllChildren(shown);
    return document.execCommand("copy");
  }
}

/** A line of text with a button that copies it. */
function copyable(text, what) {
  const shown = h("code", text);
  const label = h("span", { "aria-live": "polite" }, "Copy");
  const onclick = async () => {
    label.textContent = (await copyText(text, shown)) ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (label.textContent = "Copy"), 2000);
  };
  return h("div.copyable", shown, h("button", { onclick, "aria-label": `Copy ${what}` }, icon("copy"), label));
}

/** [term, description] pairs, without those that have nothing to say. */
function factList(facts) {
  return h("dl.facts", facts.filter(([, value]) => value).map(([term, value]) => [h("dt", term), h("dd", value)]));
}
