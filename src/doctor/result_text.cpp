#include "doctor/result_text.h"

#include <nlohmann/json.hpp>
#include <string_view>

#include "doctor/older_secrets.h"
#include "doctor/text_file.h"
#include "output/run_record.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

using Json = nlohmann::json;

constexpr int mostDepth = 64;

// Returns the text of each `"key": value` of the outermost object. A parser cannot do this, and
// writing its values anew could change how numbers are spelled, or round them.
std::vector<std::string_view> membersOf(std::string_view text) {
  std::vector<std::string_view> members;
  size_t start = 0;
  int depth = 0;
  bool isQuoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (isQuoted || letter == '"') {
      at += letter == '\\' ? 1 : 0;
      isQuoted = isQuoted != (letter == '"');
      continue;
    }
    if (depth == 1 && (letter == ',' || letter == '}')) {
      members.push_back(text.substr(start, text.find_last_not_of(" \t\r\n", at - 1) + 1 - start));
    }
    depth += letter == '{' || letter == '[' ? 1 : letter == '}' || letter == ']' ? -1 : 0;
    if (depth == 1 && (letter == ',' || letter == '{')) {
      start = at + 1;
    }
    if (depth > mostDepth) {
      throw BadFile(format("not a hipperf result file: it nests over %d levels deep", mostDepth));
    }
  }
  return members;
}

// Returns null if `holder` is no object, or lacks the key.
const Json& at(const Json& holder, const char* key) {
  static const Json absent;
  const auto found = holder.find(key);
  return found != holder.end() ? *found : absent;
}

double numberOf(const Json& value) {
  return value.is_number() && std::abs(value.get<double>()) < 1e300 ? value.get<double>()
                                                                    : notKnown;
}

std::string textOf(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

void addContext(const Json& object, const std::string& prefix, Evidence& evidence) {
  for (const auto& [key, value] : object.items()) {
    const std::string path = prefix + key;
    if (value.is_object()) {
      addContext(value, path + "/", evidence);
    } else if (value.is_string()) {
      evidence.texts[path] = textOf(value);
    } else if (value.is_boolean()) {
      evidence.numbers[path] = value.get<bool>() ? 1 : 0;
    } else if (known(numberOf(value))) {
      evidence.numbers[path] = numberOf(value);
    }
  }
}

void requireKey(bool isUsable, const std::string& holder, const char* key) {
  if (!isUsable) {
    throw BadFile(format("damaged: %s has no usable '%s'", holder.c_str(), key));
  }
}

Row rowOf(const Json& stored) {
  requireKey(at(stored, "name").is_string(), "a case", "name");
  Row row{textOf(at(stored, "name")),
          {},
          numberOf(at(stored, "real_time")),
          numberOf(at(stored, "best")),
          numberOf(at(stored, "iterations")),
          numberOf(at(stored, "bytes")),
          numberOf(at(stored, "bytes_per_second")),
          quotable(textOf(at(at(stored, "axes"), "gpu"))),
          numberOf(at(stored, "round"))};
  const std::string subject = "the case '" + quotable(row.name) + "'";
  requireKey(row.nanoseconds > 0, subject, "real_time");
  requireKey(textOf(at(stored, "time_unit")) == "ns", subject, "time_unit");
  for (const Json& flag : at(stored, "flags")) {
    requireKey(flag.is_string(), subject, "flags");
    row.flags.push_back(textOf(flag));
  }
  for (const Json& metric : at(stored, "metrics")) {
    row.metrics[textOf(at(metric, "name"))] = numberOf(at(metric, "value"));
  }
  return row;
}

void checkKind(const Evidence& file) {
  const double version = file.number("hipperf_format");
  if (!known(version)) {
    throw BadFile("not a hipperf result file: it has no context.hipperf_format");
  }
  if (version > formatVersion) {
    throw BadFile(format("its format %g is newer than this program reads; upgrade", version));
  }
  if (file.number("smoke") == 1 || file.number("catalogue") == 1) {
    throw BadFile("this is a self-test (--smoke) or a list of cases (--list), with no figures");
  }
  requireKey(!file.text("platform").empty(), "the context", "platform");
}

Json parsed(const std::string& text) {
  membersOf(text);  // This refuses a text whose depth would overflow the stack.
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw BadFile("not JSON, or cut short: " + quotable(error.what()));
  }
}

