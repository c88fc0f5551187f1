// Measures the time to launch a one-thread kernel on the null stream, with each launch call and
// with several sizes of kernel arguments.
//
// A `single` case waits after each launch, and a `batch` case after 64. Each is timed by the host's
// clock and by events, and the figure is for one launch. Every kernel makes one atomic addition,
// even the one without arguments, so that a lost launch fails the case.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "perf/perf.h"

using Word = unsigned long long;

// Every launch adds to this tally. A lost launch, or one with wrong arguments, gives a wrong sum.
__device__ Word launchTally;

namespace {

constexpr size_t launchesPerBatch = 64;
// This payload and one pointer just fit in the 4 KiB that a kernel's arguments may take.
constexpr size_t maxPayloadBytes = 4080;

template <size_t bytes>
struct Payload {
  Word words[bytes / sizeof(Word)];
};

__global__ void withoutArguments() { atomicAdd(&launchTally, Word{1}); }

template <size_t bytes>
__global__ void withPayload(Payload<bytes> payload, Word* tally) {
  atomicAdd(tally, payload.words[0] + payload.words[bytes / sizeof(Word) - 1]);
}

struct Kernel {
  size_t payloadBytes;
  const void* address;
  void (*launchByChevrons)(void** arguments);
};

Kernel kernelWithoutArguments() {
  return {0, perf::platform::kernelAddress(withoutArguments),
          [](void** /*arguments*/) { withoutArguments<<<1, 1>>>(); }};
}

template <size_t bytes>
Kernel kernelWithPayload() {
  return {bytes, perf::platform::kernelAddress(withPayload<bytes>), [](void** arguments) {
            withPayload<bytes><<<1, 1>>>(*static_cast<Payload<bytes>*>(arguments[0]),
                                         *static_cast<Word**>(arguments[1]));
          }};
}

struct Launch {
  const Kernel& kernel;
  void** arguments;
  hipEvent_t start;
  hipEvent_t stop;
};

enum class Kind { plain, cooperative, takesEvents };

struct Api {
  const char* name;
  Kind kind;
  void (*call)(const Launch&);
};

constexpr Api apis[] = {
    {"triple-chevron", Kind::plain,
     [](const Launch& l) {
       l.kernel.launchByChevrons(l.arguments);
       perf::checkHip(hipGetLastError(), "kernel<<<1, 1>>>", __FILE__, __LINE__);
     }},
    {"hipLaunchKernel", Kind::plain,
     [](const Launch& l) {
       HIPCHECK(hipLaunchKernel(l.kernel.address, dim3(1), dim3(1), l.arguments, 0, nullptr));
     }},
    {"hipLaunchCooperativeKernel", Kind::cooperative,
     [](const Launch& l) {
       HIPCHECK(
           hipLaunchCooperativeKernel(l.kernel.address, dim3(1), dim3(1), l.arguments, 0, nullptr));
     }},
    {"hipExtLaunchKernel", Kind::takesEvents,
     [](const Launch& l) {
       HIPCHECK(hipExtLaunchKernel(l.kernel.address, dim3(1), dim3(1), l.arguments, 0, nullptr,
                                   l.start, l.stop, 0));
     }},
};

struct Mode {
  const char* name;
  size_t launches;  // the number of launches before each wait
  bool byEvents;
};

constexpr Mode modes[] = {
    {"single", 1, false},
    {"single", 1, true},
    {"batch", launchesPerBatch, false},
    {"batch", launchesPerBatch, true},
};

// Holds a kernel's arguments, which differ from launch to launch, and the tally that they must
// give.
class Arguments : perf::NotCopied {
 public:
  explicit Arguments(size_t payloadBytes) : words_(payloadBytes / sizeof(Word)) {
    HIPCHECK(hipGetSymbolAddress(&tally_, HIP_SYMBOL(launchTally)));
  }

  void** pointers() { return pointers_; }

  void prepareNextLaunch() {
    if (words_.empty()) {
      ++expected_;
    } else {
      words_.back() = ++words_.front();
      expected_ += 2 * words_.front();
    }
  }

  void clearTally() {
    expected_ = 0;
    HIPCHECK(hipMemset(tally_, 0, sizeof(Word)));
    HIPCHECK(hipStreamSynchronize(nullptr));
  }

  void checkTally() const {
    Word found = 0;
    HIPCHECK(hipMemcpy(&found, tally_, sizeof found, hipMemcpyDeviceToHost));
    if (found != expected_) {
      perf::failVerification("the launches added up to %llu, expected %llu", found, expected_);
    }
  }

 private:
  std::vector<Word> words_;
  void* tally_ = nullptr;
  void* pointers_[2] = {words_.data(), static_cast<void*>(&tally_)};
  Word expected_ = 0;
};

void measure(perf::Case& c, const Api& api, const Kernel& kernel, const Mode& mode) {
  perf::skipUnless(api.kind != Kind::takesEvents || perf::platform::hasExtCalls,
                   "needs a call that only AMD's runtime has");
  perf::skipUnless(
      api.kind != Kind::cooperative || perf::device().properties.cooperativeLaunch != 0,
      "needs cooperative launches");
  const perf::Event start;
  const perf::Event stop;
  Arguments arguments(kernel.payloadBytes);
  const auto launch = [&] {
    arguments.prepareNextLaunch();
    api.call({kernel, arguments.pointers(), start, stop});
  };

  c.expect([&] { arguments.clearTally(); }, [&] { arguments.checkTally(); });
  if (!mode.byEvents) {
    const size_t launches = perf::repeats(mode.launches);
    c.setOperationsPerCall(launches);
    c.timeOnHost([&] {
      for (size_t launched = 0; launched < launches; ++launched) {
        launch();
      }
      HIPCHECK(hipStreamSynchronize(nullptr));
    });
  } else if (api.kind == Kind::takesEvents && mode.launches == 1) {
    c.timeCustom(
        [&] {
          launch();
          HIPCHECK(hipEventSynchronize(stop));
          return perf::elapsedSeconds(start, stop);
        },
        perf::Timer::events);
  } else {
    c.setBatch(mode.launches);
    c.timeOn(nullptr, launch);
  }
}

perf::Name nameOf(const Api& api, const Kernel& kernel, const Mode& mode) {
  const size_t bytes = kernel.payloadBytes;
  return perf::Name{perf::axis("api", api.name),
                    bytes == 0 ? perf::axis("arguments", "none").as("no-arguments")
                               : perf::axis("argument_bytes", bytes, "B"),
                    perf::axis("mode", mode.name),
                    perf::axis("clock", mode.byEvents ? "events" : "host-clock")}
      .quickIf(bytes == maxPayloadBytes || (bytes == 0 && &mode == &modes[0]))
      .smokeIf(bytes == 0 || bytes == maxPayloadBytes);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const Kernel kernels[] = {kernelWithoutArguments(), kernelWithPayload<16>(),
                              kernelWithPayload<256>(), kernelWithPayload<maxPayloadBytes>()};
    for (const Api& api : apis) {
      for (const Kernel& kernel : kernels) {
        for (const Mode& mode : modes) {
          suite.run(nameOf(api, kernel, mode),
                    [&](perf::Case& c) { measure(c, api, kernel, mode); });
        }
      }
    }
  });
}
