#include "harness/model/result_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"

namespace assay {

void from_json(const Json& json, Kind& kind) {
  const auto parsed = parse_name<Kind>(json.get<std::string>());
  if (!parsed) {
    throw Error(fmt::format("{} is not a failure kind", to_text(json)),
                fmt::format("The kinds are {}.", fmt::join(spellings(Kind()), ", ")));
  }
  kind = *parsed;
}

void to_json(Json& json, Bound bound) { json = name_of(bound); }

void from_json(const Json& json, Bound& bound) {
  const std::string name = to_lower(json.get<std::string>());
  for (const Bound candidate : {Bound::symbolic, Bound::fixed, Bound::data_dependent}) {
    bound = candidate;
    if (name == name_of(candidate)) return;
  }
  throw Error(fmt::format("{} is not a class of loop", to_text(json)));
}

namespace {

// Each `fields` lists a struct's members once, for both directions.
template <typename Value, typename Struct>
concept Is = std::same_as<std::remove_const_t<Value>, Struct>;

void fields(Is<Loop> auto& loop, auto field) {
  field("file", loop.file);
  field("line", loop.line);
  field("kernel", loop.kernel);
  field("bound", loop.expression);
  field("class", loop.bound);
}

void fields(Is<Difference> auto& difference, auto field) {
  field("index", difference.index);
  field("expected", difference.expected);
  field("actual", difference.actual);
}

void fields(Is<Mismatch> auto& mismatch, auto field) {
  field("tensor", mismatch.tensor);
  field("shape", mismatch.shape);
  field("count", mismatch.count);
  field("rtol", mismatch.rtol);
  field("atol", mismatch.atol);
  field("worst", mismatch.worst);
  field("map", mismatch.map);
}

void fields(Is<Finding> auto& finding, auto field) {
  field("kind", finding.kind);
  field("message", finding.message);
  field("size", finding.size);
  field("detail", finding.detail);
  field("file", finding.file);
  field("line", finding.line);
  field("mismatch", finding.mismatch);
  field("aspect", finding.aspect);
  field("subject", finding.subject);
  field("error", finding.error);
  field("signal", finding.signal);
}

void fields(Is<Unchecked> auto& unchecked, auto field) {
  field("what", unchecked.what);
  field("why", unchecked.why);
}

void fields(Is<CallCount> auto& calls, auto field) {
  field("made", calls.made);
  field("compared", calls.compared);
}

void fields(Is<EntryCitation> auto& entry, auto field) {
  field("file", entry.file);
  field("line", entry.line);
  field("text", entry.text);
  field("reason", entry.reason);
}

void fields(Is<Seconds> auto& seconds, auto field) {
  field("eager", seconds.eager);
  field("codegen", seconds.codegen);
  field("compile", seconds.compile);
  field("run", seconds.run);
}

/// All but the six required fields.
void fields(Is<Result> auto& result, auto field) {
  field("expected", result.expected);
  field("entry", result.entry);
  field("skip_reason", result.skip_reason);
  field("attempts", result.attempts);
  field("marked_xfail", result.marked_xfail);
  field("compiler", result.configuration.compiler);
  field("compiler_version", result.configuration.compiler_version);
  field("isa", result.configuration.isa);
  field("platforms", result.configuration.platforms);
  field("wrapper", result.configuration.wrapper);
  field("torch", result.configuration.torch);
  field("backend", result.configuration.backend);
  field("family", result.family);
  field("file", result.file);
  field("line", result.line);
  field("listed_in", result.listed_in);
  field("rerun", result.rerun);
  field("reached", result.reached);
  field("sizes", result.sizes);
  field("notes", result.notes);
  field("findings", result.findings);
  field("unchecked", result.unchecked);
  field("calls", result.calls);
  field("advice", result.advice);
  field("saved_call", result.saved_call);
  field("upstream_check", result.upstream_check);
  field("seconds", result.seconds);
  field("reused", result.reused);
  field("folder", result.folder);
  field("code", result.code);
  field("loops", result.loops);
  field("proofs", result.proofs);
}

void fields(Is<ToolchainInfo> auto& toolchain, auto field) {
  field("name", toolchain.name);
  field("compiler", toolchain.compiler);
  field("version", toolchain.version);
  field("isa", toolchain.isa);
  field("flags", toolchain.flags);
  field("preset", toolchain.preset);
}

void fields(Is<RunInfo> auto& info, auto field) {
  field("format", info.format);
  field("assay", info.assay);
  field("torch", info.torch);
  field("python", info.python);
  field("isa", info.isa);
  field("toolchains", info.toolchains);
  field("seed", info.seed);
  field("config", info.config);
  field("command", info.command);
  field("environment", info.environment);
  field("tables", info.tables);
  field("shard", info.shard);
  field("started", info.started);
  field("state", info.state);
  field("planned", info.planned);
  field("wall_seconds", info.wall_seconds);
  field("cpu_seconds", info.cpu_seconds);
  field("import_seconds", info.import_seconds);
  field("warm_up_seconds", info.warm_up_seconds);
  field("jobs", info.jobs);
  field("selection", info.selection);
  field("sources", info.sources);
  field("selected", info.selected);
  field("files", info.files);
  field("samples", info.samples);
  field("static", info.static_shapes);
  field("narrowing", info.narrowing);
  field("left_out", info.left_out);
}

template <typename Value>
concept Record = Is<Value, CallCount> || Is<Value, Loop> || Is<Value, Difference> || Is<Value, Mismatch> ||
                 Is<Value, Finding> || Is<Value, Unchecked> || Is<Value, EntryCitation> ||
                 Is<Value, Seconds> || Is<Value, ToolchainInfo>;

template <typename Value>
concept Optional = requires(Value& value) { value.has_value(); };

template <typename Value>
concept Records = Record<typename Value::value_type> && !Optional<Value>;

void write_fields(Json& json, const auto& record);
void read_fields(const Json& json, auto& record);

template <typename Value>
Json encode(const Value& value) {
  Json json;
  if constexpr (Record<Value>) {
    write_fields(json, value);
  } else if constexpr (Optional<Value>) {
    if (value) json = encode(*value);
  } else if constexpr (Records<Value>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
  } else {
    json = value;
  }
  return json;
}

template <typename Value>
void decode(const Json& json, Value& value) {
  if constexpr (Record<Value>) {
    read_fields(json, value);
  } else if constexpr (Optional<Value>) {
    decode(json, value.emplace());
  } else if constexpr (Records<Value>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    json.get_to(value);
  }
}

/// Leaves out what is empty, which keeps the lines short.
void write_fields(Json& json, const auto& record) {
  fields(record, [&](const char* key, const auto& value) {
    Json encoded = encode(value);
    if (!encoded.empty() && encoded != Json("")) json[key] = std::move(encoded);
  });
}

void read_fields(const Json& json, auto& record) {
  if (!json.is_object()) throw Error(fmt::format("expected an object, not {}", json.type_name()));
  fields(record, [&](const char* key, auto& value) {
    if (const auto found = json.find(key); found != json.end() && !found->is_null()) decode(*found, value);
  });
}

const Json& required(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found == json.end()) throw Error(fmt::format("the field \"{}\" is missing", key));
  return *found;
}

std::string word_in(const Json& json, const char* key) {
  return to_lower(trim(required(json, key).get<std::string>()));
}

void infer_from_toolchain(Configuration& configuration) {
  const auto is_in = [](const Words& words, const std::string& word) {
    return std::ranges::find(words, word) != words.end();
  };
  const bool infer_platforms = configuration.platforms.empty();
  for (const std::string& word : split(configuration.toolchain, '-')) {
    if (is_in(compilers, word)) configuration.compiler = word;
    if (word == "mingw" || word == "aarch64") configuration.compiler = "gcc";
    if (word[0] >= '0' && word[0] <= '9') configuration.compiler_version = word;
    if (is_in(vector_isas, word) && configuration.isa.empty()) configuration.isa = word;
    const std::string platform = word == "mingw" || word == "cl" ? "windows" : word;
    if (infer_platforms && is_in(platforms, platform)) configuration.platforms.push_back(platform);
  }
}

}  // namespace

