#include "machine/memory_limit.h"

#include <cstdlib>
#include <string_view>

#include "perf/chips.h"

namespace perf {
namespace {

// amdgpu reports this clock when it cannot read the real one, as in some virtual machines.
constexpr int placeholderKilohertz = 100'000;

// A partition of an MI300 or MI350 reports the whole card's clock and bus, but only the compute
// units of its own dies. Its equal share is what it can count on when all partitions are busy.
// Beside an idle neighbour it can reach more, and is then flagged over-limit.
double shareOfDies(int computeUnits, int computeUnitsOfDie, int diesOfCard) {
  const int dies = computeUnits / computeUnitsOfDie;
  const bool isEqualPart =
      dies > 0 && computeUnits % computeUnitsOfDie == 0 && diesOfCard % dies == 0;
  return isEqualPart ? 1.0 * dies / diesOfCard : 0;
}

// A MIG instance reports its own part of the bus. But one named like "MIG 1c.3g.20gb" has only some
// of the multiprocessors that go with that part, which may be too few to fill it.
bool isPartOfMigInstance(std::string_view name) {
  const size_t mig = name.find(" MIG ");
  return mig != std::string_view::npos && name.find("c.", mig) != std::string_view::npos;
}

// Returns the share of the reported bus that the device can count on, or 0 if it is not known.
double shareOfBus(const Hardware& hardware, bool isIntegrated) {
  const std::string_view chip = platform::chipOf(hardware.architecture);
  if (chip == "gfx942" || chip == "gfx950") {
    // An MI300A has six dies, and not every runtime calls it integrated.
    const bool hasSixDies = isIntegrated || hardware.name.find("MI300A") != std::string::npos;
    return shareOfDies(hardware.computeUnits, chip == "gfx942" ? 38 : 32, hasSixDies ? 6 : 8);
  }
  // Any other integrated GPU has the host's memory, whose clock and bus it does not know well.
  if (isIntegrated) {
    return 0;
  }
  // With this variable an integrated Radeon poses as a card, although its memory is not GDDR6.
  const bool mayBePosing =
      chip.substr(0, 4) == "gfx1" && std::getenv("HSA_OVERRIDE_GFX_VERSION") != nullptr;
  return mayBePosing || isPartOfMigInstance(hardware.name) ? 0 : 1;
}

}  // namespace

bool isMi300a(std::string_view name, std::string_view architecture, double computeUnits) {
  return name.find("MI300A") != std::string_view::npos ||
         (platform::chipOf(architecture) == "gfx942" && computeUnits == 228);
}

double memoryLimit(const Hardware& hardware, int clockKilohertz, int busBits, bool isIntegrated) {
  if (clockKilohertz <= placeholderKilohertz) {
    return 0;
  }
  const int transfers = platform::memoryTransfersPerClock(hardware.architecture);
  return 1e3 * clockKilohertz * transfers * busBits / 8 * shareOfBus(hardware, isIntegrated);
}

}  // namespace perf
