#include "harness/compile/builder.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <future>

#include "harness/toolchain/discovery.hpp"

namespace assay {
namespace {

/// Builds small kernels with the real compiler, on a header of the test's own.
class BuilderTest : public testing::Test {
 protected:
  BuilderTest() {
    set_base(100);
    write_file(folder_.path() / "libc10.so",
               "/* An empty linker script, for the library that PyTorch has. */");
  }

  void set_base(int value) const {
    replace_file(folder_.path() / "base.h", fmt::format("constexpr int base = {};\n", value));
  }

  Kernel kernel(std::string_view statement, std::string_view before = "",
                std::string flag = "-DSTEP=1") const {
    return {fmt::format("#include <base.h>\n{}\nextern \"C\" void kernel(int* out)\n{{\n    {}\n}}\n", before,
                        statement),
            {"int*"},
            {"-shared", "-fPIC", "-I" + folder_.path().string(), "-L" + folder_.path().string(),
             std::move(flag)}};
  }

  fs::path cache() const { return folder_.path() / "cache"; }

  std::vector<Built> build(const std::vector<Kernel>& kernels) const {
    return Builder({.cache = cache()}).build(toolchain_, kernels, Batching::together);
  }

  std::vector<fs::path> cached_files() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(cache())) {
      if (entry.is_regular_file() && entry.file_size() > 0) files.push_back(entry);
    }
    return files;
  }

  static int call(const Built& built) {
    int value = 0;
    void* slot = &value;
    void* library = ::dlopen(built.library.c_str(), RTLD_NOW);
    if (built.failure || library == nullptr) return -1;
    reinterpret_cast<const char* (*)(void*)>(::dlsym(library, built.symbol.c_str()))(
        static_cast<void*>(&slot));
    return value;
  }

  TemporaryFolder folder_;
  Toolchain toolchain_ = choose_toolchains({}).at(0);
};

TEST_F(BuilderTest, KernelsShareALibraryAndComeFromTheCacheLater) {
  const std::vector kernels{kernel("*out = base;"), kernel("*out = base + 1;"), kernel("*out = base;")};
  const auto built = build(kernels);
  EXPECT_EQ(built[0].library, built[1].library);
  EXPECT_EQ(std::tuple(call(built[0]), call(built[1]), call(built[2])), std::tuple(100, 101, 100));
  EXPECT_GT(built[1].cpu_seconds, 0);
  EXPECT_EQ(build(kernels)[1].cpu_seconds, 0);
}

TEST_F(BuilderTest, AChangedHeaderOrFlagGetsNoStaleKernel) {
  EXPECT_EQ(call(build({kernel("*out = base + STEP;")})[0]), 101);
  set_base(200);
  EXPECT_EQ(call(build({kernel("*out = base + STEP;")})[0]), 201);
  EXPECT_EQ(call(build({kernel("*out = base + STEP;", "", "-DSTEP=2")})[0]), 202);
}

TEST_F(BuilderTest, ACompilerThatChangesInPlaceGetsNoStaleKernel) {
  const fs::path real = std::exchange(toolchain_.compiler, folder_.path() / "c++");
  for (const int version : {1, 2}) {
    write_file(toolchain_.compiler,
               fmt::format("#!/bin/sh\nexec '{}' -DVERSION={} \"$@\"\n", real.string(), version));
    fs::permissions(toolchain_.compiler, fs::perms::owner_all);
    EXPECT_EQ(call(build({kernel("*out = VERSION;")})[0]), version);
  }
}

TEST_F(BuilderTest, AnyFileOfTheCacheMayBeCutShort) {
  const std::vector kernels{kernel("*out = base + 3;")};
  const std::string library = read_file(build(kernels)[0].library);
  const std::vector<fs::path> files = cached_files();
  ASSERT_GE(files.size(), 5);  // The header, its precompiled form, the manifest, a key and a library.
  for (const fs::path& file : files) {
    fs::resize_file(file, fs::file_size(file) / 2);
    const Built built = build(kernels)[0];
    ASSERT_FALSE(built.failure) << file;
    EXPECT_EQ(fs::file_size(built.library), library.size()) << file;
  }
  EXPECT_EQ(call(build(kernels)[0]), 103);
}

TEST_F(BuilderTest, RunsAtOnceShareACacheThatIsOverItsLimit) {
  std::vector<std::future<int>> runs(4);
  for (size_t run = 0; run < runs.size(); ++run) {
    runs[run] = std::async(std::launch::async, [&, run] {
      Builder builder({.cache = cache(), .cache_limit = 0});
      const std::vector kernels{kernel("*out = base;"), kernel(fmt::format("*out = {};", run))};
      const auto built = builder.build(toolchain_, kernels, Batching::together);
      return call(built[0]) + call(built[1]);
    });
  }
  for (size_t run = 0; run < runs.size(); ++run) EXPECT_EQ(runs[run].get(), 100 + run);
}

TEST_F(BuilderTest, ARunLeavesTheCacheWithinItsLimit) {
  Builder({.cache = cache(), .cache_limit = 0})
      .build(toolchain_, std::vector{kernel("")}, Batching::together);
  EXPECT_THAT(cached_files(), testing::IsEmpty());
}

TEST_F(BuilderTest, ABatchNeitherHidesNorSpreadsAnError) {
  const auto built =
      build({kernel("*out = helper();", "int helper() { return 7; }"), kernel("*out = helper();"),
             kernel("{ *out = 1;"), kernel("int helper(); *out = helper();"), kernel("*out = 5;")});
  EXPECT_EQ(call(built[0]), 7);
  EXPECT_EQ(built[1].failure, Kind::compile_error);
  EXPECT_THAT(built[1].output, testing::HasSubstr(built[1].symbol + ":5:"));
  EXPECT_EQ(built[2].failure, Kind::compile_error);
  EXPECT_EQ(built[3].failure, Kind::link_error);
  EXPECT_EQ(call(built[4]), 5);
}

TEST(KernelCache, EvictsTheOldestUnlessAnotherRunIsUsingIt) {
  const TemporaryFolder cache;
  const fs::path libraries = cache.path() / "kernels/libraries";
  std::optional<CacheLease> other(std::in_place, cache.path(), mebibyte);
  for (const char* name : {"old", "new"}) write_file(libraries / name, std::string(mebibyte, 'x'));
  fs::last_write_time(libraries / "old", fs::last_write_time(libraries / "old") - std::chrono::hours(1));
  static_cast<void>(CacheLease(cache.path(), 0));
  EXPECT_TRUE(fs::exists(libraries / "old"));
  other.reset();
  static_cast<void>(CacheLease(cache.path(), 3 * mebibyte / 2));
  EXPECT_FALSE(fs::exists(libraries / "old"));
  EXPECT_TRUE(fs::exists(libraries / "new"));
}

TEST(Depends, ReadsEscapedNames) {
  EXPECT_THAT(parse_depends("out: a.h \\\n /with\\ space/b$$.h\n"),
              testing::ElementsAre("a.h", "/with space/b$.h"));
}

}  // namespace
}  // namespace assay
