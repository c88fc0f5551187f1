#include "run/thrown.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "perf/check.h"
#include "perf/detail/text.h"

namespace perf {
namespace {

std::string thrownTypeName() {
  const char* mangled = abi::__cxa_current_exception_type()->name();
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
}

}  // namespace

std::string describeThrown() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return outOfHostMemory;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text != nullptr ? text : "the benchmark threw a null pointer";
  } catch (hipError_t error) {
    return "the benchmark threw the HIP error " + errorText(error);
  } catch (int number) {
    return format("the benchmark threw the number %d", number);
  } catch (...) {
    return "the benchmark threw a value of the type " + thrownTypeName();
  }
}

}  // namespace perf
