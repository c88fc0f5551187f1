// What every runtime call does around its own work: locking, faults and the error code.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "audit.h"
#include "faults.h"
#include "hip/hip_runtime.h"

namespace hiphost {

struct Rejection {
  hipError_t error;
};

inline void require(bool condition, hipError_t error = hipErrorInvalidValue) {
  if (!condition) {
    throw Rejection{error};
  }
}

// Makes the call return hipErrorNotSupported unless `condition` holds. It is for a use that a GPU
// allows and the host platform lacks. `use` follows the call's name, as in "with an array".
void requireImplemented(bool condition, std::string_view use);

// Rejects a null pointer to a call's output, and otherwise returns that output.
template <typename T>
T& answer(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Runs `body` under the runtime's lock. A fault may name the call or its `subject`, a kernel.
hipError_t call(std::string_view api, const std::function<void()>& body,
                std::string_view subject = {});

// Returns the faults that apply to the work of the call in progress.
Damage damageOfThisCall();

// Owns the live objects of one kind, such as streams, and rejects a handle to any other.
template <typename T>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}
  ~Handles() { auditUnreleased(kind_, objects_.size() - builtIn_); }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  // Adds an object that the runtime makes by itself, and that a program need not destroy.
  T* addBuiltIn(T object) {
    ++builtIn_;
    return add(std::move(object));
  }
  T* add(T object) {
    auto owner = std::make_shared<T>(std::move(object));
    return (objects_[owner.get()] = owner).get();
  }
  std::shared_ptr<T> find(const T* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), hipErrorInvalidHandle);
    return found->second;
  }
  void remove(const T* handle) { require(objects_.erase(handle) == 1, hipErrorInvalidHandle); }
  const auto& all() const { return objects_; }

 private:
  const char* kind_;
  size_t builtIn_ = 0;
  std::map<const T*, std::shared_ptr<T>> objects_;
};

}  // namespace hiphost
