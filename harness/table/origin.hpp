#pragma once

#include "harness/base/files.hpp"
#include "harness/base/named_enum.hpp"

// Tables know a case by its name, and a user's case may have the name of a bundled one. The lines
// `# cases: bundled`, `# cases: other` and `# cases: all` say which of the two the entries below are for.
namespace assay {

/// `all` of a case means that its origin is not known, and every entry applies to it.
enum class CaseOrigin { all, bundled, other };
const Words& spellings(CaseOrigin);

/// That of the cases in a file. Results travel between checkouts, and files to a cluster's workers, so a
/// bundled file is known in other places too: by its name, and its content or its neighbours.
CaseOrigin origin_of(const fs::path& case_file);

inline bool overlap(CaseOrigin one, CaseOrigin other) {
  return one == other || one == CaseOrigin::all || other == CaseOrigin::all;
}

}  // namespace assay
