#pragma once

#include "harness/base/json.hpp"
#include "harness/model/result.hpp"
#include "harness/model/run_info.hpp"

// The stored form of results; docs/results.md describes it. Readers ignore fields that they do
// not know, and throw an Error or a Json::exception for a field that is wrong.
namespace assay {

void from_json(const Json& json, Kind& kind);

void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);

void to_json(Json& json, const Unchecked& unchecked);
void from_json(const Json& json, Unchecked& unchecked);

/// Only case, dtype, device, toolchain, failures and verdict are required. Without `compiler`
/// and its kin, they are taken from the toolchain's name.
void to_json(Json& json, const Result& result);
void from_json(const Json& json, Result& result);

void to_json(Json& json, const RunInfo& info);
void from_json(const Json& json, RunInfo& info);

}  // namespace assay
