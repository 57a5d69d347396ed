// The scripts of this folder are joined in the order of their names, and share one scope.
// This one starts the page and draws its frame.
"use strict";

const pageName = document.body.dataset.page;

function navigation() {
  const tab = (page, label, unexpected) =>
    h("a", { href: page, "aria-current": page === pageName && "page" }, label,
      unexpected > 0 && h("span.count.bad", number(unexpected), h("span.unseen", " unexpected")));
  return h("header.top",
    h("a.brand", { href: "index.html" }, "assay"),
    h("nav", { "aria-label": "Pages" },
      tab("index.html", "Overview"),
      report.baseline && tab("changes.html", "Changes"),
      report.columns.map((column) => tab(column.page, column.label, countUnexpected(column.tests)))),
    themeButton());
}

function currentView() {
  const column = report.columns.find((candidate) => candidate.page === pageName);
  if (!column) return pageName === "changes.html" ? changesView() : overviewView();
  return param("test") ? testView(column, param("test")) : toolchainView(column);
}

/** Draws what the URL says. A view marks where the reader lands with `data-landing`. */
function render() {
  const main = document.querySelector("main");
  main.replaceChildren(currentView());
  const landing = main.querySelector("[data-landing]");
  if (!landing) return scrollTo(0, 0);
  landing.focus({ preventScroll: true });
  landing.scrollIntoView({ block: landing.dataset.landing });
}

/** A key does what a click on the element with its `aria-keyshortcuts` does. */
function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input[type=search], select")) return;
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
}

async function start() {
  applyTheme(storedTheme());
  try {
    await loadIndex();
  } catch (error) {
    return document.querySelector(".plain").prepend(notice(error.message));
  }
  document.body.prepend(navigation());
  document.querySelector("nav [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  render();
  addEventListener("hashchange", render);
  addEventListener("keydown", pressShortcut);
}

addEventListener("DOMContentLoaded", start);
