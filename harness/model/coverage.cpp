#include "harness/model/coverage.hpp"

#include <fmt/format.h>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"

namespace assay {

Coverage Coverage::from_json(const Json& json, const std::string& file) {
  try {
    Coverage coverage{.torch = json.at("torch")};
    for (const auto& [group, items] : json.at("groups").get_ref<const Json::object_t&>()) {
      for (const auto& [name, item] : items.get_ref<const Json::object_t&>()) {
        coverage.groups[group][name] = {item.value("exercised_by", ""), item.value("out_of_reach", "")};
      }
    }
    return coverage;
  } catch (const Json::exception&) {
    throw Error(fmt::format("{} is not a record of coverage", file), "Run the tests again with --coverage.");
  }
}

Coverage Coverage::load(const fs::path& run) {
  const fs::path file = (fs::is_regular_file(run) ? run.parent_path() : run) / file_name;
  if (!fs::exists(file)) {
    throw Error(fmt::format("there is no {}", display_path(file)), "`assay run --coverage` writes it.");
  }
  return from_json(parse_json(without_bom(read_file(file))), display_path(file));
}

Json Coverage::to_json() const {
  Json json{{"torch", torch}, {"groups", Json::object()}};
  for (const auto& [group, items] : groups) {
    for (const auto& [name, item] : items) {
      Json& fields = json["groups"][group][name] = Json::object();
      if (!item.exercised_by.empty()) fields["exercised_by"] = item.exercised_by;
      if (!item.out_of_reach.empty()) fields["out_of_reach"] = item.out_of_reach;
    }
  }
  return json;
}

void Coverage::credit(const std::string& group, const std::string& name, const std::string& case_name) {
  const auto items = groups.find(group);
  if (items == groups.end() || !items->second.contains(name) || case_name.empty()) return;
  std::string& holder = items->second[name].exercised_by;
  if (holder.empty() || case_name < holder) holder = case_name;
}

void Coverage::merge(const Coverage& other) {
  if (other.torch != torch) {
    throw Error(fmt::format("these runs used PyTorch {} and {}, whose lowerings differ", torch, other.torch),
                "Name runs of one version.");
  }
  for (const auto& [group, items] : other.groups) {
    for (const auto& [name, item] : items) {
      groups[group].try_emplace(name, item);
      credit(group, name, item.exercised_by);
    }
  }
}

Coverage::Tally Coverage::tally(const Group& group) {
  Tally tally{.all = group.size()};
  for (const auto& [name, item] : group) {
    if (!item.exercised_by.empty()) ++tally.exercised;
    if (!item.exercised_by.empty() || item.out_of_reach.empty()) ++tally.reachable;
  }
  return tally;
}

}  // namespace assay
