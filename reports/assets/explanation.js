// What `assay explain` has found: the user's line, the kernel with its lines marked, and the repro.

/** The marked lines and their neighbours are open, or all lines if none is marked. */
function markedListing(name, text, language, marked = [], first = 1) {
  const lines = linesOf(text);
  const draw = (at) => codeLine(marked.includes(at + 1) ? ".faulty" : "", h("span.number", at + first), highlight(lines[at], language));
  const isOpen = (at) => (marked.length ? marked.some((line) => Math.abs(line - 1 - at) <= 3) : at < maxOpenLines);
  return listingBox(name, foldedLines(0, lines.length, draw, isOpen));
}

function errorTable(errors) {
  const row = ({ kernel, compiled, eager }) =>
    h("tr", h("td", kernel), h("td", compiled.toExponential(1)), h("td", eager.toExponential(1)));
  return h("div.padded.scroller", table("values", ["Error against float64 after", "Compiled", "Eager"], h("tbody", errors.map(row))));
}

function explanationBox(found) {
  const { source, culprit, errors = [], unknown = [], trials = [] } = found;
  const part = (title, ...content) => [h("h3.caption", title), content];
  const place = source && [found.backward && "The gradient of ", h("code", `${source.file}:${source.line}`),
    `, in ${source.function}`, source.module && [" of the module ", h("code", source.module)]];
  return h("section.box.explanation",
    h("div.box-title", tag(found.stage ?? (found.rounding ? "rounding" : "stage not known"), "info"), h("h2.name", found.summary)),
    source && part(place, markedListing("Your line", source.text, "python", [1], source.line)),
    h("div.padded", factList([
      ["Cause", culprit && [culprit.name, culprit.file && h("div.muted", `${culprit.file}:${culprit.line}`)]],
      ["Operator", found.operator && h("code", found.operator)],
      ["Kernel", found.kernel && h("code", found.kernel)],
      ["Values", found.difference],
      ["Workaround", found.workaround && copyable(found.workaround, "the workaround")],
      ["Not known", unknown.length > 0 && unknown.map((text) => h("div", text))],
      ["Tried", trials.length > 0 && h("details", h("summary", countOf(trials.length, "trial")), trials.map((text) => h("div", text)))],
      ["Bug report", found.report_path && h("code", found.report_path)],
    ])),
    errors.length > 0 && errorTable(errors),
    found.kernel_code && part(found.kernel_lines?.length ? "The kernel, with the lines that make the wrong value" : "The kernel",
      markedListing("The kernel", found.kernel_code, found.kernel.startsWith("cpp") ? "cpp" : "python", found.kernel_lines)),
    found.script && part(["The repro, ", h("code", found.script_path)], markedListing("The repro", found.script, "python")));
}
