// Reads what reports/page_data.cpp writes.

const report = {};
const deliveries = new Map();
const loads = new Map();

/** Each data file is a call of this. */
function assayData(name, data) {
  deliveries.set(name, data);
}

function loadData(name) {
  if (!loads.has(name)) {
    loads.set(name, new Promise((resolve, reject) => {
      const src = `assay-data/${name}.js`;
      const settle = () => deliveries.has(name)
        ? resolve(deliveries.get(name))
        : reject(new Error(`${src} is missing or damaged. Copy the report's whole folder, or run assay report again.`));
      document.head.append(h("script", { src, onload: settle, onerror: settle }));
    }));
  }
  return loads.get(name);
}

const kindLists = new Map();

function kindsOf(bits) {
  if (!kindLists.has(bits)) kindLists.set(bits, report.kinds.filter((_, at) => bits & (1 << at)));
  return kindLists.get(bits);
}

function unpackTest(row, id) {
  const [name, dtype, device, wrapper, family, shortfall, column, verdict, expected, kinds, cause, millis] = row;
  const { words } = report;
  const variant = words[wrapper] === "python" ? "" : `/${words[wrapper]}`;
  return {
    id,
    // The same on each toolchain's page and in the next report, so links last.
    key: `${words[name]}/${words[dtype]}/${words[device]}${variant}`,
    name: words[name],
    dtype: words[dtype],
    device: words[device],
    wrapper: words[wrapper],
    family: words[family] || "other",
    shortfall: words[shortfall],
    column: report.columns[column],
    verdict: report.verdicts[verdict],
    expected: expected === 1,
    kinds: kindsOf(kinds),
    cause: report.causes[cause],
    seconds: millis / 1000,
  };
}

async function loadIndex() {
  Object.assign(report, await loadData("index"));
  report.tests = report.tests.map(unpackTest);
  for (const column of report.columns) column.tests = [];
  for (const test of report.tests) test.column.tests.push(test);
  report.devices = distinct(report.tests.map((test) => test.device));
}

/** The test's line of results.jsonl, with its `files`. */
async function loadDetails(test) {
  const [tests, texts] = await loadData(`details-${Math.floor(test.id / report.testsPerChunk)}`);
  const details = tests[test.id % report.testsPerChunk];
  const files = details.files.map((file) => ({ ...file, text: texts[file.text] }));
  return { findings: [], loops: [], proofs: [], notes: [], sizes: [], attempts: [], ...details, files };
}

const countUnexpected = (tests) => sum(tests.map((test) => (test.expected ? 0 : 1)));

/** [cause, tests] pairs: what is unexpected first, then by origin, then the largest. */
function byCause(tests) {
  return [...groupBy(tests.filter((test) => test.cause), (test) => test.cause)]
    .map(([cause, members]) => [cause, members, countUnexpected(members)])
    .sort((a, b) => (b[2] > 0) - (a[2] > 0) || a[0].origin - b[0].origin || b[1].length - a[1].length);
}
