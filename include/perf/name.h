// The name of a case, and the axes that say what the case is.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace perf {

// One property in which the cases of a program differ. Its value is either a text that names a
// kind, as in direction=H2D, or an amount, as in bytes=4096.
struct Axis {
  std::string name;
  std::string text;
  std::optional<double> amount;
  std::string unit;  // The unit of an amount is "B" for bytes, and empty for a count.
};

// A name is a list of parts, which it joins with '/'. Each part declares one axis:
//
//   perf::Name{"graph", perf::axis("shape", "chain"), perf::axis("nodes", 1000)}
//
// is named graph/chain/1000, and has the axes family=graph, shape=chain and nodes=1000.
class Name {
 public:
  struct Part {
    // A bare text is the axis `family` in the first place, and `part2`, `part3`... in later ones.
    Part(const char* text);
    Part(std::string text);
    // A bare size is the axis `bytes`.
    Part(size_t bytes);
    explicit Part(Axis axis);

    // Changes how the part reads in the name. "{}" stands for the value, as in "{}-streams".
    Part as(const std::string& spelling) const;
    // Keeps the axis, and leaves the part out of the name.
    Part hidden() const { return as(""); }

    std::string text;
    Axis axis;
  };

  // A part whose value is an empty text is left out.
  Name(std::initializer_list<Part> parts);

  // Returns this name with more parts at its end.
  Name then(std::initializer_list<Part> parts) const;

  // --quick runs a case unless a condition given here is false.
  Name quickIf(bool condition) const;
  // Of the cases that differ only in their amounts, --smoke runs the smallest. A false condition
  // rules a case out, for example because it is too small to take the program's real code path.
  Name smokeIf(bool condition) const;

  const std::string& text() const { return text_; }
  const std::vector<Axis>& axes() const { return axes_; }
  bool inQuickSet() const { return inQuickSet_; }
  bool suitsSmokeTest() const { return suitsSmokeTest_; }

 private:
  void append(std::initializer_list<Part> parts);
  bool hasAxis(const std::string& name) const;

  std::string text_;
  std::vector<Axis> axes_;
  bool inQuickSet_ = true;
  bool suitsSmokeTest_ = true;
};

inline Name::Part axis(std::string name, std::string text) {
  return Name::Part(Axis{std::move(name), std::move(text), std::nullopt, ""});
}

// Declares an axis with an amount. In the name, 4096 with the unit "B" reads 4KiB, 5 with "us"
// reads 5us, and a count without a unit is a plain number.
template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
Name::Part axis(std::string name, Number amount, std::string unit = "") {
  return Name::Part(Axis{std::move(name), "", static_cast<double>(amount), std::move(unit)});
}

// Declares the axis `gpu`, which reads gpu0 in the name. Its value is a text, because a GPU's
// number identifies it and is not an amount.
inline Name::Part gpuAxis(int device, std::string name = "gpu") {
  return axis(std::move(name), std::to_string(device)).as("gpu{}");
}

}  // namespace perf
