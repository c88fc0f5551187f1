#include "doctor/older_secrets.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "output/privacy.h"

namespace perf::doctor {
namespace {

using Ordered = nlohmann::ordered_json;
using Words = std::vector<std::string>;

// Shorter values would match ordinary words in a reason.
constexpr size_t leastSecretLength = 6;

// Returns null if the file lacks the path, or has a value of another type there.
Ordered* valueAt(Ordered& file, const char* path, Ordered::value_t type) {
  const Ordered::json_pointer pointer(path);
  return file.contains(pointer) && file[pointer].type() == type ? &file[pointer] : nullptr;
}

Words wordsOf(const Ordered& list) {
  Words words;
  for (const Ordered& word : list) {
    words.push_back(word.is_string() ? word.get<std::string>() : word.dump());
  }
  return words;
}

// The hipperf command knows all of its words before "--". Only a setting such as TOKEN=abc, a
// launcher's command or a URL can hold a secret there.
Words shownToolCommand(const Words& words) {
  Words shown = shownCommandLine(words);
  for (size_t place = 0; place < words.size() && words[place] != "--"; ++place) {
    if (words[place].find_first_of("= \t:") == std::string::npos) {
      shown[place] = words[place];
    }
  }
  return shown;
}

void scrub(Ordered& value, const Words& secrets) {
  if (value.is_structured()) {
    for (Ordered& inner : value) {
      scrub(inner, secrets);
    }
  } else if (value.is_string()) {
    std::string text = value;
    for (const std::string& secret : secrets) {
      for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 8)) {
        text.replace(at, secret.size(), "(hidden)");
      }
    }
    value = withoutCredentials(text);
  }
}

// Returns the values that it has hidden, the longest first.
Words hideVariables(Ordered& environment) {
  Words secrets;
  for (const auto& [name, value] : environment.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    value = value.is_string() ? Ordered(shownValue(name, text)) : Ordered();
    if (value != text && text.size() >= leastSecretLength) {
      secrets.push_back(text);
    }
  }
  std::sort(secrets.begin(), secrets.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
  return secrets;
}

}  // namespace

void hideSecrets(Ordered& file) {
  using Type = Ordered::value_t;
  Ordered* environment = valueAt(file, "/context/environment", Type::object);
  const Words secrets = environment != nullptr ? hideVariables(*environment) : Words();
  if (Ordered* flags = valueAt(file, "/context/build/flags", Type::string)) {
    *flags = shownCompilerFlags(*flags);
  }
  if (Ordered* line = valueAt(file, "/context/command_line", Type::array)) {
    const bool isOfProgram = file["context"].contains("program");
    *line = isOfProgram ? shownCommandLine(wordsOf(*line)) : shownToolCommand(wordsOf(*line));
  }
  if (Ordered* arguments = valueAt(file, "/context/program_arguments", Type::array)) {
    arguments->insert(arguments->begin(), "program");
    *arguments = shownCommandLine(wordsOf(*arguments));
    arguments->erase(0);
  }
  if (Ordered* context = valueAt(file, "/context", Type::object)) {
    scrub(*context, {});
  }
  for (const char* section : {"/skipped", "/failed"}) {
    if (Ordered* rows = valueAt(file, section, Type::array)) {
      for (Ordered& row : *rows) {
        if (row.contains("reason")) {
          scrub(row["reason"], secrets);
        }
      }
    }
  }
}

}  // namespace perf::doctor
