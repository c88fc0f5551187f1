#include "core/selection.h"

#include <algorithm>
#include <regex>

#include "perf/errors.h"
#include "perf/text.h"

namespace perf {
namespace {

// With backtracking, a filter such as "(.*)*Q" would never end. The price is back-references.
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

}  // namespace

std::vector<int> selectCases(const std::vector<Name>& cases, const Options& options) {
  const int count = static_cast<int>(cases.size());
  for (const CaseRange& range : options.tests) {
    if (range.last >= count) {
      throw UsageError(format("Bad tests argument: --tests takes 0 to %d in this program, not %d",
                              count - 1, range.last));
    }
  }
  const std::regex filter = compileFilter(options.filter.value_or(""));
  // Cases and sizes that the user chose one by one are run even if --quick would leave them out.
  const bool quickSetOnly = options.quick && options.tests.empty() && options.sizes.empty();
  std::vector<int> selected;
  for (int index = 0; index < count; ++index) {
    if ((options.tests.empty() || inRanges(index, options.tests)) &&
        (!quickSetOnly || cases[index].inQuickSet()) &&
        std::regex_search(cases[index].text(), filter)) {
      selected.push_back(index);
    }
  }
  if (selected.empty()) {
    throw UsageError(format("no case matches the selection%s; --list shows the cases",
                            quickSetOnly ? " in the --quick subset" : ""));
  }
  return selected;
}

}  // namespace perf
