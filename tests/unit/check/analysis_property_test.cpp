#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/check/analysis.hpp"
#include "tests/unit/drawing.hpp"

namespace assay {
namespace {

template <typename Item>
const Item& one_of(const std::vector<Item>& items) {
  return items[below(items.size())];
}

/// Writes a random kernel, and knows the line and class of each loop in it.
class Nest {
 public:
  Nest() {
    code = "extern \"C\" void kernel(const int64_t* in_ptr0, const int64_t ks0)\n{\n";
    write_block({{"19L", 0}, {"8LL", 0}, {"omp_get_max_threads()", 0}, {"ks0", 1}, {"in_ptr0[0]", 2}}, 3);
    code += "}\n";
  }

  std::string code;
  std::vector<std::pair<int, std::string>> loops;

 private:
  struct Value {
    std::string text;
    size_t rank = 0;  ///< static, symbolic, data-dependent
  };

  static Value expression(const std::vector<Value>& known) {
    static const std::vector<std::string> forms{"{} + {}", "std::min<int64_t>({},\n{})",
                                                "static_cast<int64_t>({}*{})",
                                                "c10::div_floor_integer({}, /* ks0; */ {})"};
    const Value& left = one_of(known);
    if (below(2) == 0) return left;
    const Value& right = one_of(known);
    return {fmt::format(fmt::runtime(one_of(forms)), left.text, right.text), std::max(left.rank, right.rank)};
  }

  void write_block(std::vector<Value> known, int depth) {
    static const std::vector<std::string> classes{"static", "symbolic", "data-dependent"};
    for (size_t i = below(4); i > 0; --i) {
      // Each block uses the same few names, so inner ones hide outer ones.
      const std::string name = fmt::format("v{}", i);
      std::erase_if(known, [&](const Value& value) { return value.text == name; });
      const Value value = expression(known);
      code += fmt::format("auto {} = {};  // for (int i = 0; i < ks0; i++)\n", name, value.text);
      known.push_back({name, value.rank});
      if (depth == 0 || below(3) == 0) continue;

      const Value bound = expression(known);
      const std::string counter = fmt::format("x{}", depth);
      loops.emplace_back(std::ranges::count(code, '\n') + 1, classes[bound.rank]);
      code += fmt::format("for(int64_t {0}=0L; {0}<{1}; {0}+=8L)\n{{\n", counter, bound.text);
      known.push_back({counter, bound.rank});
      write_block(known, depth - 1);
      known.pop_back();
      code += "}\n";
    }
  }
};

std::vector<std::pair<int, std::string>> loops_of(std::string_view code) {
  std::vector<std::pair<int, std::string>> loops;
  for (const Loop& loop : analyse(code, "code").loops) loops.emplace_back(loop.line, name_of(loop.bound));
  return loops;
}

const std::string& some_real_code() {
  static const std::vector<std::string> texts = [] {
    std::vector<std::string> read;
    for (const char* name : {"2.14.1/nonzero.py", "2.14.1/nonzero_cpp_wrapper.py", "2.14.1/cached.main.cpp",
                             "2.6.0/item.py", "triton/foreach.py", "triton/mm.py"}) {
      read.push_back(read_file(project_folder() / "tests/data/check" / name));
    }
    return read;
  }();
  return one_of(texts);
}

void assert_sound(std::string_view code) {
  const Analysis analysis = analyse(code, "code");
  for (const Loop& loop : analysis.loops) {
    RC_ASSERT(loop.line >= 1 && loop.line <= std::ssize(split_lines(code)));
    RC_ASSERT(std::ranges::count(analysis.kernels, loop.kernel) > 0);
  }
}

TEST(CheckProperty, ClassesEachLoopOfANest) {
  EXPECT_TRUE(rc::check([] {
    const Nest nest;
    RC_ASSERT(loops_of(nest.code) == nest.loops);
  }));
}

TEST(CheckProperty, LineEndsMarksAndLogPrefixesChangeNothing) {
  static const std::vector<std::string> marks{"", "\xef\xbb\xbf"};
  static const std::vector<std::string> ends{"\n", "\r\n", "\r", " \t\n"};
  static const std::vector<std::string> prefixes{
      "", "V0102 03:04:05.678000 91 torch/_inductor/graph.py:7] [0/0] [__output_code] ",
      "2025-01-02T03:04:05Z [rank3]:V0102 03:04:05.678000 91 C:\\torch\\graph.py:7] [__output_code] "};
  EXPECT_TRUE(rc::check([] {
    const std::string code = below(2) == 0 ? Nest().code : some_real_code();
    const std::string& end = one_of(ends);
    const std::string& prefix = one_of(prefixes);
    std::string saved = one_of(marks);
    for (const std::string_view line : split_lines(code)) saved.append(prefix).append(line).append(end);
    const Analysis before = analyse(code, "code");
    const Analysis after = analyse(saved, "code");
    RC_ASSERT(after.kernels == before.kernels);
    RC_ASSERT(after.loops == before.loops);
    RC_ASSERT(after.upstream_check == before.upstream_check);
  }));
}

TEST(CheckProperty, AcceptsAnyBytes) {
  EXPECT_TRUE(rc::check([](const std::vector<char>& bytes) { assert_sound({bytes.data(), bytes.size()}); }));
}

TEST(CheckProperty, AcceptsAnyTokensInAKernel) {
  static const std::vector<std::string> heads{
      "void kernel(int* p, int ks0) {", "@triton.jit\ndef k(p, xnumel):\n  ", "void kernel() {} kernel"};
  static const std::vector<std::string> words = split(
      "for while if else do break case return in range static_cast kernel p ks0 xnumel ( ( ) ) [ ] { } < > = "
      "+= , ; ; "
      ": . * 1 \" ''' /* # @ def",
      ' ');
  EXPECT_TRUE(rc::check([] {
    std::string code = one_of(heads);
    for (size_t i = below(200); i > 0; --i) code += one_of(words) + (below(8) == 0 ? "\n  " : " ");
    assert_sound(code);
  }));
}

TEST(CheckProperty, AcceptsRealCodeWithPiecesCutOut) {
  EXPECT_TRUE(rc::check([] {
    std::string code = some_real_code();
    for (size_t i = below(20); i > 0; --i) code.erase(below(code.size()), below(60));
    assert_sound(code);
  }));
}

}  // namespace
}  // namespace assay
