#include "harness/base/machine.hpp"

#include <gtest/gtest.h>

#include "harness/base/files.hpp"

namespace assay {
namespace {

class MachineTest : public testing::Test {
 protected:
  MachineTest() { write_file(root_.path() / "proc/meminfo", "MemAvailable:    1024 kB\n"); }

  void join(std::string_view cgroups) const { write_file(root_.path() / "proc/self/cgroup", cgroups); }
  void set(const fs::path& file, const std::string& value) const {
    write_file(root_.path() / "sys/fs/cgroup" / file, value + "\n");
  }
  size_t memory() const { return usable_memory(root_.path()); }
  int cores() const { return usable_cores(root_.path()); }

 private:
  TemporaryFolder root_;
};

TEST_F(MachineTest, AJobsLimitInVersion1HoldsForItsSteps) {
  join("5:cpuset:/other\n4:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7/step_0\n0::/\n");
  set("memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712");
  set("memory/slurm/job_8/memory.limit_in_bytes", "1");
  set("cpu/slurm/job_7/step_0/cpu.cfs_quota_us", "-1");
  set("cpu/slurm/job_7/step_0/cpu.cfs_period_us", "100000");
  EXPECT_EQ(memory(), mebibyte);
  set("memory/slurm/job_7/memory.limit_in_bytes", "4096");
  set("cpu/slurm/job_7/cpu.cfs_quota_us", "50000");
  set("cpu/slurm/job_7/cpu.cfs_period_us", "100000");
  EXPECT_EQ(memory(), 4096);
  EXPECT_EQ(cores(), 1);
}

TEST_F(MachineTest, AContainerSeesOnlyItsBranch) {
  join("4:memory:/docker/abc/job\n");
  set("memory/memory.limit_in_bytes", "8192");
  EXPECT_EQ(memory(), 8192);
  set("memory/job/memory.limit_in_bytes", "4096");
  EXPECT_EQ(memory(), 4096);
}

TEST_F(MachineTest, LimitsNestInVersion2) {
  join("0::/a/b\n");
  set("a/b/memory.max", "max");
  set("a/memory.max", "4096");
  set("a/cpu.max", "100000 100000");
  EXPECT_EQ(memory(), 4096);
  EXPECT_EQ(cores(), 1);
}

}  // namespace
}  // namespace assay
