#include "harness/model/proof.hpp"

#include <fmt/format.h>

namespace assay {

const Words& spellings(Property) {
  static const Words words{"bounds", "coverage", "race", "overflow"};
  return words;
}

const Words& spellings(ProofOutcome) {
  static const Words words{"proved", "unknown", "refuted"};
  return words;
}

void to_json(Json& json, const Proof& proof) {
  json = {{"kernel", proof.kernel},
          {"property", proof.property},
          {"outcome", proof.outcome},
          {"file", proof.file},
          {"line", proof.line}};
  if (!proof.reason.empty()) json["reason"] = proof.reason;
  if (!proof.assumptions.empty()) json["assumptions"] = proof.assumptions;
  if (proof.outcome != ProofOutcome::refuted) return;
  json["sizes"] = proof.sizes;
  json["buffer"] = proof.buffer;
  json["tried"] = proof.tried;
  json["confirmed"] = proof.confirmed;
  json["confirmation"] = proof.confirmation;
}

void from_json(const Json& json, Proof& proof) {
  json.at("kernel").get_to(proof.kernel);
  json.at("property").get_to(proof.property);
  json.at("outcome").get_to(proof.outcome);
  const auto read = [&](const char* key, auto& field) {
    if (const auto found = json.find(key); found != json.end()) found->get_to(field);
  };
  read("file", proof.file);
  read("line", proof.line);
  read("reason", proof.reason);
  read("assumptions", proof.assumptions);
  read("sizes", proof.sizes);
  read("buffer", proof.buffer);
  read("tried", proof.tried);
  read("confirmed", proof.confirmed);
  read("confirmation", proof.confirmation);
}

std::string sizes_of(const Proof& proof) {
  std::string text;
  for (const auto& [symbol, size] : proof.sizes)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", symbol, size);
  return text;
}

}  // namespace assay
