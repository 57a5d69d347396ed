#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <variant>

#include "harness/base/error.hpp"
#include "harness/base/named_enum.hpp"
#include "harness/model/result_json.hpp"

/// In a struct: its name and its fields, as they are called in JSON and in Python.
#define ASSAY_MESSAGE(Name, ...)                                \
  static constexpr std::string_view message_name = #Name;       \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }

// Turns messages into JSON and back. A field that is missing, unknown or of the wrong type is an Error.
namespace assay {

template <typename Value>
concept Message = requires { Value::field_names; };

/// The reply to a request that has nothing to say.
using Done = std::nullptr_t;

template <typename Value>
inline constexpr std::string_view type_name = Value::message_name;
template <>
inline constexpr std::string_view type_name<Finding> = "Finding";
template <>
inline constexpr std::string_view type_name<Unchecked> = "Unchecked";

/// The object that pairs these values with the names in a list such as "key, source".
Json object_of(std::string_view names, std::initializer_list<Json> values);

/// The values of those names, in their order. Throws an Error unless `body` has just these.
std::vector<const Json*> values_in(const Json& body, std::string_view type, std::string_view names);

[[noreturn]] void refuse_message(std::string_view type, std::string_view why);

template <typename Value>
Json encode_value(const Value& value) {
  return Json(value);
}

template <typename Value>
Json encode_value(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
void decode_value(const Json& json, Value& value) {
  value = json.get<Value>();
}

template <typename Value>
void decode_value(const Json& json, std::optional<Value>& value) {
  if (!json.is_null()) value = json.get<Value>();
}

template <Message Value>
void to_json(Json& json, const Value& message) {
  json =
      std::apply([](const auto&... field) { return object_of(Value::field_names, {encode_value(field)...}); },
                 message.fields());
}

template <Message Value>
void from_json(const Json& json, Value& message) {
  const std::vector<const Json*> values = values_in(json, Value::message_name, Value::field_names);
  std::apply([at = values.begin()](auto&... field) mutable { (decode_value(**at++, field), ...); },
             message.fields());
}

/// `type` names the message in an Error.
template <typename Value>
Value decode_as(const Json& json, std::string_view type) {
  try {
    Value value{};
    decode_value(json, value);
    return value;
  } catch (const Json::exception& error) {
    refuse_message(type, error.what());
  }
}

/// {"type": NAME, "body": {...}}
template <typename Value>
Json envelope_of(const Value& message) {
  return {{"type", type_name<Value>}, {"body", message}};
}

/// The one of a variant's messages that an envelope holds.
template <typename Variant, size_t Index = 0>
Variant open_envelope(const Json& envelope) {
  const auto& type = envelope.at("type").get_ref<const std::string&>();
  if constexpr (Index == std::variant_size_v<Variant>) {
    refuse_message(type, "there is no such message");
  } else {
    using Value = std::variant_alternative_t<Index, Variant>;
    if (type != type_name<Value>) return open_envelope<Variant, Index + 1>(envelope);
    return decode_as<Value>(envelope.at("body"), type);
  }
}

/// For `std::visit`: a function for each message.
template <typename... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <typename... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

}  // namespace assay
