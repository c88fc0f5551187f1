#include "cli/selection.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <regex>
#include <set>

#include "cli/numbers.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

// libstdc++'s polynomial mode avoids backtracking, with which a filter such as "(.*)*Q" would never
// end. In return, a filter cannot have back-references.
#ifdef __GLIBCXX__
constexpr auto filterSyntax = std::regex::ECMAScript | std::regex_constants::__polynomial;
#else
constexpr auto filterSyntax = std::regex::ECMAScript;
#endif

std::regex compileFilter(const std::string& filter) {
  try {
    return std::regex(filter, filterSyntax);
  } catch (const std::regex_error& error) {
    throw UsageError(
        format("Bad filter argument: --filter takes a regular expression, not '%.100s': %s",
               filter.c_str(), filter[0] == '*' ? "a * is no wildcard there" : error.what()));
  }
}

bool inRanges(int index, const std::vector<CaseRange>& ranges) {
  return std::any_of(ranges.begin(), ranges.end(), [index](const CaseRange& range) {
    return index >= range.first && index <= range.last;
  });
}

// Returns whether an axis has the value that --axis gave. An amount may be followed by its unit,
// and a number of bytes may be written as a size, such as 4k.
bool hasValue(const Axis& axis, const std::string& value) {
  if (!axis.amount) {
    return axis.text == value;
  }
  double number = 0;
  const char* end = value.data() + value.size();
  const auto [rest, error] = std::from_chars(value.data(), end, number);
  if (error == std::errc() && (rest == end || rest == axis.unit)) {
    return number == *axis.amount;
  }
  const std::optional<size_t> bytes = axis.unit == "B" ? parseSize(value) : std::nullopt;
  return bytes && static_cast<double>(*bytes) == *axis.amount;
}

// Returns whether a case matches --axis. For each axis that was named, the case must have one of
// the values that were given for it.
bool hasAxes(const Name& name, const Options& options) {
  std::set<std::string> named;
  std::set<std::string> matched;
  for (const auto& [axisName, value] : options.axes) {
    named.insert(axisName);
    for (const Axis& axis : name.axes()) {
      if (axis.name == axisName && hasValue(axis, value)) {
        matched.insert(axisName);
      }
    }
  }
  return matched == named;
}

// Joins the texts with commas, each one once and in their order.
std::string listOf(const std::vector<std::string>& texts) {
  constexpr size_t mostListed = 24;
  std::set<std::string> seen;
  std::string list;
  for (const std::string& text : texts) {
    if (seen.insert(text).second && seen.size() <= mostListed) {
      list += (list.empty() ? "" : ", ") + text;
    }
  }
  return seen.size() > mostListed ? list + " and more" : list;
}

// Names the first --axis that no case matches, and what could be chosen in its place.
std::string hintAfterNoMatch(const std::vector<Name>& cases, const Options& options) {
  for (const auto& [axisName, value] : options.axes) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    bool matched = false;
    for (const Name& name : cases) {
      for (const Axis& axis : name.axes()) {
        names.push_back(axis.name);
        if (axis.name == axisName) {
          values.push_back(Name::Part(axis).text);
          matched = matched || hasValue(axis, value);
        }
      }
    }
    if (values.empty()) {
      return format("this program has no axis '%.100s', only %s", axisName.c_str(),
                    listOf(names).c_str());
    }
    if (!matched) {
      return format("the axis %s has the values %s", axisName.c_str(), listOf(values).c_str());
    }
  }
  return "--list shows the cases";
}

// Returns the case with the smallest amounts of each kind. Cases are of one kind if they differ
// only in their amounts, such as a size or a count.
std::vector<int> smallestOfEachKind(const std::vector<Name>& cases, const std::vector<int>& among) {
  using Kind = std::vector<std::pair<std::string, std::string>>;
  using AmountsAndIndex = std::pair<std::vector<double>, int>;
  std::map<Kind, AmountsAndIndex> smallest;
  for (const int index : among) {
    Kind kind;
    AmountsAndIndex entry{{}, index};
    for (const Axis& axis : cases[index].axes()) {
      kind.emplace_back(axis.name, axis.text);
      entry.first.push_back(axis.amount.value_or(0));
    }
    AmountsAndIndex& best = smallest.try_emplace(kind, entry).first->second;
    best = std::min(best, entry);
  }
  std::vector<int> indexes;
  indexes.reserve(smallest.size());
  for (const auto& kind : smallest) {
    indexes.push_back(kind.second.second);
  }
  std::sort(indexes.begin(), indexes.end());
  return indexes;
}

}  // namespace

std::vector<size_t> selectSizes(std::vector<size_t> own, const Options& options,
                                size_t smokeBytes) {
  if (!options.sizes.empty()) {
    return options.sizes;
  }
  if (options.smoke && !own.empty()) {
    size_t& smallest = *std::min_element(own.begin(), own.end());
    smallest = std::min(smallest, smokeBytes);
  }
  return own;
}

std::vector<int> selectCases(const std::vector<Name>& cases, const Options& options) {
  const int count = static_cast<int>(cases.size());
  for (const CaseRange& range : options.tests) {
    if (range.last >= count) {
      throw UsageError(format("Bad tests argument: --tests takes 0 to %d in this program, not %d",
                              count - 1, range.last));
    }
  }
  const std::regex filter = compileFilter(options.filter.value_or(""));
  // Cases and sizes that the user chose one by one are run even if a subset leaves them out.
  const bool subset = options.tests.empty() && options.sizes.empty();
  const bool smokeSetOnly = subset && options.smoke;
  const bool quickSetOnly = subset && options.quick && !options.smoke;
  std::vector<int> selected;
  for (int index = 0; index < count; ++index) {
    if ((options.tests.empty() || inRanges(index, options.tests)) &&
        (!quickSetOnly || cases[index].inQuickSet()) &&
        (!smokeSetOnly || cases[index].suitsSmokeTest()) && hasAxes(cases[index], options) &&
        std::regex_search(cases[index].text(), filter)) {
      selected.push_back(index);
    }
  }
  if (selected.empty()) {
    throw UsageError(format("no case matches the selection%s; %s",
                            quickSetOnly   ? " in the --quick subset"
                            : smokeSetOnly ? " in the --smoke subset"
                                           : "",
                            hintAfterNoMatch(cases, options).c_str()));
  }
  return smokeSetOnly ? smallestOfEachKind(cases, selected) : selected;
}

}  // namespace perf
