// What explains a failure: its message, its output and, for a mismatch, values and a picture.

const placePattern = /([\w.-]+\.(?:py|cpp)):(\d+)(?::(\d+))?/g;

/** Output in which each place in the emitted code leads to its line. */
function linkedOutput(text, panes) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(placePattern)) {
    if (!panes.has(match[1])) continue;
    parts.push(text.slice(done, match.index), panes.link(match[1], Number(match[2]), match[0]));
    done = match.index + match[0].length;
  }
  return h("pre.output", { tabindex: 0 }, parts, text.slice(done));
}

function differenceMap({ map, shape = [] }) {
  const width = Math.max(...map.map((row) => row.length));
  const cells = map.flatMap((row) => [...row.padEnd(width, ".")]);
  const across = shape.at(-1) ?? 1;
  const down = shape.slice(0, -1).reduce((product, size) => product * size, 1);
  const side = Math.max(5, Math.min(20, Math.floor(420 / width), Math.floor(150 / map.length)));
  const label = `${cells.filter((cell) => cell === "x").length} of ${cells.length} cells hold a difference`;
  return h("figure.map",
    h("div.plot",
      h("div.ticks", h("span", "0"), across > 1 && h("span", across - 1)),
      h("div.cells", { role: "img", "aria-label": label, style: { gridTemplateColumns: `repeat(${width}, minmax(0, ${side}px))` } },
        cells.map((cell) => h(cell === "x" ? "span.differs" : "span")))),
    h("figcaption.muted", "Filled cells differ. The last dimension runs across",
      down > 1 ? `, and ${countOf(down, "row")} run down.` : "."));
}

function gapBetween({ expected, actual }) {
  if ([expected, actual].every((value) => /^-?\d+$/.test(value))) return String(BigInt(actual) - BigInt(expected));
  const gap = Number(actual) - Number(expected);
  return Number.isFinite(gap) ? String(Number(gap.toPrecision(3))) : "";
}

function mismatchFigure(mismatch) {
  const { tensor = "", shape = [], count = 0, rtol = 0, atol = 0, worst = [], map = [] } = mismatch;
  const row = (difference) => h("tr", h("td", `[${(difference.index ?? []).join(", ")}]`), h("td", difference.expected),
    h("td.outcome-fail", difference.actual), h("td", gapBetween(difference)));
  return h("div.mismatch",
    h("div",
      h("p.muted", `${tensor}, shape [${shape.join(", ")}]: ${number(count)} beyond rtol ${rtol}, atol ${atol}`),
      worst.length > 0 && h("div.scroller", table("values", ["Worst at", "Eager", "Compiled", "Difference"], h("tbody", worst.map(row))))),
    map.join("").length > 1 && differenceMap(mismatch));
}

/** The findings of one kind, one at a time: a fault mostly shows again at each size. */
function findingBox(findings, test, panes) {
  const box = h(test.expected ? "section.box.finding" : "section.box.finding.unexpected");
  const choice = (finding, at, chosen) => h("button", {
    "aria-pressed": `${finding === chosen}`,
    onclick: () => show(finding).querySelector("[aria-pressed=true]").focus(),
  }, finding.size ?? `${at + 1}`);
  const show = (chosen) => {
    const { kind, message, size, detail, file, line, mismatch } = chosen;
    return fill(box,
      h("div.box-title", tag(kind, test.expected ? "neutral" : "bad"), h("h2.name", message ?? "The results say no more."),
        line > 0 && panes.has(file) && panes.link(file, line, `${file}:${line}`),
        findings.length > 1 ? h("div.segments", findings.map((finding, at) => choice(finding, at, chosen))) : size && tag(size)),
      mismatch && mismatchFigure(mismatch),
      detail && [kind === "recompiles" && h("h3.caption", "The guard that failed"), linkedOutput(detail, panes)]);
  };
  return show(findings[0]);
}

/** The messages of compilers and sanitizers about `file`, as { line, column, level, text }. */
function diagnosticsIn(file, findings) {
  const found = new Map();
  const add = (item) => found.has(`${item.line} ${item.text}`) || found.set(`${item.line} ${item.text}`, item);
  for (const finding of findings) {
    const lines = new Set();
    for (const text of (finding.detail ?? "").split("\n")) {
      const place = [...text.matchAll(placePattern)].find((match) => match[1] === file);
      if (!place) continue;
      const said = /^:\s*((?:fatal |runtime )?error|warning|note)?:?\s*(.+)/.exec(text.slice(place.index + place[0].length));
      const [line, column] = [Number(place[2]), Number(place[3] ?? 0)];
      if (said) {
        add({ line, column, level: said[1] ?? "note", text: said[2] });
        if (said[1]?.endsWith("error")) lines.add(line);
      } else if (/^\s*#\d+ /.test(text) && lines.size === 0) {
        // The innermost frame of a sanitizer's stack that lies in the emitted code.
        add({ line, column, level: finding.kind, text: finding.message ?? "" });
        lines.add(line);
      }
    }
    if (finding.file === file && finding.line > 0 && !lines.has(finding.line)) {
      add({ line: finding.line, column: 0, level: finding.kind, text: finding.message ?? "" });
    }
  }
  return [...found.values()];
}
