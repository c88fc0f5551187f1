#include "perf/name.h"

#include <algorithm>
#include <cmath>

#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

std::string spellingOf(const Axis& axis) {
  if (!axis.amount) {
    return axis.text;
  }
  const double amount = *axis.amount;
  if (!std::isfinite(amount)) {
    throw Failure("the axis " + axis.name + " has no finite value");
  }
  const bool wholeBytes = axis.unit == "B" && amount >= 0 && amount == std::floor(amount);
  return wholeBytes ? formatBytes(static_cast<size_t>(amount))
                    : format("%.15g", amount) + axis.unit;
}

}  // namespace

Name::Part::Part(const char* text) : Part(std::string(text)) {}
Name::Part::Part(std::string text) : Part(Axis{"", std::move(text), std::nullopt, ""}) {}
Name::Part::Part(size_t bytes)
    : text(formatBytes(bytes)), axis{"", "", static_cast<double>(bytes), "B"} {}
Name::Part::Part(Axis axis) : text(spellingOf(axis)), axis(std::move(axis)) {}

Name::Part Name::Part::as(const std::string& spelling) const {
  Part part = *this;
  part.text = spelling;
  if (const size_t place = spelling.find("{}"); place != std::string::npos) {
    part.text.replace(place, 2, text);
  }
  return part;
}

Name::Name(std::initializer_list<Part> parts) { append(parts); }

Name Name::then(std::initializer_list<Part> parts) const {
  Name name = *this;
  name.append(parts);
  return name;
}

bool Name::hasAxis(const std::string& name) const {
  return std::any_of(axes_.begin(), axes_.end(),
                     [&](const Axis& axis) { return axis.name == name; });
}

void Name::append(std::initializer_list<Part> parts) {
  for (const Part& part : parts) {
    if (!text_.empty() && !part.text.empty()) {
      text_ += '/';
    }
    text_ += part.text;

    Axis axis = part.axis;
    if (!axis.amount && axis.text.empty()) {
      continue;
    }
    if (axis.name.empty()) {
      axis.name = axis.amount && !hasAxis("bytes") ? "bytes"
                  : axes_.empty()                  ? "family"
                                                   : format("part%zu", axes_.size() + 1);
    }
    if (hasAxis(axis.name)) {
      throw Failure(format("the case %s has two axes named %s", text_.c_str(), axis.name.c_str()));
    }
    axes_.push_back(std::move(axis));
  }
}

Name Name::quickIf(bool condition) const {
  Name name = *this;
  name.inQuickSet_ = inQuickSet_ && condition;
  return name;
}

Name Name::smokeIf(bool condition) const {
  Name name = *this;
  name.suitsSmokeTest_ = suitsSmokeTest_ && condition;
  return name;
}

}  // namespace perf
