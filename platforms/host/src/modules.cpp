#include <dlfcn.h>

#include <cstdlib>

#include "call.h"
#include "devices.h"
#include "launches.h"

namespace hiphost {

struct ModuleKernel {
  void (*entry)(void*);
  std::shared_ptr<void> library;  // which a queued launch keeps loaded
  int device;
};

struct Module {
  std::shared_ptr<void> library;
  int device;
  std::map<void*, ModuleKernel*> kernels;  // by address
};

}  // namespace hiphost

using namespace hiphost;

namespace {

Handles<Module> loadedModules("module");
Handles<ModuleKernel> moduleKernels("module function");

}  // namespace

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return call(__func__, [&] {
    require(module != nullptr && path != nullptr);
    // dlopen would look for a bare name among the system's libraries.
    const std::unique_ptr<char, void (*)(void*)> file(realpath(path, nullptr), std::free);
    require(file != nullptr, hipErrorFileNotFound);
    void* library = dlopen(file.get(), RTLD_NOW | RTLD_LOCAL);
    require(library != nullptr);
    *module = loadedModules.add({{library, dlclose}, currentDevice(), {}});
  });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return call(__func__, [&] {
    const std::shared_ptr<Module> loaded = loadedModules.find(module);
    for (const auto& [address, kernel] : loaded->kernels) {
      moduleKernels.remove(kernel);
    }
    loadedModules.remove(module);
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* kernel, hipModule_t module, const char* name) {
  return call(__func__, [&] {
    require(kernel != nullptr && name != nullptr);
    const std::shared_ptr<Module> loaded = loadedModules.find(module);
    void* address = dlsym(loaded->library.get(), name);
    require(address != nullptr, hipErrorNotFound);
    ModuleKernel*& known = loaded->kernels[address];
    if (known == nullptr) {
      known = moduleKernels.add(
          {reinterpret_cast<void (*)(void*)>(address), loaded->library, loaded->device});
    }
    *kernel = known;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned gridX, unsigned gridY,
                                 unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                                 unsigned sharedBytes, hipStream_t stream, void** arguments,
                                 void** extra) {
  return call(__func__, [&] {
    const std::shared_ptr<ModuleKernel> found = moduleKernels.find(kernel);
    require(found->device == currentDevice(), hipErrorInvalidHandle);
    const bool oneThread = (gridX | gridY | gridZ | blockX | blockY | blockZ) == 1;
    requireImplemented(oneThread && arguments != nullptr && extra == nullptr,
                       "except for one thread and one argument");
    enqueueKernel({{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream},
                  bindKernel([found](void* pointer) { found->entry(pointer); },
                             *static_cast<void**>(arguments[0])));
  });
}
