#include "output/privacy.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

namespace perf {
namespace {

constexpr const char* harmlessText =
#include "data/harmless.json.inc"
    ;
constexpr const char* hidden = "(hidden)";

const nlohmann::json& harmless() {
  static const nlohmann::json table = nlohmann::json::parse(harmlessText);
  return table;
}

bool hasUrl(const std::string& text) { return text.find("://") != std::string::npos; }

// `list` is the key of the table's list in which to look for the name.
std::string valueOrHidden(const char* list, const std::string& name, const std::string& value) {
  static const std::regex plain(harmless().at("plain_value").get<std::string>());
  const nlohmann::json& names = harmless().at(list);
  const bool isKnown = std::find(names.begin(), names.end(), name) != names.end();
  return (isKnown && !hasUrl(value)) || std::regex_match(value, plain) ? value : hidden;
}

// For a word of the form NAME or NAME=VALUE.
std::string shownSetting(const char* list, const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos) {
    return word;
  }
  const std::string name = word.substr(0, equals);
  return name + "=" + valueOrHidden(list, name, word.substr(equals + 1));
}

// These patterns bound the length, because std::regex uses the stack for each letter.
bool isOption(const std::string& word) {
  static const std::regex option(R"(--[\w-]{0,100}(=|$)|-[A-Za-z]$|-gpuDevice$)");
  return std::regex_search(word, option, std::regex_constants::match_continuous);
}

bool isCompilerFlag(const std::string& word) {
  static const std::regex flag(R"(-[\w+-]{1,100}(=|$))");
  return std::regex_search(word, flag, std::regex_constants::match_continuous);
}

}  // namespace

std::string shownValue(const std::string& variable, const std::string& value) {
  // The hipperf command adds a tag, by which two hidden values can be told apart.
  static const std::regex tagged(R"(\(hidden [0-9a-f]{6}\))");
  return std::regex_match(value, tagged) ? value : valueOrHidden("variables", variable, value);
}

std::vector<std::string> shownCommandLine(const std::vector<std::string>& words) {
  std::vector<std::string> shown = words;
  for (size_t place = 1; place < words.size(); ++place) {
    shown[place] = isOption(words[place])
                       ? shownSetting("options", words[place])
                       : valueOrHidden("options", words[place - 1], words[place]);
  }
  return shown;
}

std::string shownUnknownArgument(const std::string& word) {
  return hasUrl(word.substr(0, word.find('='))) ? hidden : shownSetting("options", word);
}

std::string shownCompilerFlags(const std::string& flags) {
  std::istringstream words(flags);
  std::string shown;
  for (std::string word; words >> word;) {
    shown += shown.empty() ? "" : " ";
    shown += isCompilerFlag(word) ? shownSetting("compiler_flags", word) : hidden;
  }
  return shown;
}

std::string withoutCredentials(std::string text) {
  const std::string spaces = " \t\r\n";
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const size_t user = text.substr(at, text.find_first_of(spaces + "/", at) - at).rfind('@');
    if (user != std::string::npos) {
      text.replace(at, user, hidden);
    }
    const size_t query = text.find_first_of(spaces + "?", at);
    if (query != std::string::npos && text[query] == '?') {
      text.replace(query + 1, text.find_first_of(spaces, query) - query - 1, hidden);
    }
  }
  return text;
}

}  // namespace perf
