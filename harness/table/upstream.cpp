#include "harness/table/upstream.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/base/text.hpp"
#include "harness/table/editor.hpp"

namespace assay {
namespace {

/// PyTorch's TestFailure. With no devices, it stands for a test that is not listed.
struct Failure {
  Words devices;
  bool skip = false;
  std::string reason;

  bool means_the_same(const Failure& other) const {
    return std::ranges::is_permutation(devices, other.devices) && (devices.empty() || skip == other.skip);
  }
};

/// A case's place in the dictionary, without ROCm and with it.
struct Listed {
  Failure plain;
  Failure rocm;
};

/// Entries by case or glob, in the order in which those first appear.
template <typename Item>
class Groups {
 public:
  Item& operator[](const std::string& name) {
    const auto [place, is_new] = places_.try_emplace(name, items_.size());
    if (is_new) items_.emplace_back(name, Item());
    return items_[place->second].second;
  }
  const auto& items() const { return items_; }

 private:
  std::map<std::string, size_t> places_;
  std::vector<std::pair<std::string, Item>> items_;
};

std::vector<Entry> entries_of(const std::string& name, const Listed& listing) {
  std::vector<Entry> entries;
  const auto add = [&](const Failure& failure, const Words& platform) {
    if (failure.devices.empty()) return;
    entries.push_back({.name = {name},
                       .condition = Condition::of(failure.devices).with(Category::platform, platform),
                       .expectation = {failure.skip ? Action::skip : Action::xfail},
                       .reason = failure.reason});
  };
  if (listing.plain.means_the_same(listing.rocm)) {
    add(listing.plain, {});
  } else {
    add(listing.plain, {"!rocm"});
    add(listing.rocm, {"rocm"});
  }
  return entries;
}

bool needs_more_than_a_device(const Entry& entry) {
  return entry.name.is_glob || std::ranges::any_of(entry.condition.tags(), [](const Tag& tag) {
           return tag.category != Category::device && !to_lower(tag.text).ends_with("rocm");
         });
}

/// The nearest that the dictionary comes. It has one flag for all devices, and skip is the safe one.
Failure failure_of(const std::vector<Entry>& entries, Value platform) {
  std::vector<const Entry*> general;
  for (const Entry& entry : entries) {
    if (!needs_more_than_a_device(entry)) general.push_back(&entry);
  }
  Failure failure;
  for (const std::string& device : devices) {
    Point point;
    point[Category::device] = value_of(Category::device, device);
    point[Category::platform] = platform;
    const Entry* entry = decide(general, point);
    if (entry == nullptr || entry->expectation.action == Action::pass) continue;
    failure.devices.push_back(device);
    failure.skip = failure.skip || entry->expectation.action != Action::xfail;
    if (failure.reason.empty()) failure.reason = entry->reason;
  }
  return failure;
}

Listed listing_of(const std::vector<Entry>& entries) {
  return {failure_of(entries, unknown), failure_of(entries, value_of(Category::platform, "rocm"))};
}

std::string python_key(const std::string& name) { return to_text("test_" + name + "_dynamic_shapes"); }

std::string python_item(const std::string& name, const Failure& failure) {
  return fmt::format("{}: TestFailure((\"{}\"{}){}),{}\n", python_key(name),
                     fmt::join(failure.devices, "\", \""), failure.devices.size() == 1 ? "," : "",
                     failure.skip ? ", is_skip=True" : "",
                     failure.reason.empty() ? "" : "  # " + failure.reason);
}

/// The layers as one table: an entry that a later layer overrides altogether is left out.
Groups<std::vector<Entry>> flatten(const Expectations& expectations) {
  Groups<std::vector<Entry>> groups;
  for (const Table& table : expectations.tables()) {
    for (Entry entry : table.entries) {
      if (entry.name.folds) entry.name = Name::bare(to_lower(entry.name.text));
      auto& group = groups[entry.name.text];
      std::erase_if(group, [&](const Entry& other) {
        return other.layer < entry.layer && other.condition.within(entry.condition);
      });
      group.push_back(std::move(entry));
    }
  }
  return groups;
}

void read_failure(const UpstreamEntry& item, Failure& failure, Words& warnings) {
  failure = {.skip = item.skip, .reason = printable(item.reason)};
  for (const std::string& device : item.devices) {
    if (value_of(Category::device, device) != unknown) {
      failure.devices.push_back(device);
    } else {
      warnings.push_back(
          fmt::format("{}: left out the device '{}', which assay does not know", item.place, device));
    }
  }
}

}  // namespace

Conversion import_table(const UpstreamTable& found) {
  struct Imported {
    Listed listing;
    std::vector<Entry> carried;
  };
  Conversion conversion{.warnings = found.warnings};
  Groups<Imported> groups;
  for (const CarriedLine& item : found.carried) {
    const Table line = Table::parse(item.text, "");
    for (const Entry& entry : line.entries) groups[entry.name.text].carried.push_back(entry);
    for (const Problem& problem : line.problems) {
      conversion.warnings.push_back(fmt::format("{}: left out a comment: {}", item.place, problem.message));
    }
  }
  for (const UpstreamEntry& item : found.entries) {
    const std::string& key = item.name;
    const auto parts = parse_suite_name(key);
    Listed& listing = groups[parts ? parts->case_name : key.substr(key.starts_with("test_") ? 5 : 0)].listing;
    Failure& failure = item.rocm ? listing.rocm : listing.plain;
    if (failure.devices.empty()) {
      read_failure(item, failure, conversion.warnings);
    } else {
      conversion.warnings.push_back(
          fmt::format("{}: left out {}, as an earlier entry is for the same case", item.place, key));
    }
  }
  for (const auto& [name, imported] : groups.items()) {
    const Listed carried = listing_of(imported.carried);
    const bool agree = carried.plain.means_the_same(imported.listing.plain) &&
                       carried.rocm.means_the_same(imported.listing.rocm);
    if (!agree && !imported.carried.empty()) {
      conversion.warnings.push_back(
          fmt::format("left out the `# assay:` comments of {}, as its TestFailure has changed", name));
    }
    for (const Entry& entry : agree ? imported.carried : entries_of(name, imported.listing)) {
      conversion.text += format_entry(entry) + "\n";
    }
  }
  const std::set<std::string> distinct(conversion.warnings.begin(), conversion.warnings.end());
  conversion.warnings.assign(distinct.begin(), distinct.end());
  return conversion;
}

Conversion export_tables(const Expectations& expectations) {
  Conversion conversion;
  std::string items, overrides, removals;
  const auto groups = flatten(expectations);
  for (const auto& [name, entries] : groups.items()) {
    const Listed listing = listing_of(entries);
    if (!std::ranges::equal(entries, entries_of(name, listing), {}, format_entry, format_entry)) {
      for (const Entry& entry : entries) items += fmt::format("    # assay: {}\n", format_entry(entry));
    }
    for (const Entry& entry : entries) {
      const bool becomes_skip = listing.plain.skip && entry.expectation.action != Action::skip &&
                                entry.expectation.action != Action::pass &&
                                entry.condition.tags(Category::platform).empty();
      if (!needs_more_than_a_device(entry) && !becomes_skip) continue;
      conversion.warnings.push_back(fmt::format(
          "{}:{}: a TestFailure cannot say this, so it is {}", expectations.cite(entry).file, entry.line,
          needs_more_than_a_device(entry) ? "kept only as a comment" : "written as a skip, with a comment"));
    }
    if (!listing.plain.devices.empty()) items += "    " + python_item(name, listing.plain);
    if (listing.rocm.means_the_same(listing.plain)) continue;
    if (listing.rocm.devices.empty()) {
      removals += fmt::format("    del test_failures[{}]\n", python_key(name));
    } else {
      overrides += "            " + python_item(name, listing.rocm);
    }
  }
  if (!overrides.empty())
    overrides = fmt::format("    test_failures.update(\n        {{\n{}        }}\n    )\n", overrides);
  conversion.text = fmt::format("test_failures = {{\n{}}}\n", items);
  if (!overrides.empty() || !removals.empty())
    conversion.text += "\nif TEST_WITH_ROCM:\n" + overrides + removals;
  return conversion;
}

}  // namespace assay
