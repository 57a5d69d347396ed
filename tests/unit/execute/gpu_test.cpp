#include "harness/execute/gpu.hpp"

#include <gmock/gmock.h>

#include "harness/execute/persistent_executor.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

GpuDescription description(const std::string& architecture, bool rocm = false) {
  return {.name = "A GPU",
          .architecture = architecture,
          .free_memory = 5000 * mebibyte,
          .runtime = rocm ? "ROCm 7.1" : "CUDA 13.0",
          .rocm = rocm,
          .triton = "3.6.0+git1234",
          .folder = "/site-packages/triton"};
}

TEST(Gpu, NamesItsToolchainByTritonAndArchitecture) {
  const Toolchain triton = read_gpu("cuda", description("sm90")).triton;
  EXPECT_EQ(triton.name, "triton-3.6-sm90");
  EXPECT_EQ(triton.family, "triton");
  EXPECT_EQ(triton.version, "3.6");
  EXPECT_THAT(triton.platforms, ElementsAre("linux"));
  EXPECT_THAT(read_gpu("cuda", description("gfx942", true)).triton.platforms, ElementsAre("linux", "rocm"));
}

TEST(Gpu, IsMissingIfPyTorchSaysSo) {
  const GpuDescription missing{"PyTorch was built without SYCL", "Install another."};
  EXPECT_THAT([&] { read_gpu("xpu", missing); },
              ThrowsMessage<MissingDevice>(HasSubstr("--device xpu needs a GPU, but PyTorch was built")));
}

TEST(Gpu, HasNoMoreJobsThanItsMemoryHoldsUnlessTold) {
  const Gpu gpu = read_gpu("cuda", description("sm90"));
  Plan plan{.device = "cuda", .jobs = 64};
  aim_at(gpu, {}, true, plan);
  EXPECT_EQ(plan.jobs, 64);
  aim_at(gpu, {}, false, plan);
  EXPECT_THAT(plan.jobs, testing::AnyOf(1, 2));
}

TEST(Gpu, TakesNoToolchainButItsOwn) {
  const Gpu gpu = read_gpu("cuda", description("sm90"));
  Plan plan{.device = "cuda"};
  aim_at(gpu, std::vector<std::string>{"all", "Triton", "triton-3.6-sm90"}, true, plan);
  EXPECT_EQ(plan.toolchains.size(), 1);
  EXPECT_THAT([&] { aim_at(gpu, std::vector<std::string>{"clang"}, true, plan); },
              ThrowsMessage<Error>(HasSubstr("is triton-3.6-sm90, not 'clang'")));
}

TEST(PersistentExecutor, BeginsWithTheTestsThatExpectAnError) {
  const assay::Test plain;
  const assay::Test raising{.raises = true};
  const std::vector<Batch> batches = deal_singly({{&plain}, {&raising}});
  ASSERT_EQ(batches.size(), 2);
  EXPECT_EQ(batches[0].attempts.at(0).test, &raising);
}

}  // namespace
}  // namespace assay
