#include "harness/execute/plan.hpp"

#include <gmock/gmock.h>

#include "harness/store/output.hpp"

namespace assay {
namespace {

using testing::ElementsAre;

std::vector<size_t> round_sizes(size_t count, size_t per_file, int jobs, bool batched = true) {
  std::vector<Test> tests(count);
  std::vector<Attempt> attempts;
  for (size_t at = 0; at < count; ++at) {
    tests[at].file = std::to_string(at / per_file);
    attempts.push_back({&tests[at]});
  }
  std::vector<size_t> sizes;
  for (const Batch& batch : deal_batches(attempts, jobs, batched)) sizes.push_back(batch.attempts.size());
  return sizes;
}

TEST(Rounds, AreEvenOverTheJobs) {
  EXPECT_THAT(round_sizes(48, 48, 2), ElementsAre(24, 24));
  EXPECT_THAT(round_sizes(140, 30, 2), ElementsAre(35, 35, 35, 35));
  EXPECT_THAT(round_sizes(1, 1, 8), ElementsAre(1));
}

TEST(Rounds, HoldFewFiles) { EXPECT_THAT(round_sizes(25, 1, 1), ElementsAre(10, 10, 5)); }

TEST(Rounds, HoldOneTestWithoutBatching) { EXPECT_THAT(round_sizes(3, 3, 1, false), ElementsAre(1, 1, 1)); }

TEST(Output, GivesEveryNameAFileOfItsOwn) {
  EXPECT_EQ(file_name_for("max_pool2d"), "max_pool2d");
  const std::string lengthy(300, 'x');
  std::set<std::string> files;
  for (const std::string& name :
       std::vector<std::string>{"a/b", "a b", "a_b", "..", "", "\xff", lengthy, lengthy + "y"}) {
    EXPECT_THAT(file_name_for(name), testing::MatchesRegex("[A-Za-z_~][A-Za-z0-9_.~-]{0,120}"));
    EXPECT_TRUE(files.insert(file_name_for(name)).second);
  }
}

}  // namespace
}  // namespace assay
