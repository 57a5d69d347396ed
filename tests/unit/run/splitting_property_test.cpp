#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "harness/cluster/dispatcher.hpp"
#include "runner/commands/selection.hpp"

namespace assay {
namespace {

int number_in(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

TEST(Shards, HoldEachTestOnceKeepCasesWholeAndAreEven) {
  EXPECT_TRUE(rc::check([] {
    std::vector<std::string> cases;
    const int most_dtypes = number_in(1, 5);
    for (int name = number_in(0, 40); name > 0; --name)
      cases.insert(cases.end(), number_in(1, most_dtypes), std::to_string(name));
    const int count = number_in(1, 9);
    std::vector<int> holders(cases.size());
    std::vector<int> sizes;
    for (int index = 1; index <= count; ++index) {
      const std::vector<bool> ours = Shard::parse(fmt::format("{}/{}", index, count)).members(cases);
      sizes.push_back(static_cast<int>(std::count(ours.begin(), ours.end(), true)));
      for (size_t at = 0; at < cases.size(); ++at) {
        holders[at] += ours[at] ? 1 : 0;
        if (at > 0 && cases[at] == cases[at - 1]) RC_ASSERT(ours[at] == ours[at - 1]);
      }
    }
    RC_ASSERT(holders == std::vector(cases.size(), 1));
    RC_ASSERT(std::ranges::max(sizes) - std::ranges::min(sizes) <= most_dtypes);
  }));
}

TEST(Tasks, AreNeverEmptyAndLeaveNoThreadWithoutOne) {
  EXPECT_TRUE(rc::check([] {
    std::vector<double> costs(number_in(1, 400));
    for (double& cost : costs) cost = number_in(1, 10);
    const size_t threads = number_in(1, 12);
    const std::vector<size_t> ends = cut_tasks(costs, threads);
    RC_ASSERT(ends.back() == costs.size());
    RC_ASSERT(ends.size() == costs.size() || ends.size() % threads == 0);
    const double share = std::reduce(costs.begin(), costs.end()) / static_cast<double>(ends.size());
    size_t start = 0;
    for (const size_t end : ends) {
      RC_ASSERT(end > start);
      const auto task = std::span(costs).subspan(start, end - start);
      RC_ASSERT(std::reduce(task.begin(), task.end()) <= share + 20);
      start = end;
    }
  }));
}

TEST(TestNames, AreReadBackAndADamagedListIsOnlyEverAnError) {
  EXPECT_TRUE(rc::check([] {
    TestNames names;
    std::string text;
    for (int count = number_in(1, 5); count > 0; --count) {
      const std::string name = *rc::gen::container<std::string>(rc::gen::inRange<char>(1, 127));
      names.emplace(name, "int8");
      text += to_text({{"case", name}, {"dtype", "int8"}, {"line", count}}) + "\r\n";
    }
    RC_ASSERT(parse_test_names(text, "list") == names);
    text.replace(number_in(0, static_cast<int>(text.size())), number_in(0, 9),
                 *rc::gen::arbitrary<std::string>());
    try {
      parse_test_names(text, "list");
    } catch (const Error& error) {
      RC_ASSERT(std::string(error.what()).starts_with("list:"));
    }
  }));
}

}  // namespace
}  // namespace assay
