// Light or dark follows the system until the reader chooses.

function storedTheme() {
  try {
    return localStorage.getItem("assay-theme");
  } catch {
    return null; // A sandboxed frame has no storage.
  }
}

function applyTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  applyTheme(theme);
  try {
    localStorage.setItem("assay-theme", theme);
  } catch {
    // Then the choice lasts for this page only.
  }
}

function themeButton() {
  const label = "Switch between light and dark";
  return h("button.quiet", { onclick: switchTheme, title: label, "aria-label": label }, icon("theme"));
}
