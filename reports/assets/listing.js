// One file with its line numbers, loops and messages; and a diff.

const maxOpenLines = 1500;
const linesOf = (text) => text.replace(/\n$/, "").split("\n");

/** Draws lines `from` to `to` that `isOpen` picks, and a button for each stretch between them. */
function foldedLines(from, to, draw, isOpen) {
  const parts = [];
  for (let at = from; at < to; ) {
    let end = at;
    while (end < to && !isOpen(end)) end++;
    if (end - at < 4) {
      parts.push(draw(at++));
      continue;
    }
    const start = at;
    const onclick = (event) => {
      const listing = event.currentTarget.closest(".listing");
      event.currentTarget.replaceWith(...foldedLines(start, end, draw, (line) => line < start + maxOpenLines).flat());
      listing.focus({ preventScroll: true });
    };
    parts.push(h("button.fold", { onclick }, h("span", `Show lines ${start + 1} to ${end}`)));
    at = end;
  }
  return parts;
}

/** A line that wraps goes on under its own indentation, so that the nesting of loops stays plain. */
function codeLine(tone, gutter, parts, marks) {
  const code = h("code", parts);
  code.style.setProperty("--hang", `${/^ */.exec(code.textContent)[0].length + 2}ch`);
  return h(`div.line${tone}`, gutter, code, marks);
}

const listingBox = (name, parts) => h("div.listing", { tabindex: 0, role: "region", "aria-label": name }, parts);

function loopMark(loop) {
  const tone = { symbolic: "good", static: "warn" }[loop.class] ?? "info";
  return h(`span.tag.loop.${tone}`, { title: `Bound: ${loop.bound ?? ""}` }, loop.class);
}

/** The properties that have one outcome on one line. */
function proofMark([outcome, proofs]) {
  const tone = { proved: "good", unknown: "neutral" }[outcome] ?? (proofs.some((proof) => proof.confirmed) ? "bad" : "warn");
  return h(`span.tag.proof.${tone}`, `${outcome}: ${proofs.map((proof) => proof.property).join(", ")}`);
}

/** What a mark cannot say. A confirmed refutation is a finding, and is shown as one. */
function proofLines(proofs) {
  const texts = proofs.flatMap(({ outcome, reason, sizes = {}, confirmed, confirmation, assumptions = [] }) => {
    const at = Object.entries(sizes).map(([symbol, size]) => `${symbol}=${size}`).join(", ");
    if (outcome === "proved") return assumptions.map((text) => `The proof assumes that ${text}.`);
    if (outcome === "unknown") return [`Not proved, because of ${reason}.`];
    return confirmed ? [] : [`It ${reason}${at && ` at ${at}`}. Not confirmed: ${confirmation}.`];
  });
  return [...new Set(texts)].map((text) => h("div.diagnostic.mild", text));
}

function diagnosticLine({ level, text, column }) {
  return h(level === "note" || level === "warning" ? "div.diagnostic.mild" : "div.diagnostic",
    h("strong", level, column > 0 && `, column ${column}`, ": "), text);
}

/** Emitted code opens with imports and ends with a benchmark; the kernels and their calls lie between. */
function interestingRange(file, lines) {
  if (file.role === "log") return [lines.length - maxOpenLines, lines.length];
  if (file.role !== "code") return [0, maxOpenLines];
  const first = Math.max(0, lines.findIndex((line) => /= async_compile\.\w+\(|^\s*def call\(|^cpp_wrapper_src/.test(line)));
  const last = lines.findIndex((line) => /^def (get_args|benchmark_compiled_module)\(/.test(line));
  return [first, Math.min(last > first ? last : lines.length, first + maxOpenLines)];
}

/** `wanted` is a line to show and mark. The line to scroll to gets the class "spot". */
function listing(file, details, wanted) {
  const lines = linesOf(file.text);
  const languages = languagesOf(file.name, lines);
  const isLoopOf = (loop) => (loop.file ?? details.code?.[0]) === file.name;
  const loops = groupBy(details.loops.filter(isLoopOf), (loop) => loop.line);
  const proofs = groupBy(details.proofs.filter((proof) => proof.file === file.name), (proof) => proof.line);
  const marksOn = (line) => [...(loops.get(line) ?? []).map(loopMark),
    ...[...groupBy(proofs.get(line) ?? [], (proof) => proof.outcome)].map(proofMark)];
  const diagnostics = groupBy(diagnosticsIn(file.name, details.findings), (item) => item.line);
  const isGrave = (line) => diagnostics.get(line)?.some(({ level }) => level !== "note" && level !== "warning");
  const marked = [wanted, ...diagnostics.keys()].filter(Boolean);
  const spot = wanted ?? marked.find(isGrave) ?? marked[0] ?? [...loops.keys()][0];
  const draw = (at) => {
    const line = at + 1;
    const tone = (isGrave(line) ? ".faulty" : "") + (line === wanted ? ".wanted" : "") + (line === spot ? ".spot" : "");
    return [
      codeLine(tone, h("span.number", line), highlight(lines[at], languages[at]), marksOn(line)),
      ...proofLines(proofs.get(line) ?? []),
      ...(diagnostics.get(line) ?? []).map(diagnosticLine),
    ];
  };
  const [first, last] = interestingRange(file, lines);
  const isOpen = (at) => (at >= first && at < last) || marked.some((line) => Math.abs(line - 1 - at) <= 8);
  return listingBox(file.name, foldedLines(0, lines.length, draw, isOpen));
}

/** `file.text` is a unified diff. It opens on the first change of a kernel, since imports change with each release. */
function diffListing(file) {
  const lines = linesOf(file.text);
  const isCpp = (line) => /[;{]\s*$|^.\s*(for\(|if\(|}\s*$|#pragma|#include|extern )/.test(line);
  const spot = lines.findIndex((line) => /^[-+]/.test(line) && isCpp(line));
  const draw = (at) => {
    const line = lines[at];
    if (/^(@@|---|\+\+\+) /.test(line)) return codeLine(".hunk", h("span.number"), line);
    const tone = ({ "+": ".added", "-": ".removed" }[line[0]] ?? "") + (at === spot ? ".spot" : "");
    return codeLine(tone, h("span.number", line[0]), highlight(line.slice(1), isCpp(line) ? "cpp" : "python"));
  };
  return listingBox(file.name, foldedLines(0, lines.length, draw, (at) => at < maxOpenLines));
}
