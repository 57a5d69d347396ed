#include "harness/model/environment.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace assay {
namespace {

Environment environment_of(std::vector<const char*> entries) {
  entries.push_back(nullptr);
  return Environment::from(entries.data());
}

TEST(Environment, ACommandLineLosesItsSecretsAndNothingElse) {
  using Line = std::vector<std::string>;
  EXPECT_EQ(without_secrets(
                {"env", "HF_TOKEN=a", "python", "--token", "b", "--wandb.API_KEY=c", "https://me:d@host/x"}),
            (Line{"env", "HF_TOKEN=HIDDEN", "python", "--token", "HIDDEN", "--wandb.API_KEY=HIDDEN",
                  "https://HIDDEN@host/x"}));
  EXPECT_EQ(without_secrets({"-c", "DB_PASSWORD='a b' train --api-key c --lr 3"}),
            (Line{"-c", "DB_PASSWORD=HIDDEN train --api-key HIDDEN --lr 3"}));
  const Line plain{"--tokenizer", "gpt2", "--max-tokens=5", "--use-auth", "--author", "me", "token", "x"};
  EXPECT_EQ(without_secrets(plain), plain);
}

TEST(Environment, TellsSettingsFromPlacesAndQuotesThem) {
  const Environment environment = environment_of(
      {"TORCH_LOGS=+inductor, a=b", "ATEN_CPU_CAPABILITY=avx2", "CXX=/my tools/g++", "TORCH_HOME=/data",
       "LD_LIBRARY_PATH=/lib", "EDITOR=vi", "TORCH_NO_VALUE", "TORCH_A;B=1"});
  EXPECT_EQ(environment.settings,
            (VariableValues{{"ATEN_CPU_CAPABILITY", "avx2"}, {"TORCH_LOGS", "+inductor, a=b"}}));
  EXPECT_EQ(environment.places,
            (VariableValues{{"CXX", "/my tools/g++"}, {"LD_LIBRARY_PATH", "/lib"}, {"TORCH_HOME", "/data"}}));
  EXPECT_EQ(environment.assignments(),
            "ATEN_CPU_CAPABILITY=avx2 CXX='/my tools/g++' TORCH_LOGS='+inductor, a=b' ");
}

TEST(Environment, LeavesOutSecrets) {
  EXPECT_EQ(environment_of({"HF_TOKEN=a", "AWS_SECRET_ACCESS_KEY=a", "TORCH_HUB_TOKEN=a", "PYTORCH_api_key=a",
                            "TRITON_DB_PASSWORD=a", "TORCHINDUCTOR_REDIS_URL=a",
                            "TORCH_MIRROR=https://me:a@mirror/"})
                .all(),
            VariableValues());
}

}  // namespace
}  // namespace assay
