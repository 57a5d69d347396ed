#include "harness/base/files.hpp"

#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "harness/base/file_stamps.hpp"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, ReplacingKeepsTheModeAndTheLink) {
  const TemporaryFolder folder;
  write_file(folder.path() / "real", "old");
  fs::permissions(folder.path() / "real", fs::perms::owner_all);
  fs::create_symlink("real", folder.path() / "link");
  replace_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "real"), "new");
  EXPECT_EQ(fs::status(folder.path() / "real").permissions(), fs::perms::owner_all);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(Files, ErrorsNameTheCause) {
  EXPECT_THAT([] { read_file("/dev/zero", mebibyte); }, ThrowsMessage<Error>(HasSubstr("limit of 1 MiB")));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, ThrowsMessage<Error>(HasSubstr("No space")));
}

TEST(Files, ALockHasOneHolder) {
  const TemporaryFolder folder;
  Descriptor first = lock_file(folder.path() / "lock", false);
  EXPECT_TRUE(first);
  EXPECT_FALSE(lock_file(folder.path() / "lock", false));
  first.close();
  EXPECT_TRUE(lock_file(folder.path() / "lock", false));
}

TEST(Files, AStampSeesAReplacementOfTheSameSizeAndDate) {
  const TemporaryFolder folder;
  const std::vector<std::string> files{folder.path() / "file"};
  write_file(files[0], "old");
  const auto date = fs::last_write_time(files[0]);
  const std::string before = stamp_of(files);
  EXPECT_EQ(stamp_of(files), before);
  replace_file(files[0], "new");
  fs::last_write_time(files[0], date);
  EXPECT_NE(stamp_of(files), before);
}

}  // namespace
}  // namespace assay
