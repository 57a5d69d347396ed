#include "runner/cli/defaults.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace assay {
namespace {

template <typename... Texts>
std::string pick(Texts... texts) {
  return *rc::gen::element<std::string>(texts...);
}

TEST(Defaults, HowAFileIsSavedChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    const auto words = *rc::gen::container<std::vector<std::string>>(
        rc::gen::container<std::string>(rc::gen::inRange('(', '~')));
    const int jobs = *rc::gen::arbitrary<int>();
    const std::string end = pick("\n", "\r\n", " # why\n\n");
    std::string text = pick("", "\xEF\xBB\xBF") + pick("cache-dir", "Cache_Dir", "--cache-dir") + " = [";
    for (const std::string& word : words) text += "'" + word + "'," + pick("", " ", "\n");
    text += "]" + end + pick("jobs", "\tJOBS") + pick("=", "\t= ") + std::to_string(jobs) + pick("", "\n");

    const auto settings = Defaults::parse(text, "assay.toml").settings;
    RC_ASSERT(settings.size() == 2U);
    RC_ASSERT(settings[0].key == "cache-dir" && settings[0].values == words);
    RC_ASSERT(settings[1].key == "jobs" && settings[1].values.at(0) == std::to_string(jobs));
  }));
}

TEST(Defaults, ADamagedFileIsReadOrRefusedWithItsLine) {
  EXPECT_TRUE(rc::check([] {
    std::string text = "paths = [\"a\", 'b']\ntimeout = 1.5\nno-cache = true\n";
    for (int turn = 0; turn < 3; ++turn)
      text[*rc::gen::inRange<size_t>(0, text.size())] = *rc::gen::arbitrary<char>();
    try {
      RC_ASSERT(Defaults::parse(text, "assay.toml").settings.size() <= 4U);
    } catch (const Error& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("assay.toml:"));
    }
  }));
}

TEST(Defaults, TwoSpellingsOfOneKeyAreRefused) {
  EXPECT_THAT([] { Defaults::parse("no_cache = true\nno-cache = false\n", "assay.toml"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no-cache is set twice")));
}

}  // namespace
}  // namespace assay
