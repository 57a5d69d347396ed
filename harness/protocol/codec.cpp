#include "harness/protocol/codec.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace assay {

Json object_of(std::string_view names, std::initializer_list<Json> values) {
  Json object = Json::object();
  const Json* value = values.begin();
  for (const std::string& name : split(names, ',')) object[name] = *value++;
  return object;
}

std::vector<const Json*> values_in(const Json& body, std::string_view type, std::string_view names) {
  std::vector<const Json*> values;
  for (const std::string& name : split(names, ',')) {
    if (!body.contains(name)) refuse_message(type, fmt::format("it lacks the field {}", name));
    values.push_back(&body[name]);
  }
  if (!body.is_object() || body.size() != values.size())
    refuse_message(type, fmt::format("it has more than the fields {}", names));
  return values;
}

void refuse_message(std::string_view type, std::string_view why) {
  throw Error(fmt::format("Python sent a message {} that assay cannot read: {}", type, why),
              "The command and its Python package are of two versions of assay. Install it again.");
}

}  // namespace assay