void to_json(Json& json, const Finding& finding) { write_fields(json, finding); }
void from_json(const Json& json, Finding& finding) { read_fields(json, finding); }

void to_json(Json& json, const Unchecked& unchecked) { write_fields(json, unchecked); }
void from_json(const Json& json, Unchecked& unchecked) { read_fields(json, unchecked); }

void to_json(Json& json, const Result& result) {
  json["case"] = result.case_name;
  json["dtype"] = result.configuration.dtype;
  json["device"] = result.configuration.device;
  json["toolchain"] = result.configuration.toolchain;
  json["failures"] = result.failures;
  json["verdict"] = name_of(result.verdict);
  write_fields(json, result);
}

void from_json(const Json& json, Result& result) {
  read_fields(json, result);
  Configuration& configuration = result.configuration;
  result.case_name = required(json, "case");
  configuration.dtype = word_in(json, "dtype");
  configuration.device = word_in(json, "device");
  configuration.toolchain = word_in(json, "toolchain");
  if (std::ranges::count(devices, configuration.device) == 0) {
    throw Error(fmt::format("{} is not a device", to_text(json["device"])),
                fmt::format("The devices are {}.", fmt::join(devices, ", ")));
  }
  if (configuration.compiler.empty()) infer_from_toolchain(configuration);
  required(json, "failures").get_to(result.failures);
  const auto verdict = parse_name<Verdict>(required(json, "verdict").get<std::string>());
  if (!verdict) {
    throw Error(fmt::format("{} is not a verdict", to_text(json["verdict"])),
                fmt::format("The verdicts are {}.", fmt::join(spellings(Verdict()), ", ")));
  }
  result.verdict = *verdict;
  if (!json.contains("expected")) result.expected = result.verdict <= Verdict::xfail;
  if (result.verdict == Verdict::skip && result.skip_reason.empty()) result.skip_reason = "no reason given";
}

void to_json(Json& json, const RunInfo& info) { write_fields(json, info); }
void from_json(const Json& json, RunInfo& info) { read_fields(json, info); }

}  // namespace assay