// Bytes that are not UTF-8 are replaced, because a quoted text may have been cut inside a letter.
std::string dumped(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string findingsText(const Checkup& checkup) {
  std::string rows;
  for (const auto& [name, title, finding] : checkup.checks) {
    rows +=
        format(R"(%s{"name":"%s","title":"%s","verdict":"%s","figure":%s,"expected":%s,)"
               R"("cause":%s,"advice":%s})",
               rows.empty() ? "\n" : ",\n", name.c_str(), title.c_str(), finding.verdict.c_str(),
               dumped(finding.figure).c_str(), dumped(finding.expected).c_str(),
               dumped(finding.cause).c_str(), dumped(finding.advice).c_str());
  }
  const Json judged = {{"hipperf_version", HIPPERF_VERSION},
                       {"checksum", checkup.checksum},
                       {"limits", checkup.changedBounds}};
  return "\n\"findings\": [" + rows + "\n],\n\"verdict\": " + dumped(checkup.verdict) +
         ",\n\"answer\": " + dumped(checkup.answer) + ",\n\"judged\": " + dumped(judged);
}

std::string keyOf(std::string_view member) {
  const size_t start = member.find('"') + 1;
  return std::string(member.substr(start, member.find('"', start) - start));
}

bool isOfFindings(std::string_view member) {
  const std::string key = keyOf(member);
  return key == "findings" || key == "verdict" || key == "answer" || key == "judged";
}

}  // namespace

std::string withoutSecrets(const std::string& text) {
  const std::vector<std::string_view> members = membersOf(text);
  std::string parts;
  for (const std::string_view member : members) {
    const std::string key = keyOf(member);
    if (key == "context" || key == "skipped" || key == "failed" || key == "judged") {
      parts.append(parts.empty() ? "" : ",").append(member);
    }
  }
  const auto given = nlohmann::ordered_json::parse("{" + parts + "}");
  auto shown = given;
  if (!given.contains("judged")) {  // Only the releases before that key recorded secrets.
    hideSecrets(shown);
  }
  if (shown == given) {
    return text;
  }
  std::string result;
  for (const std::string_view member : members) {
    const std::string key = keyOf(member);
    const bool isChanged = given.contains(key) && given[key] != shown[key];
    result += result.empty() ? "{" : ",";
    result += isChanged ? "\n\"" + key + "\": " + shown[key].dump(2) : std::string(member);
  }
  return result + "}";
}

Evidence evidenceIn(const std::string& text) {
  const Json file = parsed(text);
  const Json& context = at(file, "context");
  Evidence evidence;
  addContext(context, "", evidence);
  checkKind(evidence);

  const Json& environment = at(context, "environment");
  evidence.hasEnvironment = environment.is_object();
  for (const auto& [name, value] : environment.items()) {
    evidence.variables[name] = textOf(value);
  }
  for (const auto& [name, value] : at(at(file, "judged"), "limits").items()) {
    if (value.is_number()) {
      evidence.ownBounds[name] = value;
    }
  }

  requireKey(at(file, "benchmarks").is_array(), "the file", "benchmarks");
  for (const Json& row : at(file, "benchmarks")) {
    evidence.rows.push_back(rowOf(row));
  }
  for (const Json& row : at(file, "failed")) {
    requireKey(at(row, "name").is_string(), "an entry of 'failed'", "name");
    evidence.failures.push_back({textOf(at(row, "name")), textOf(at(row, "reason"))});
  }
  for (const Json& row : at(file, "skipped")) {
    evidence.skips.push_back({textOf(at(row, "name")), textOf(at(row, "reason"))});
  }
  return evidence;
}

std::string withFindings(const std::string& text, const Checkup& checkup) {
  std::string result = "{";
  for (const std::string_view member : membersOf(text)) {
    if (!isOfFindings(member)) {
      result.append(member).append(",");
    }
  }
  return result + findingsText(checkup) + "\n}\n";
}

}  // namespace perf::doctor
