#include <gmock/gmock.h>

#include <set>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/protocol/requests.hpp"

namespace assay {
namespace {

std::vector<Json> samples_with(const char* key) {
  const std::string text = read_file(project_folder() / "tests/data/protocol.jsonl");
  std::vector<Json> samples;
  for (const std::string_view line : split_lines(text)) {
    if (Json sample = parse_json(line); sample.contains(key)) samples.push_back(std::move(sample));
  }
  return samples;
}

TEST(Protocol, EveryEventHasASampleThatIsWrittenBackAsItWasRead) {
  std::set<size_t> seen;
  for (const Json& sample : samples_with("event")) {
    const Event event = read_event(sample["event"]);
    seen.insert(event.index());
    std::visit([&](const auto& each) { EXPECT_EQ(to_text(envelope_of(each)), to_text(sample["event"])); },
               event);
  }
  EXPECT_EQ(seen.size(), std::variant_size_v<Event>);
  const Json built = samples_with("built").at(0)["built"];
  EXPECT_EQ(Json(built.get<BuiltKernel>()), built);
}

TEST(Protocol, EveryRequestHasASampleThatIsWrittenBackWithItsAnswer) {
  std::set<size_t> seen;
  for (const Json& sample : samples_with("request")) {
    const auto asked = open_envelope<Request>(sample["request"]);
    seen.insert(asked.index());
    std::visit(
        [&]<typename Asked>(const Asked& each) {
          EXPECT_EQ(to_text(envelope_of(each)), to_text(sample["request"]));
          EXPECT_EQ(encode_value(decode_as<typename Asked::Answer>(sample["answer"], "")), sample["answer"]);
        },
        asked);
  }
  EXPECT_EQ(seen.size(), std::variant_size_v<Request>);
  EXPECT_EQ(samples_with("request").at(0)["request"]["body"]["version"], protocol_version);
}

TEST(Protocol, WhatIsNotKnownIsAnError) {
  for (const char* line :
       {R"({"type": "Findng", "body": {"kind": "crash"}})",
        R"({"type": "Finding", "body": {"kind": "crsh"}})", R"({"type": "Note", "body": {}})",
        R"({"type": "Note", "body": {"text": "a", "more": 1}})", R"({"type": "Note", "body": {"text": 1}})",
        R"({"type": "Dynamic", "body": 1})",
        R"({"type": "Entered", "body": {"stage": "idle", "size": ""}})"}) {
    EXPECT_THROW(read_event(parse_json(line)), Error) << line;
  }
}

}  // namespace
}  // namespace assay
