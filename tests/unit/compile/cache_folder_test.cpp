#include "harness/compile/cache_folder.hpp"

#include <gmock/gmock.h>

#include <map>

#include "harness/base/error.hpp"
#include "harness/base/hash.hpp"
#include "harness/compile/kernel_cache.hpp"

namespace assay {
namespace {

std::map<std::string, std::string> files_under(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry);
  }
  return files;
}

TEST(CacheFolder, LeavesTheUsersFilesAloneAndEvictsAllOfItsOwn) {
  const TemporaryFolder named;
  const std::string key = hash_of({"a name like ours"});
  const auto plant = [&](const std::string& name) {
    for (const char* folder : {"headers", "drivers", "probes", "inductor", "listings", "assay-scratch",
                               "kernels/keys", "kernels/libraries"})
      write_file(named.path() / folder / name, "mine");
  };
  plant(key);
  plant(key + ".so");
  write_file(named.path() / "lease.lock", "mine");
  const fs::path cache = claim_cache_in(named.path());
  plant("added later/file.h");
  fs::create_directory_symlink(named.path() / "headers", cache / "link");
  write_file(cache / "lease.lock", "");
  const auto before = files_under(named.path());
  EXPECT_EQ(before.size(), 3 * 8 + 3);

  for (const char* file : {"headers/a/prefix.h", "kernels/keys/a", "a new subfolder/a"})
    write_file(cache / file, "ours");
  static_cast<void>(CacheLease(claim_cache_in(named.path()), 0));
  EXPECT_EQ(files_under(named.path()), before);
  EXPECT_EQ(claim_cache_in(cache), cache);
}

TEST(CacheFolder, RefusesAFolderOfTheUsersInItsPlace) {
  const TemporaryFolder named;
  write_file(named.path() / "assay-cache/headers/mine.h", "mine");
  const auto before = files_under(named.path());
  EXPECT_THROW(claim_cache_in(named.path()), Error);
  EXPECT_EQ(files_under(named.path()), before);
}

TEST(CacheFolder, TakesOverWhatTheFirstReleaseWrote) {
  const TemporaryFolder named;
  const std::string key = hash_of({"kernel"});
  write_file(named.path() / "built.so", "code");
  KernelCache(named.path() / "kernels").store(named.path() / "built.so", {&key, 1});
  for (const char* file : {"lock", "prefix.h"}) write_file(named.path() / "headers" / key / file, "");
  write_file(named.path() / "lease.lock", "");
  const fs::path cache = claim_cache_in(named.path());
  EXPECT_TRUE(KernelCache(cache / "kernels").find(key));
  EXPECT_TRUE(fs::exists(cache / "headers" / key / "prefix.h"));
  EXPECT_THAT(files_under(named.path() / "kernels"), testing::IsEmpty());
}

}  // namespace
}  // namespace assay
