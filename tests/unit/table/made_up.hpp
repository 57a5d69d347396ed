#pragma once

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/table/update.hpp"

namespace assay {

/// A float32 result on the CPU, gcc 12.2, AVX-512 and PyTorch 2.14.1, but for the words of `under`.
inline Result result_of(const std::string& name, const Kinds& failures, const std::string& under = "") {
  Result result{
      name, {"cpu", "float32", "", "gcc", "12.2", "avx512", {"linux"}, Wrapper::python, "2.14.1"}, failures};
  Configuration& it = result.configuration;
  for (const std::string& word : split(under, ' ')) {
    const auto parts = split(word, '-');
    const auto is_in = [&](const Words& words) { return std::ranges::count(words, parts[0]) > 0; };
    if (is_in(devices)) it.device = word;
    if (is_in(dtypes)) it.dtype = word;
    if (is_in(compilers)) std::tie(it.compiler, it.compiler_version) = std::pair(parts[0], parts.at(1));
    if (is_in(vector_isas)) it.isa = word;
    if (is_in(platforms)) it.platforms.push_back(word);
    it.wrapper = parse_name<Wrapper>(word).value_or(it.wrapper);
    if (parts[0] == "torch") it.torch = parts.at(1);
  }
  it.toolchain = it.compiler + "-" + it.compiler_version;
  return result;
}

inline Expectations tables_of(const Words& texts) {
  std::vector<Table> tables;
  for (const std::string& text : texts) tables.emplace_back(Table::parse(text, "t.txt")).require_valid();
  return Expectations(std::move(tables));
}

inline Result judged(const Expectations& tables, Result result) {
  tables.judge(result);
  return result;
}

inline Result with_aspects(Result result, const std::vector<Aspect>& aspects) {
  for (const Aspect aspect : aspects) result.findings.push_back({.kind = Kind::mismatch, .aspect = aspect});
  return result;
}

/// The tables after an update from one complete run.
inline Words updated_layers(const Words& texts, const std::vector<Result>& results,
                            RunInfo info = {.narrowing = Narrowing::listed}, bool sharpen = false) {
  info.planned = results.size();
  const std::vector<StoredRun> runs{{.info = info, .results = results}};
  Words after;
  for (const TableChange& change : update_tables(tables_of(texts), runs, sharpen).changes)
    after.push_back(change.after);
  return after;
}

inline std::string updated(const std::string& text, const std::vector<Result>& results,
                           const RunInfo& info = {.narrowing = Narrowing::listed}, bool sharpen = false) {
  return updated_layers({text}, results, info, sharpen)[0];
}

}  // namespace assay
