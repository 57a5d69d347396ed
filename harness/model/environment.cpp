#include "harness/model/environment.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <unistd.h>
#include <utility>

#include "harness/base/text.hpp"

namespace assay {
namespace {

constexpr const char* of_libraries =
    R"((?:TORCH|TORCHINDUCTOR|TORCHDYNAMO|PYTORCH|INDUCTOR|AOT|AOTI|AOTINDUCTOR|ATEN|TRITON|CUTLASS|CUBLAS|CUDNN|)"
    R"(ONEDNN|DNNL|MKL|MKLDNN|OPENBLAS|OMP|GOMP|KMP|SYMPY)_\w+|[A-Z]+SAN_OPTIONS|ENABLE_\w*(?:TMA|TEMPLATE)\w*|)"
    R"(TENSORIFY_PYTHON_SCALARS|CUDA_LAUNCH_BLOCKING|NVIDIA_TF32_OVERRIDE|ASSAY_RESIDENT)";
constexpr const char* of_this_machine = R"(\w+_(?:PATH|DIR|HOME|ROOT|PREFIX|FILE|AFFINITY|PLACES))";
constexpr const char* choosers = "CXX|ASSAY_(?:TORCH|PYTHON|TOOLCHAINS)";
constexpr const char* other_places =
    "CC|CUDACXX|CUDA_HOME|CPATH|(?:CPLUS_INCLUDE|LIBRARY|LD_LIBRARY)_PATH|PYTHONPATH|"
    "ASSAY_(?:HOME|HOST|INSTALLER|MEMORY_LIMIT)";
// Secrets, servers, and the labels that container images set.
constexpr const char* left_out =
    R"(\w*(?:TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH|COOKIE|API_?KEY|ACCESS_?KEY|REDIS)\w*|PYTORCH_BUILD_\w+|)"
    R"(\w+_(?:KEY|PASS|PWD|URL|URI|VERSION))";

}  // namespace

Environment Environment::from(const char* const* entries) {
  static const RE2 library(of_libraries), local(of_this_machine), secret(fmt::format("(?i){}", left_out));
  static const RE2 place(fmt::format("{}|{}", choosers, other_places));
  static const RE2 url_with_login(R"(://[^/\s]*@)", RE2::Latin1);
  Environment environment;
  for (; *entries != nullptr; ++entries) {
    const std::string entry = *entries;
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) continue;
    const std::string name = entry.substr(0, equals), value = entry.substr(equals + 1);
    if (RE2::FullMatch(name, secret) || RE2::PartialMatch(value, url_with_login)) continue;
    if (RE2::FullMatch(name, library)) {
      (RE2::FullMatch(name, local) ? environment.places : environment.settings)[name] = value;
    } else if (RE2::FullMatch(name, place)) {
      environment.places[name] = value;
    }
  }
  return environment;
}

std::vector<std::string> without_secrets(std::vector<std::string> words) {
  // Only at the end of a name, since `--tokenizer` and `--max-tokens` are no secrets.
  const std::string name =
      R"((?i:[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|auth|cookie|[_-]key|apikey)))";
  static const RE2 option("-" + name, RE2::Latin1);
  // Inside a word, which may be a whole script for a shell.
  static const RE2 with_value(R"(((?:^|\s)(?:)" + name + "=|-" + name + R"(\s+))(?:"[^"]*"|'[^']*'|\S+))",
                              RE2::Latin1);
  static const RE2 login(R"(://[^/\s]*@)", RE2::Latin1);
  bool is_value = false;
  for (std::string& word : words) {
    const bool is_hidden = std::exchange(is_value, RE2::FullMatch(word, option)) && !word.starts_with("--");
    if (is_hidden) word = "HIDDEN";
    RE2::GlobalReplace(&word, with_value, R"(\1HIDDEN)");
    RE2::GlobalReplace(&word, login, "://HIDDEN@");
  }
  return words;
}

Environment Environment::current() { return from(environ); }

std::string Environment::setting_names() {
  return fmt::format("(?!(?:{}|{})$)(?:{})", of_this_machine, left_out, of_libraries);
}

VariableValues Environment::all() const {
  VariableValues variables = settings;
  variables.insert(places.begin(), places.end());
  return variables;
}

std::string Environment::assignments() const {
  static const RE2 chooser(choosers);
  std::string text;
  for (const auto& [name, value] : all()) {
    if (settings.contains(name) || RE2::FullMatch(name, chooser))
      text += fmt::format("{}={} ", name, shell_quote(value));
  }
  return text;
}

}  // namespace assay
