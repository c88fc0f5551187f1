// Names, their axes, and the cases that --smoke picks by them.
#include "perf/name.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "cli/selection.h"
#include "machine/device_code.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "support.h"

namespace perf {
namespace {

std::string axesOf(const Name& name) {
  std::string text;
  for (const Axis& axis : name.axes()) {
    text +=
        axis.name + "=" + (axis.amount ? format("%g", *axis.amount) : axis.text) + axis.unit + " ";
  }
  return text;
}

TEST(Name, AnAmountReadsInItsOwnUnit) {
  const Name name{"graph", axis("nodes", 1000), axis("delay", 2.5, "us"), axis("block", 4096, "B")};
  EXPECT_EQ(name.text(), "graph/1000/2.5us/4KiB");
  EXPECT_EQ(axesOf(name), "family=graph nodes=1000 delay=2.5us block=4096B ");
}

TEST(Name, BarePartsGetAxesByTheirPlace) {
  const Name name{"copy", "", "H2D", size_t{4096}, size_t{8}};
  EXPECT_EQ(name.text(), "copy/H2D/4KiB/8B");
  EXPECT_EQ(axesOf(name), "family=copy part2=H2D bytes=4096B part4=8B ");
}

TEST(Name, ASpellingChangesTheNameAlone) {
  const Name name{axis("streams", 2).as("{}-streams"), axis("rows", 32).hidden(), gpuAxis(1)};
  EXPECT_EQ(name.text(), "2-streams/gpu1");
  EXPECT_EQ(axesOf(name), "streams=2 rows=32 gpu=1 ");
}

TEST(Name, AnAxisThatNoFileCouldHoldIsRefused) {
  const auto twice = [] { return Name{axis("n", 1), axis("n", 2)}; };
  EXPECT_PRED2(contains, messageOf<Failure>(twice), "two axes named n");
  EXPECT_PRED2(contains, messageOf<Failure>([] { return axis("n", NAN); }), "no finite value");
}

TEST(SmokeSelection, TakesTheSmallestSuitableCaseOfEachKind) {
  std::mt19937 random(1);
  Options options;
  options.smoke = true;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Name> cases;
    std::map<std::string, std::pair<unsigned, int>> smallest;
    for (int index = 0; index < 20; ++index) {
      const std::string kind = std::to_string(random() % 4);
      const unsigned amount = random() % 10;
      const bool suitable = index == 0 || random() % 3 != 0;
      cases.push_back(Name{kind, axis("count", amount)}.smokeIf(suitable));
      if (suitable && (smallest.count(kind) == 0 || amount < smallest[kind].first)) {
        smallest[kind] = {amount, index};
      }
    }
    const std::vector<int> selected = selectCases(cases, options);
    ASSERT_EQ(selected.size(), smallest.size());
    for (const int index : selected) {
      EXPECT_EQ(index, smallest[cases[index].axes()[0].text].second);
    }
  }
}

TEST(Architectures, ATargetMayLeaveOutFeaturesButNotContradictThem) {
  const std::string device = "gfx942:sramecc+:xnack-";
  for (const char* target : {"gfx942", "gfx942:xnack-", "gfx942:sramecc+:xnack-"}) {
    EXPECT_TRUE(namesArchitecture({"gfx1100", target}, device)) << target;
  }
  for (const char* target : {"gfx94", "gfx950", "gfx942:xnack+", "gfx9-4-generic"}) {
    EXPECT_FALSE(namesArchitecture({target}, device)) << target;
  }
  EXPECT_FALSE(namesArchitecture({}, device));
}

}  // namespace
}  // namespace perf
