// The case's source beside the emitted code, the diff, the compile command and the log.

class CodePanes {
  constructor(details) {
    this.details = details;
    this.files = details.files.filter((file) => file.role !== "source");
    this.tabs = h("div.tabs", { role: "group", "aria-label": "Files" });
    this.body = h("div");
    const source = details.files.find((file) => file.role === "source");
    const place = details.file ? `${details.file.split("/").at(-1)}${details.line ? `:${details.line}` : ""}` : "";
    this.element = (source || this.files.length > 0) && h("div.panes",
      source && h("div.box.source",
        h("div.box-title", h("h2", "Case"), h("span.muted.name", { title: details.file }, place)), this.content(source)),
      this.files.length > 0 && h("div.box.emitted", h("div.box-title", this.tabs, this.loopSummary()), this.body));
    const blamed = this.files.find((file) => diagnosticsIn(file.name, details.findings).length > 0);
    const first = this.files.find((file) => file.name === param("file")) ?? blamed ?? this.files[0];
    if (first) this.show(first);
  }

  has(name) {
    return this.files.some((file) => file.name === name && !file.problem);
  }

  /** A button that brings a line into view. */
  link(name, line, text) {
    const onclick = () => {
      this.choose(this.files.find((file) => file.name === name), line);
      this.body.scrollIntoView({ block: "nearest" });
      this.body.firstChild.focus({ preventScroll: true });
    };
    return h("button.place", { onclick }, text);
  }

  loopSummary() {
    return h("span.tags", [...groupBy(this.details.loops, (loop) => loop.class)].map(([name, loops]) =>
      h("span.muted", countOf(loops.length, `${name} loop`))));
  }

  content(file, line) {
    if (file.problem) return emptyState(`${file.role === "diff" ? "The diff" : file.name} ${file.problem}.`);
    if (file.role === "command") return h("div.padded", copyable(file.text.trim(), "the compile command"));
    return file.role === "diff" ? diffListing(file) : listing(file, this.details, line);
  }

  choose(file, line) {
    history.replaceState(null, "", hashWith({ file: file.name }));
    this.show(file, line);
  }

  show(chosen, line) {
    const hadFocus = this.tabs.contains(document.activeElement);
    const labels = { command: "Compile command", log: "Log", diff: "Diff from the baseline" };
    fill(this.tabs, this.files.map((file) =>
      h("button", { "aria-pressed": `${file === chosen}`, onclick: () => this.choose(file) }, labels[file.role] ?? file.name)));
    if (hadFocus) this.tabs.querySelector("[aria-pressed=true]").focus();
    const content = this.content(chosen, line);
    fill(this.body, content);
    // Lines have no place until they are laid out.
    requestAnimationFrame(() => {
      const top = content.querySelector(".spot")?.offsetTop ?? 0;
      if (top > content.clientHeight / 2) content.scrollTop = top - content.clientHeight / 3;
    });
  }
}
