// The state of a page is the part of its URL behind "#".

const params = () => new URLSearchParams(location.hash.slice(1));
const param = (name) => params().get(name) ?? "";

/** The hash of `base` with `changes`; an empty value removes its name. */
function hashWith(changes, base = params()) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) base.set(name, value);
    else base.delete(name);
  }
  return `#${base.toString().replaceAll("%2F", "/")}`;
}

const pageLink = (column, state) => column.page + hashWith(state, new URLSearchParams());
const testLink = (test, state = {}) => pageLink(test.column, { test: test.key, ...state });

const facets = {
  kind: (test) => test.kinds,
  dtype: (test) => [test.dtype],
  device: (test) => [test.device],
  family: (test) => [test.family],
};

function searchText(test) {
  test.text ??= [`test_${test.name}_dynamic_shapes_${test.device}`, test.key, test.family, test.verdict,
    test.shortfall, ...test.kinds, test.cause?.title].join(" ").toLowerCase();
  return test.text;
}

/** The search and the facets of the URL, as a predicate. */
function testFilter() {
  const words = param("q").toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = Object.entries(facets).map(([name, of]) => [of, param(name)]).filter(([, value]) => value);
  return (test) => chosen.every(([of, value]) => of(test).includes(value)) &&
    words.every((word) => searchText(test).includes(word));
}

/** The controls of a list. They write to the URL, and `redraw` reads it. */
class Filters {
  constructor(redraw) {
    this.redraw = redraw;
  }

  set(name, value) {
    history.replaceState(null, "", hashWith({ [name]: value }));
    this.redraw();
  }

  search() {
    return h("label.search", icon("search"), h("input", {
      type: "search", placeholder: "Search tests and causes", "aria-label": "Search", "aria-keyshortcuts": "/",
      value: param("q"), oninput: (event) => this.set("q", event.target.value),
    }));
  }

  facets(tests) {
    return Object.entries(facets).map(([name, of]) => {
      // A value from the URL shows even if no test has it, or an empty list would be a riddle.
      const values = distinct([...tests.flatMap(of), param(name)]).filter(Boolean).sort();
      return h("select", { name, "aria-label": name, onchange: (event) => this.set(name, event.target.value) },
        h("option", { value: "" }, `Any ${name}`),
        values.map((value) => h("option", { value, selected: value === param(name) }, value)));
    });
  }

  toggle(name, label) {
    const onchange = (event) => this.set(name, event.target.checked ? "1" : "");
    return h("label.toggle", h("input", { type: "checkbox", checked: param(name) === "1", onchange }), label);
  }
}
