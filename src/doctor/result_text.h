// Reads the evidence from the text of a result file, and puts the findings into that text.
#pragma once

#include <string>

#include "doctor/evidence.h"
#include "doctor/health.h"

namespace perf::doctor {

// Throws BadFile unless this is a result file of a program or of `hipperf run`.
Evidence evidenceIn(const std::string& text);

// Hides the secrets in a file of an earlier release. A key without any keeps its bytes. evidenceIn
// must have accepted the text.
std::string withoutSecrets(const std::string& text);

// Returns the text with these findings in place of any earlier ones. Every other key keeps its
// bytes. evidenceIn must have accepted the text.
std::string withFindings(const std::string& text, const Checkup& checkup);

}  // namespace perf::doctor
