#include "harness/base/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "harness/base/process.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

void put(std::string_view text, std::FILE* stream) {
  // Keeps the two streams in order where they go to one log.
  if (stream != stdout) std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stream);
}

}  // namespace

bool is_terminal(std::FILE* stream) {
  return ::isatty(::fileno(stream)) != 0 && environment_value("TERM") != "dumb";
}

int terminal_width() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void print(std::string_view text, Style style, std::FILE* stream) {
  constexpr std::array codes{"0", "1", "2", "1;31", "32", "33", "36"};
  if (style == Style::plain || !environment_value("NO_COLOR").empty() || !is_terminal(stream)) {
    put(printable(text), stream);
  } else {
    put(fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(style)), printable(text)), stream);
  }
}

void print_line(std::string_view text, Style style, std::FILE* stream) {
  print(text, style, stream);
  put("\n", stream);
}

void print_warning(std::string_view text) {
  print("assay: warning: ", Style::yellow, stderr);
  print_line(text, Style::plain, stderr);
}

void print_error(std::string_view cause, std::string_view hint) {
  print("assay: error: ", Style::red, stderr);
  print_line(cause, Style::plain, stderr);
  if (!hint.empty()) print_line(indent(hint, "  "), Style::plain, stderr);
}

void redraw_line(std::string_view text) {
  put(fmt::format("\r{}\x1b[K", printable(text)), stdout);
  std::fflush(stdout);
}

std::string indent(std::string_view text, std::string_view margin) {
  std::string indented;
  for (const auto line : split_lines(text)) {
    indented += fmt::format("{}{}{}", indented.empty() ? "" : "\n", margin, line);
  }
  return indented;
}

}  // namespace assay
