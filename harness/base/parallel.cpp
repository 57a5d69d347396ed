#include "harness/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace assay {

void for_each_number(size_t count, int jobs, const std::function<void(size_t)>& action) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t number = next++; number < count; number = next++) action(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (size_t job = 1; job < std::min<size_t>(jobs, count); ++job)
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& helper : helpers) helper.get();
}

}  // namespace assay
