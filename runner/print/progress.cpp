#include "runner/print/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/base/text.hpp"

namespace assay {

void Progress::on_status(const std::string& text) {
  erase_bar();
  print_line("assay: " + text, Style::dim, stderr);
}

void Progress::on_start(const RunInfo& info) {
  planned_ = info.planned;
  start_ = Clock::now();
  std::vector<std::string> names;
  names.reserve(info.toolchains.size());
  for (const auto& toolchain : info.toolchains) names.push_back(toolchain.name);
  const bool one_isa =
      std::ranges::all_of(info.toolchains, [&](const auto& each) { return each.isa == info.isa; });
  print_line(fmt::format("{} on PyTorch {} with {}{}", count_of(planned_, "test"), info.torch,
                         fmt::join(names, ", "), info.isa.empty() || !one_isa ? "" : " (" + info.isa + ")"),
             Style::bold);
  std::fflush(stdout);
  on_progress(0);
}

void Progress::on_resume(std::span<const Result> kept) {
  finished_ = kept.size();
  unexpected_ = std::ranges::count(kept, false, &Result::expected);
  if (!kept.empty()) on_status("keeping " + count_of(kept.size(), "result"));
  on_progress(0);
}

void Progress::on_progress(double done) {
  if (!live_) return;
  std::string text = fmt::format(" {}/{}", finished_, planned_);
  if (unexpected_ > 0) text += fmt::format(", {} unexpected", unexpected_);
  const double elapsed = Duration(Clock::now() - start_).count();
  if (done > 0) text += fmt::format(", about {} left", format_duration(elapsed * (1 - done) / done));
  const int width = std::clamp(terminal_width() - static_cast<int>(text.size()) - 3, 0, 30);
  const int filled = std::clamp(static_cast<int>(done * width), 0, width);
  const std::string line =
      fmt::format("[{}{}]{}", std::string(filled, '#'), std::string(width - filled, '.'), text);
  redraw_line(line.substr(0, terminal_width() - 1));
}

void Progress::on_result(const Result& result) {
  ++finished_;
  unexpected_ += result.expected ? 0 : 1;
  if (live_ && result.expected) return;
  erase_bar();
  if (!live_) print(fmt::format("[{:>{}}/{}] ", finished_, std::to_string(planned_).size(), planned_));
  print(fmt::format("{:<5}", name_of(result.verdict)), result.expected ? Style::plain : Style::red);
  const std::string why =
      result.failures.empty() ? std::string(first_line(result.skip_reason)) : join_kinds(result.failures);
  print_line(fmt::format(" {}{}{}", title_of(result), why.empty() ? "" : ": ", why));
  std::fflush(stdout);
}

void Progress::erase_bar() const {
  if (live_) redraw_line("");
}

std::string format_duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace assay
