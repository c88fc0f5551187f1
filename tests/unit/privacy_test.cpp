#include "output/privacy.h"

#include <gtest/gtest.h>

namespace perf {
namespace {

TEST(CompilerFlags, KeepWhatAffectsSpeed) {
  const std::string flags = "-O3 -DNDEBUG -DLEVEL=2 -march=native -std=c++17 --offload-arch=gfx90a";
  EXPECT_EQ(shownCompilerFlags(flags), flags);
}

TEST(CompilerFlags, HideWhatMayBeASecret) {
  EXPECT_EQ(shownCompilerFlags("-DTOKEN=abc -D KEY=abc -DPASS=\"a b\" -Wp,-DKEY=abc -g"),
            "-DTOKEN=(hidden) -D (hidden) -DPASS=(hidden) (hidden) (hidden) -g");
}

}  // namespace
}  // namespace perf
