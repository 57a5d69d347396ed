#include "harness/base/process.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::HasSubstr;

Completed run_script(const std::string& script, double limit = 60) {
  return run_program({{"sh", "-c", script}}, Duration(limit));
}

TEST(Process, PassesWordsAsTheyAre) {
  EXPECT_EQ(run_program({{"echo", "$HOME; 'a'"}}, Duration(60)).output, "$HOME; 'a'\n");
}

TEST(Process, SaysHowItEnded) {
  EXPECT_EQ(describe_status(run_script("exit 3").status), "exited with status 3");
  EXPECT_THAT(describe_status(run_script("kill -SEGV $$").status), HasSubstr("SIGSEGV"));
  EXPECT_TRUE(run_script("sleep 600", 0.05).timed_out);
}

TEST(Process, DoesNotWaitForWhatItLeftRunning) { EXPECT_TRUE(run_script("sleep 600 &").succeeded()); }

TEST(Process, KeepsBothEndsOfAFlood) {
  const std::string output = run_script("echo first; seq 1000000; echo last").output;
  EXPECT_LT(output.size(), 3 * Capture::usual_size);
  EXPECT_TRUE(output.starts_with("first\n") && output.ends_with("last\n"));
  EXPECT_THAT(output, HasSubstr("bytes left out"));
}

}  // namespace
}  // namespace assay
