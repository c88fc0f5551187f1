// Stands in for an older NVML, which lacks the newest names of two functions. Its GPU has no power
// meter. A test changes the variables through dlsym.
#include <cstdint>
#include <cstdio>
#include <map>
#include <string_view>
#include <utility>

extern "C" {

unsigned long long mockReasons = 0;
unsigned long long mockReasonsOnce = 0;  // the next reading alone has these too
unsigned mockCoreMegahertz = 1980;
unsigned mockInitFlags = 0;
bool mockNeedsAttaching = false;
bool mockRemapsRows = true;
// The values of the fields, by their ID and their link. Any other field is not supported.
std::map<std::pair<unsigned, unsigned>, uint32_t> mockFields;

int nvmlInitWithFlags(unsigned flags) {
  mockInitFlags = flags;
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
  *device = &mockReasons;
  const bool hidden = mockNeedsAttaching && mockInitFlags != 0;
  return !hidden && std::string_view(address) == "0000:1b:00.0" ? 0 : 6;
}

static int answer(const void* device, unsigned* result, unsigned value) {
  *result = value;
  return device == &mockReasons ? 0 : 2;
}

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* result) {
  const unsigned clocks[] = {1, mockCoreMegahertz, 3201};
  return answer(device, result, clocks[clock]);
}
int nvmlDeviceGetMaxClockInfo(void* device, int clock, unsigned* result) {
  return answer(device, result, clock == 1 ? 2000 : 1);
}
int nvmlDeviceGetTemperature(void* device, int /*sensor*/, unsigned* result) {
  return answer(device, result, 41);
}
int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* /*result*/) { return 3; }
int nvmlDeviceGetEnforcedPowerLimit(void* device, unsigned* result) {
  return answer(device, result, 700'500);
}
int nvmlDeviceGetPowerManagementDefaultLimit(void* device, unsigned* result) {
  return answer(device, result, 750'000);
}
int nvmlDeviceGetTotalEccErrors(void* /*device*/, int type, int period, unsigned long long* count) {
  *count = (type == 0 ? 5 : 1) + 100ULL * period;
  return 0;
}
int nvmlDeviceGetRemappedRows(void* /*device*/, unsigned* corrected, unsigned* uncorrected,
                              unsigned* pending, unsigned* failed) {
  *corrected = 4;
  *uncorrected = 2;
  *pending = 0;
  *failed = 1;
  return mockRemapsRows ? 0 : 3;
}
int nvmlDeviceGetPcieReplayCounter(void* device, unsigned* result) {
  return answer(device, result, 17);
}
int nvmlDeviceGetNvLinkState(void* device, unsigned link, unsigned* isActive) {
  return link < 2 ? answer(device, isActive, link) : 3;
}
// A field has ten words: its ID, its link, two times, its type, its error and its value.
int nvmlDeviceGetFieldValues(void* /*device*/, int count, void* fields) {
  for (auto* words = static_cast<uint32_t*>(fields); count > 0; --count, words += 10) {
    const auto found = mockFields.find({words[0], words[1]});
    words[6] = 1;
    words[7] = found != mockFields.end() ? 0 : 3;
    words[8] = found != mockFields.end() ? found->second : 99;
    words[9] = 99;  // A value of 32 bits leaves this half undefined.
  }
  return 0;
}
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = &mockFields;
  return std::string_view(uuid) == "MIG-56" ? 0 : 6;
}
int nvmlDeviceGetUUID(void* device, char* text, unsigned length) {
  return std::snprintf(text, length, device == &mockFields ? "MIG-56" : "GPU-1234") < 0 ? 999 : 0;
}
int nvmlSystemGetDriverVersion(char* text, unsigned length) {
  return std::snprintf(text, length, "580.95.05") < 0 ? 999 : 0;
}
int nvmlDeviceGetUtilizationRates(void* device, unsigned* rates) {
  rates[1] = 12;
  return answer(device, rates, 87);
}
int nvmlDeviceGetComputeRunningProcesses_v2(void* device, unsigned* count, void* /*entries*/) {
  if (device == &mockFields) {
    *count = 1;
    return 0;
  }
  return *count < 2 ? 7 : answer(device, count, 2);
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  *reasons = mockReasons | std::exchange(mockReasonsOnce, 0);
  return 0;
}
}
