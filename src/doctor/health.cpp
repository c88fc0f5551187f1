#include "doctor/health.h"

#include <regex.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

// A fact is a number, a text, or null for "not known".
using Json = nlohmann::ordered_json;

constexpr const char* rulesText =
#include "data/health.json.inc"
    ;
constexpr size_t longestText = 200;

Json factOf(const Json& found) {
  if (found.is_string()) {
    const std::string text = found.get<std::string>().substr(0, longestText);
    return text.empty() ? Json() : Json(text);
  }
  if (found.is_boolean()) {
    return found.get<bool>() ? 1.0 : 0.0;
  }
  return found.is_number() && std::abs(found.get<double>()) < 1e300 ? Json(found.get<double>())
                                                                    : Json();
}

Json factAt(const Json& holder, const std::string& path) {
  const Json::json_pointer pointer(path);
  return holder.contains(pointer) ? factOf(holder.at(pointer)) : Json();
}

bool matches(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Failure("cannot compile the pattern of a health rule, or out of memory: " + pattern);
  }
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

bool hasFlag(const Json& row, const char* flag) {
  const Json& flags = row.at("flags");
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

// Returns whether a row shows what the hardware can do. One sample alone may have met a pause.
bool isUsable(const Json& row) {
  return !hasFlag(row, "shared") && !hasFlag(row, "cold") && row.at("iterations") != 1;
}

Json applyTo(const std::string& name, const Json& a, const Json& b) {
  if (name == "known") {
    return !a.is_null();
  }
  if (name == "first") {
    return a.is_null() ? b : a;
  }
  if (name == "contains") {
    return a.is_string() && b.is_string()
               ? Json(a.get<std::string>().find(b.get<std::string>()) != std::string::npos)
               : Json();
  }
  if (!a.is_number() || !b.is_number()) {
    return {};
  }
  const double x = a;
  const double y = b;
  const Json results = {{"-", x - y},
                        {"*", x * y},
                        {"/", y != 0 ? x / y : NAN},
                        {"<", x < y},
                        {">", x > y},
                        {"min", std::min(x, y)},
                        {"max", std::max(x, y)},
                        {"floor", std::floor(x)},
                        {"not", x == 0},
                        {"and", x != 0 && y != 0}};
  return results.at(name);
}

class Facts {
 public:
  explicit Facts(const Json& file) : context_(file.at("context")), rows_(file.at("benchmarks")) {
    const Json& failed = file.at("failed");
    set("rows", rows_.size());
    for (const std::string flag : {"shared", "throttled"}) {
      const auto isFlagged = [&](const Json& row) { return hasFlag(row, flag.c_str()); };
      set(flag + "_rows", std::count_if(rows_.begin(), rows_.end(), isFlagged));
    }
    set("failures", failed.size());
    set("first_failure",
        failed.empty() ? "" : failed[0].value("name", "") + ": " + failed[0].value("reason", ""));
    set("has_environment", context_.contains("environment"));
  }

  void set(const std::string& name, const Json& value) { values_[name] = factOf(value); }

  void define(const Json& expressions) {
    for (const auto& [name, expression] : expressions.items()) {
      set(name, evaluate(expression));
    }
  }

  bool holds(const Json& expression) const {
    const Json value = evaluate(expression);
    return value.is_number() && value != 0;
  }

  // Replaces {name} with a text and {name:2} with a number of two decimals. A fact that is not
  // known reads "?", and clears `complete`.
  std::string fill(const std::string& pattern, bool* complete = nullptr) const {
    const size_t open = pattern.find('{');
    if (open == std::string::npos) {
      return pattern;
    }
    const size_t close = pattern.find('}', open);
    const std::optional<std::string> text = spell(pattern.substr(open + 1, close - open - 1));
    if (!text && complete != nullptr) {
      *complete = false;
    }
    return pattern.substr(0, open) + text.value_or("?") + fill(pattern.substr(close + 1), complete);
  }

  // Fills in the first pattern whose facts are all known.
  std::string firstText(const Json& patterns, const char* otherwise = "") const {
    for (const Json& pattern : patterns) {
      bool complete = true;
      if (std::string text = fill(pattern, &complete); complete) {
        return text;
      }
    }
    return otherwise;
  }

 private:
  std::optional<std::string> spell(const std::string& field) const {
    const size_t colon = field.find(':');
    const Json& value = values_.at(field.substr(0, colon));
    if (colon == std::string::npos) {
      return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
    }
    if (!value.is_number()) {
      return std::nullopt;
    }
    return format("%.*f", field.back() - '0', value.get<double>() + 0.0);
  }

  Json evaluate(const Json& expression) const {
    if (expression.is_string()) {
      const std::string name = expression;
      return name[0] == '/' ? factAt(context_, name) : values_.at(name);
    }
    if (!expression.is_array()) {
      return factOf(expression);
    }
    const std::string name = expression[0];
    if (name == "case") {
      return factAt(slowestCase(expression[1]), expression[2]);
    }
    if (name == "variables") {
      return factOf(variables(expression[1]));
    }
    if (name == "if") {
      return evaluate(expression[holds(expression[1]) ? 2 : 3]);
    }
    const Json first = evaluate(expression[1]);
    if (name == "matches") {
      return first.is_string() ? factOf(matches(first, expression[2])) : Json();
    }
    return factOf(applyTo(name, first, expression.size() > 2 ? evaluate(expression[2]) : first));
  }

  Json slowestCase(const std::string& pattern) const {
    Json slowest;
    for (const Json& row : rows_) {
      if (isUsable(row) && matches(row.at("name"), pattern) &&
          (slowest.is_null() || row.at("real_time") > slowest.at("real_time"))) {
        slowest = row;
      }
    }
    return slowest;
  }

  std::string variables(const std::string& pattern) const {
    std::string found;
    const Json environment = context_.value("environment", Json::object());
    for (const auto& [name, value] : environment.items()) {
      const std::string setting = name + "=" + value.get<std::string>();
      if (matches(setting.substr(0, longestText), pattern)) {
        found += (found.empty() ? "" : ", ") + setting;
      }
    }
    return found;
  }

  const Json& context_;
  const Json& rows_;
  std::map<std::string, Json> values_;
};

// Returns the rules of the checks, in which one that is `like` another has taken on that one's
// keys.
std::vector<Json> rulesOfChecks(const Json& rules) {
  std::map<std::string, Json> byName = {{"", {{"facts", Json::object()}}}};
  std::vector<Json> checks;
  for (const Json& own : rules.at("checks")) {
    Json rule = byName.at(own.value("like", ""));
    rule.merge_patch(own);
    checks.push_back(byName[rule.at("name")] = rule);
  }
  return checks;
}

Json outcomeOf(const Json& rule, const Facts& facts) {
  if (rule.contains("needs_gpu") && !facts.holds("gpu")) {
    return {{"expected", {"nothing, because this is no GPU"}}};
  }
  if (rule.contains("measured") && facts.holds("busy")) {
    return {{"figure", {"disturbed"}}};
  }
  for (const Json& outcome : rule.at("outcomes")) {
    if (facts.holds(outcome.at("when"))) {
      return outcome;
    }
  }
  return Json::object();
}

// Lays the keys of the outcome over those of `rule`.
Check checkOf(Json& rule, Facts& facts) {
  facts.define(rule.at("facts"));
  rule.merge_patch(outcomeOf(rule, facts));
  return {
      rule.at("name"),
      rule.at("title"),
      rule.value("verdict", "unknown"),
      facts.firstText(rule.at("figure"), rule.contains("measured") ? "not measured" : "not known"),
      facts.firstText(rule.at("expected")),
      facts.fill(rule.value("cause", "")),
      facts.fill(rule.value("advice", ""))};
}

}  // namespace

