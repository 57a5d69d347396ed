#include "reports/attachments.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

namespace assay {
namespace {

using testing::HasSubstr;

class TestFiles : public testing::Test {
 protected:
  Attachment read(const std::string& folder, const std::string& name) {
    return AttachmentReader().attachments(run_, {.folder = folder, .code = {name}}).at(0);
  }

  Attachment diff(const std::string& before, const std::string& after) {
    write_file(run_.folder / "old/graph0.py", before);
    return AttachmentReader().diff(run_, {.folder = "old", .code = {"graph0.py"}},
                                   {{Attachment::Role::code, "graph0.py", after}});
  }

  TemporaryFolder scratch_;
  StoredRun run_{.folder = scratch_.path() / "run"};
};

TEST_F(TestFiles, NothingOutsideTheRunIsRead) {
  const fs::path outside = scratch_.path() / "run-2";
  write_file(outside / "graph0.py", "private");
  make_folder(run_.folder / "t");
  fs::create_symlink(outside / "graph0.py", run_.folder / "t/link.py");
  for (const Attachment& attachment :
       {read("../run-2", "graph0.py"), read(outside, "graph0.py"), read("t", "link.py"),
        read("t", "../../run-2/graph0.py"), read("t", outside / "graph0.py")}) {
    EXPECT_EQ(attachment.text, "");
    EXPECT_THAT(attachment.problem, HasSubstr("outside the run's folder"));
  }
}

TEST_F(TestFiles, WhatCannotBeShownSaysWhy) {
  write_file(run_.folder / "t/large.py", "");
  fs::resize_file(run_.folder / "t/large.py", 5 * mebibyte);
  ASSERT_EQ(::mkfifo((run_.folder / "t/pipe.py").c_str(), 0600), 0);
  EXPECT_THAT(read("t", "large.py").problem, HasSubstr("larger than 4 MiB"));
  EXPECT_THAT(read("t", "pipe.py").problem, HasSubstr("not a regular file"));
  EXPECT_THAT(read("t", "gone.py").problem, HasSubstr("deleted"));
}

TEST_F(TestFiles, AToolchainGetsItsOwnLog) {
  write_file(run_.folder / "t/log-gcc.txt", "of gcc");
  write_file(run_.folder / "t/log-clang.txt", "of clang");
  const auto attachments =
      AttachmentReader().attachments(run_, {.configuration = {.toolchain = "clang"}, .folder = "t"});
  ASSERT_EQ(attachments.size(), 1);
  EXPECT_EQ(attachments[0].text, "of clang");
}

TEST_F(TestFiles, ADiffShowsCodeAndNotTemporaryNames) {
  EXPECT_THAT(diff("a\nb\n", "a\nc\n").text, HasSubstr("-b\n+c\n"));
  EXPECT_EQ(
      diff("# AOT ID: ['0']\n#include \"/tmp/a/x.h\"\n", "# AOT ID: ['7']\n#include \"/tmp/b/y.h\"\n").text,
      "");
}

TEST_F(TestFiles, DeletedCodeIsNotTakenForAChange) {
  const Attachment attachment = AttachmentReader().diff(run_, {.folder = "old", .code = {"graph0.py"}},
                                                        {{.name = "graph0.py", .text = "a"}});
  EXPECT_EQ(attachment.text, "");
  EXPECT_THAT(attachment.problem, HasSubstr("the baseline's graph0.py was deleted"));
}

}  // namespace
}  // namespace assay
