#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "harness/base/line_diff.hpp"
#include "tests/unit/drawing.hpp"
#include "tests/unit/table/made_up.hpp"

namespace assay {
namespace {

std::string any_of(const Words& words) { return words[below(words.size())]; }

const Words configurations{"cpu gcc-12.2 avx512 torch-2.14",     "cpu gcc-12.2 avx512 torch-2.6",
                           "cpu clang-19.1 avx512 torch-2.14",   "cpu gcc-16.2 avx2 torch-2.14",
                           "cpu clang-19.1 avx2 asan torch-2.6", "cpu gcc-12.2 avx512 cpp torch-2.14",
                           "cuda triton-3.6 scalar torch-2.11"};

std::string any_table() {
  std::string text;
  for (size_t at = below(7); at > 0; --at) {
    text += any_of({"a", "a", "b", "a*", "*"});
    text += any_of({"", " cpu", " cpu", " cuda", " cpu cuda"});
    for (size_t tags = below(3); tags > 0; --tags) {
      text += " " + any_of({"uint8", "!uint8", "gcc", "clang>=19", "gcc-12", "avx2", "!asan", "asan", "cpp",
                            "torch<2.8", "torch>=2.11"});
    }
    text += any_of({" xfail crash", " xfail mismatch", " xfail crash|mismatch", " xfail", " skip", " pass",
                    " flaky crash", " xfail mismatch:values", " flaky mismatch:dtype"});
    text += fmt::format(" # reason\n# comment {}\n", at);
  }
  return text;
}

std::vector<Result> any_results(bool with_gaps) {
  const std::vector<Kinds> outcomes{
      {}, {}, {Kind::crash}, {Kind::crash}, {Kind::mismatch}, {Kind::no_loop, Kind::crash}};
  std::vector<Result> results;
  for (size_t count = 1 + below(10); count > 0; --count) {
    Result& result = results.emplace_back(result_of(any_of({"a", "a", "b"}), outcomes[below(outcomes.size())],
                                                    any_of(configurations) + any_of({"", " uint8"})));
    for (const Aspect aspect : {Aspect::values, Aspect::dtype}) {
      if (result.failures.contains(Kind::mismatch) && below(2) == 0) result = with_aspects(result, {aspect});
    }
    if (below(10) == 0) result.attempts = {result.failures, {}};
    Configuration& under = result.configuration;
    for (std::string* field : {&under.torch, &under.isa, &under.compiler, &under.compiler_version}) {
      if (with_gaps && below(8) == 0) field->clear();
    }
  }
  return results;
}

Words comments_of(const std::string& text) {
  Words lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("# comment"); });
  return lines;
}

TEST(UpdateProperty, ExpectsEveryResultKeepsCommentsAndSettles) {
  EXPECT_TRUE(rc::check([] {
    const Words before{any_table(), below(2) == 0 ? "" : any_table()};
    const auto results = any_results(true);
    const Words after = updated_layers(before, results, {.narrowing = Narrowing::listed}, below(2) == 0);
    RC_LOG() << fmt::format("{}\n=>\n{}", fmt::join(before, "--\n"), fmt::join(after, "--\n"));
    const Expectations tables = tables_of(after);
    for (const Result& result : results) RC_ASSERT(judged(tables, result).expected);
    for (const size_t layer : {0, 1}) RC_ASSERT(comments_of(after[layer]) == comments_of(before[layer]));
    RC_ASSERT(updated_layers(after, results) == after);
  }));
}

TEST(UpdateProperty, JudgesWhatItDidNotSeeAsBefore) {
  EXPECT_TRUE(rc::check([] {
    const Words before{fmt::format("# seen: {}\n{}", fmt::join(configurations, "\n# seen: "), any_table()),
                       any_table()};
    const auto results = any_results(false);
    const Words after = updated_layers(before, results, {.narrowing = Narrowing::unlisted});
    RC_LOG() << fmt::format("{}\n=>\n{}", fmt::join(before, "--\n"), fmt::join(after, "--\n"));
    const Expectations old_tables = tables_of(before), new_tables = tables_of(after);
    for (const std::string name : {"a", "b", "ab"}) {
      for (const std::string& under : configurations) {
        for (const std::string dtype : {" float32", " uint8"}) {
          const Point point = point_of(result_of(name, {}, under + dtype).configuration);
          const auto is_here = [&](const Result& result) {
            return result.case_name == name && point_of(result.configuration) == point;
          };
          const Entry* was = decide(old_tables.entries_for(name), point);
          if (was == nullptr || std::ranges::any_of(results, is_here)) continue;
          const Entry* now = decide(new_tables.entries_for(name), point);
          const Expectation expectation = now != nullptr ? now->expectation : Expectation();
          RC_LOG() << name << " " << under << dtype << "\n";
          RC_ASSERT(expectation == was->expectation ||
                    (was->expectation.is_blunt() && expectation.action == Action::xfail));
        }
      }
    }
  }));
}

TEST(LineDiffProperty, HunksTurnOneTextIntoTheOther) {
  EXPECT_TRUE(rc::check([] {
    std::array<Words, 2> sides;
    for (Words& side : sides) {
      for (size_t count = below(30); count > 0; --count) side.push_back(std::to_string(below(12)) + "\n");
    }
    const auto text = [](const Words& lines) { return fmt::format("{}", fmt::join(lines, "")); };
    Words patched;
    int next = 0;
    for (const Hunk& hunk : diff_lines(text(sides[0]), text(sides[1]), static_cast<int>(below(3)))) {
      while (next < hunk.old_start - (hunk.old_count > 0 ? 1 : 0)) patched.push_back(sides[0].at(next++));
      for (const DiffLine& line : hunk.lines) {
        if (line.change != DiffLine::Change::added) RC_ASSERT(sides[0].at(next++) == line.text + "\n");
        if (line.change != DiffLine::Change::removed) patched.push_back(line.text + "\n");
      }
    }
    patched.insert(patched.end(), sides[0].begin() + next, sides[0].end());
    RC_ASSERT(patched == sides[1]);
  }));
}

}  // namespace
}  // namespace assay