Checkup examine(const std::string& resultFile) {
  const Json rules = Json::parse(rulesText);
  const Json file = Json::parse(resultFile);
  Facts facts(file);
  facts.define(rules.at("facts"));

  Checkup checkup;
  std::map<std::string, std::string> titles;
  std::map<std::string, int> counts;
  // A pass needs a verdict from each check that is `needed`. That key says how to get one.
  std::string unjudged;
  for (Json& rule : rulesOfChecks(rules)) {
    if (facts.holds(rule.value("only_if", Json(1)))) {
      const Check& check = checkup.checks.emplace_back(checkOf(rule, facts));
      titles[check.verdict] += (counts[check.verdict]++ == 0 ? "" : ", ") + check.title;
      if (rule.contains("needed") && check.verdict == "unknown") {
        if (unjudged.empty()) {
          facts.set("remedy", rule.at("needed"));
        }
        unjudged += (unjudged.empty() ? "" : ", ") + check.title;
      }
    }
  }

  const bool isGpu = facts.holds("gpu");
  const std::string key = counts["bad"] > 0     ? "bad"
                          : facts.holds("busy") ? "busy"
                          : !unjudged.empty()   ? "unmeasured"
                          : counts["warn"] > 0  ? "warn"
                                                : "ok";
  checkup.verdict = key == "busy" || key == "unmeasured" ? "undecided" : key;
  facts.set("unjudged", unjudged);
  facts.set("bad", titles["bad"]);
  facts.set("warn", titles["warn"]);
  facts.set("ok", counts["ok"]);
  facts.set("unknown", counts["unknown"]);
  const Json& answers = rules.at("answers");
  checkup.answer = (isGpu ? "" : answers.value("host", "") + " ") + facts.fill(answers.at(key));
  return checkup;
}

}  // namespace perf
