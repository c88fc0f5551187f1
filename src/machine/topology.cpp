#include "machine/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <memory>

#include "perf/detail/numa.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "run/process_state.h"

namespace perf {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load() {
  hwloc_topology_t raw = nullptr;
  Topology loaded(hwloc_topology_init(&raw) == 0 ? raw : nullptr, hwloc_topology_destroy);
  if (loaded) {
    // Leave out hwloc's "pci" plugin. Linux lists the devices itself, and the plugin only adds
    // their names, whose memory it leaks.
    hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "pci");
  }
  if (loaded &&
      (hwloc_topology_set_type_filter(raw, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL) != 0 ||
       hwloc_topology_load(raw) != 0)) {
    loaded.reset();
  }
  return loaded;
}

// Returns the machine's topology, or null if it cannot be read.
hwloc_topology_t topology() {
  static const Topology own =
      hipperfProcessState->topology == nullptr ? load() : Topology(nullptr, hwloc_topology_destroy);
  static void* const shared =
      own ? hipperfProcessState->topology = own.get() : hipperfProcessState->topology;
  return static_cast<hwloc_topology_t>(shared);
}

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap newBitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

// If the user chose a policy, `nodes` receives the nodes from which it takes memory.
bool userChoseMemoryPolicy(const Bitmap& nodes) {
  hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
  hwloc_get_membind(topology(), nodes.get(), &policy,
                    HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
  return policy != HWLOC_MEMBIND_DEFAULT && policy != HWLOC_MEMBIND_FIRSTTOUCH;
}

// Returns the NUMA nodes that have CPUs. A node of memory alone, such as that of a GH200's GPU, has
// no CPUs in hwloc, or else those of the node beside it. Linux numbers it after that node.
std::vector<hwloc_obj_t> nodesWithCpus() {
  std::map<unsigned, hwloc_obj_t> all;
  for (hwloc_obj_t node = nullptr;
       (node = hwloc_get_next_obj_by_type(topology(), HWLOC_OBJ_NUMANODE, node)) != nullptr;) {
    all[node->os_index] = node;
  }
  std::vector<hwloc_obj_t> nodes;
  const Bitmap taken = newBitmap();
  for (const auto& [number, node] : all) {
    if (hwloc_bitmap_isincluded(node->complete_cpuset, taken.get()) == 0 || all.size() == 1) {
      nodes.push_back(node);
      hwloc_bitmap_or(taken.get(), taken.get(), node->complete_cpuset);
    }
  }
  return nodes;
}

}  // namespace

std::vector<int> numaNodes() {
  if (topology() == nullptr) {
    throw Failure("cannot read this machine's NUMA nodes");
  }
  const std::vector<hwloc_obj_t> nodes = nodesWithCpus();
  std::vector<int> numbers;
  for (hwloc_obj_t node : nodes) {
    // Nodes without memory are left out. A machine's only node is always kept, even where the
    // system does not say how much memory it has.
    if (node->attr->numanode.local_memory > 0 || nodes.size() == 1) {
      numbers.push_back(static_cast<int>(node->os_index));
    }
  }
  return numbers;
}

std::optional<int> numaNodeOfDevice(const std::string& pciAddress) {
  if (topology() == nullptr) {
    return std::nullopt;
  }
  hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology(), pciAddress.c_str());
  hwloc_obj_t nearest = device != nullptr ? hwloc_get_non_io_ancestor_obj(topology(), device)
                                          : hwloc_get_root_obj(topology());
  const std::vector<hwloc_obj_t> nodes = nodesWithCpus();
  std::vector<int> near;
  for (hwloc_obj_t node : nodes) {
    if (hwloc_bitmap_isset(nearest->nodeset, node->os_index) != 0) {
      near.push_back(static_cast<int>(node->os_index));
    }
  }
  const bool isUnclear = near.empty() || (nodes.size() > 1 && near.size() == nodes.size());
  return isUnclear ? std::nullopt : std::optional(near.front());
}

std::optional<std::string> bindToNumaNode(int node) {
  if (nodesWithCpus().size() == 1) {
    return std::nullopt;
  }
  hwloc_obj_t target = hwloc_get_numanode_obj_by_os_index(topology(), node);
  const Bitmap cpus = newBitmap();
  // Keep to the CPUs that a launcher or the user has allowed, and choose the node's among them.
  if (target == nullptr || hwloc_get_cpubind(topology(), cpus.get(), HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_bitmap_and(cpus.get(), cpus.get(), target->cpuset) != 0 ||
      hwloc_bitmap_iszero(cpus.get()) != 0) {
    return "this process may use no CPU of that node";
  }
  if (hwloc_set_cpubind(topology(), cpus.get(), HWLOC_CPUBIND_THREAD) != 0) {
    return format("cannot bind the thread: %s", std::strerror(errno));
  }
  if (const Bitmap chosen = newBitmap(); userChoseMemoryPolicy(chosen)) {
    if (hwloc_bitmap_isequal(chosen.get(), target->nodeset) != 0) {
      return std::nullopt;
    }
    return "the memory policy that this process was given stays as it is";
  }
  if (hwloc_set_membind(topology(), target->nodeset, HWLOC_MEMBIND_BIND,
                        HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) != 0) {
    return format("cannot bind memory: %s", std::strerror(errno));
  }
  return std::nullopt;
}

std::string cpuModel() {
  hwloc_obj_t package =
      topology() != nullptr ? hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PACKAGE, 0) : nullptr;
  const char* model =
      package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  return model != nullptr ? model : "";
}

size_t hostLastLevelCacheBytes() {
  size_t bytes = 0;
  hwloc_obj_t object =
      topology() != nullptr ? hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PU, 0) : nullptr;
  for (; object != nullptr; object = object->parent) {
    if (hwloc_obj_type_is_dcache(object->type) != 0) {
      bytes = std::max<size_t>(bytes, object->attr->cache.size);
    }
  }
  return bytes;
}

}  // namespace perf
