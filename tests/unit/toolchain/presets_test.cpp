#include "harness/toolchain/presets.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "harness/base/places.hpp"
#include "harness/toolchain/discovery.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Presets bundled_and(std::string_view text) {
  Presets presets;
  const fs::path bundled = project_folder() / "harness/toolchain/presets.toml";
  presets.read(read_file(bundled), bundled);
  presets.read(text, "/config/mine.toml");
  return presets;
}

std::string refusal_of(std::string_view text) {
  try {
    bundled_and(text);
  } catch (const Error& error) {
    return fmt::format("{} / {}", error.what(), error.hint());
  }
  return "accepted";
}

TEST(Presets, TakeANameApart) {
  const Presets presets = bundled_and("");
  const auto parts = [&](const char* name) {
    const ToolchainRequest request = presets.parse(name);
    return fmt::format("{}|{}|{}", request.preset->settings.preset, request.version, request.isa);
  };
  EXPECT_EQ(parts("gcc"), "gcc||");
  EXPECT_EQ(parts(" GCC-12 "), "gcc|12|");
  EXPECT_EQ(parts("gcc-scalar"), "gcc||scalar");
  EXPECT_EQ(parts("clang-asan-19.1-avx2"), "clang-asan|19.1|avx2");
  EXPECT_EQ(parts("aarch64-12.2"), "aarch64|12.2|");
  EXPECT_THROW(presets.parse("gcc-avx3"), Error);
  EXPECT_THROW(presets.parse(""), Error);
}

TEST(Presets, AddToTheFlagsOfTheirBase) {
  const Presets presets = bundled_and("[mine]\nbase = 'gcc-ubsan'\nflags = ['-I{here}/include']");
  const Toolchain& mine = presets.parse("mine").preset->settings;
  EXPECT_THAT(mine.flags, ElementsAre("-O1", "-g1", "-fsanitize=undefined", "-I/config/include"));
  EXPECT_TRUE(mine.is_foreign());
  EXPECT_EQ(presets.all().back(), "mine");
}

TEST(Presets, ChangeABundledOneAndTheList) {
  const Presets presets = bundled_and("all = ['mingw', 'gcc-*']\n[mingw]\nlauncher = ['wine64']");
  EXPECT_THAT(presets.parse("mingw").preset->settings.launcher, ElementsAre("wine64"));
  EXPECT_EQ(presets.parse("mingw").preset->settings.system, "windows");
  EXPECT_THAT(presets.all(), ElementsAre("mingw", "gcc-*"));
}

TEST(Presets, ReadAFileAsPeopleSaveIt) {
  const Presets presets = bundled_and("\xEF\xBB\xBF\r\n[Mine]\r\n\tBase\t= 'GCC'\r\n\r\nISA = 'AVX2'");
  EXPECT_EQ(presets.parse("mine").preset->settings.isa, "avx2");
}

TEST(Presets, SayWhereAFileIsWrong) {
  EXPECT_THAT(refusal_of("[mine]\ncompiler = 'c++'\nflag = []"),
              HasSubstr("mine.toml:3: unknown key 'flag' / Did you mean flags?"));
  EXPECT_THAT(refusal_of("[mine]\nflags = '-O2'"), HasSubstr(":2: this must be a list"));
  EXPECT_THAT(refusal_of("[mine]\nisa = 'sse'"), HasSubstr(":2: unknown value 'sse'"));
  EXPECT_THAT(refusal_of("[mine]\nbase = 'mine'"), HasSubstr(":2: there is no preset mine"));
  EXPECT_THAT(refusal_of("[mine]"), HasSubstr("mine has no compiler"));
  EXPECT_THAT(refusal_of("['../up']\nbase = 'gcc'"), HasSubstr("cannot name a preset"));
  EXPECT_THAT(refusal_of("\nall = ['gxx']"), HasSubstr(":2: unknown toolchain 'gxx'"));
  EXPECT_THAT(refusal_of("compiler = 'c++'"), HasSubstr("must be a table"));
  EXPECT_THAT(refusal_of("\n\n[mine"), HasSubstr("mine.toml:3: "));
}

TEST(Presets, NamePackagesByVersion) {
  EXPECT_THAT(packages_for({"libomp{-version}-dev", "gxx{=version}"}, "19.1"),
              ElementsAre("libomp-19-dev", "gxx=19.1"));
  EXPECT_THAT(packages_for({"libomp{-version}-dev", "gxx{=version}"}, ""), ElementsAre("libomp-dev", "gxx"));
}

TEST(Discovery, SharesCodegenByTargetAndNotByCompiler) {
  const Presets presets = bundled_and("");
  const auto target = [&](const char* name) { return find_toolchain(presets.parse(name)).target(); };
  EXPECT_EQ(target("gcc"), target("clang-asan"));
  EXPECT_EQ(target("mingw"), target("clang-cl"));
  EXPECT_EQ(target("gcc-scalar"), target("clang-scalar"));
  EXPECT_NE(target("gcc"), target("gcc-scalar"));
  EXPECT_NE(target("mingw"), target("gcc-avx2"));
  EXPECT_THROW(target("aarch64-avx2"), Error);
}

}  // namespace
}  // namespace assay
