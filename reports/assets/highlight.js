// Colours Python, and the C++ or Triton kernels that emitted code holds in its long strings.

function grammar(comment, keywords, types) {
  const words = (list) => `\\b(?:${list.split(" ").join("|")})\\b`;
  return new RegExp([
    `(?<comment>${comment})`,
    String.raw`(?<string>'''|"""|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`,
    String.raw`(?<symbol>\b(?:ks|s|u)\d+\b)`,
    `(?<keyword>^\\s*[#@][\\w.]+|${words(keywords)})`,
    `(?<type>${words(types)})`,
    String.raw`(?<number>\b\d[\w.]*(?:(?<=e)[-+]\d+)?)`,
    String.raw`(?<call>\b[A-Za-z_]\w*(?=\())`,
  ].join("|"), "g");
}

const grammars = {
  python: grammar("#.*",
    "and as assert break class continue def del elif else except finally for from global if import in is lambda " +
      "not or pass raise return try while with yield",
    "True False None self"),
  cpp: grammar(String.raw`//.*|/\*.*?\*/`,
    "auto break const constexpr continue decltype else extern for if inline namespace reinterpret_cast return " +
      "static static_cast struct template throw typename using while",
    String.raw`bool char double float int long short signed unsigned void size_t u?int\d+_t true false nullptr`),
};

/** The language of each line: "python", "cpp", or "string" inside a docstring. */
function languagesOf(name, lines) {
  if (!name.endsWith(".py")) return lines.map(() => (name.endsWith(".cpp") ? "cpp" : "text"));
  let open = null;
  return lines.map((line, at) => {
    const quotes = line.match(/'''|"""/g) ?? [];
    if (open) {
      const { quote, language } = open;
      if (!quotes.includes(quote)) return language;
      open = null;
      return language === "string" ? "string" : "python";
    }
    if (quotes.length !== 1) return "python";
    const lead = `${lines[at - 1]} ${line}`;
    const language = /cpp_pybinding|cpp_wrapper_src/.test(lead) ? "cpp" : /async_compile\./.test(line) ? "python" : "string";
    open = { quote: quotes[0], language };
    return language === "string" ? "string" : "python";
  });
}

function highlight(line, language) {
  if (language === "string") return [h("span.token-string", line)];
  if (!grammars[language] || line.length > 5000) return [line];
  const parts = [];
  let done = 0;
  for (const match of line.matchAll(grammars[language])) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(line.slice(done, match.index), h(`span.token-${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, line.slice(done)];
}
