#include "output/run_record.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace perf {
namespace {

using Json = nlohmann::ordered_json;

// Converts to nanoseconds, and rounds to picoseconds to keep the file short.
double nanoseconds(double seconds) { return std::round(seconds * 1e12) / 1e3; }

template <typename Number>
Json nullIfZero(Number number) {
  return number == 0 ? Json() : Json(number);
}

template <typename Value>
Json nullIfAbsent(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json nullIfEmpty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json linkJson(const PciLink& link) {
  if (link.lanes == 0) {
    return {};
  }
  return {{"gigatransfers_per_second", link.gigatransfersPerSecond},
          {"lanes", link.lanes},
          {"max_lanes", nullIfZero(link.maxLanes)},
          {"max_gigatransfers_per_second", nullIfZero(link.maxGigatransfersPerSecond)},
          {"slot_lanes", nullIfZero(link.slotLanes)},
          {"bytes_per_second", link.bytesPerSecond()}};
}

Json deviceJson(const Hardware& device, const std::string& uuid) {
  return {{"id", device.id},
          {"name", device.name},
          {"uuid", nullIfEmpty(uuid)},
          {"architecture", device.architecture},
          {"pci_address", device.pciAddress},
          {"link", linkJson(device.link)},
          {"numa_node", nullIfAbsent(device.numaNode)},
          {"compute_units", device.computeUnits},
          {"memory_bytes", device.memoryBytes},
          {"memory_bytes_per_second", nullIfZero(device.memoryBytesPerSecond)},
          {"cache_bytes", nullIfZero(device.cacheBytes)}};
}

Json buildJson(const Build& build) {
  return {{"type", build.type},
          {"compiler", build.compiler},
          {"flags", build.flags},
          {"optimized", build.optimized}};
}

Json gpuStateJson(const GpuState& state, std::optional<int> processes) {
  return {{"core_mhz", nullIfAbsent(state.coreMegahertz)},
          {"max_core_mhz", nullIfAbsent(state.maxCoreMegahertz)},
          {"memory_mhz", nullIfAbsent(state.memoryMegahertz)},
          {"celsius", nullIfAbsent(state.celsius)},
          {"watts", nullIfAbsent(state.watts)},
          {"power_cap_watts", nullIfAbsent(state.powerCapWatts)},
          {"processes", nullIfAbsent(processes)}};
}

Json machineJson(const Machine& machine) {
  return {{"cpu", nullIfEmpty(machine.cpu)},
          {"kernel", nullIfEmpty(machine.kernel)},
          {"usable_cpus", machine.usableCpus},
          {"cpu_quota", nullIfAbsent(machine.cpuQuota)}};
}

Json meanClockOf(const std::vector<BurnPoint>& burn) {
  double sum = 0;
  int count = 0;
  for (const BurnPoint& point : burn) {
    sum += point.state.coreMegahertz.value_or(0);
    count += point.state.coreMegahertz ? 1 : 0;
  }
  return count > 0 ? Json(std::round(sum / count)) : Json();
}

Json readingsJson(const CheckupReadings& readings) {
  const GpuCounts& counts = readings.counts;
  const GpuCounts& atStart = readings.countsAtStart;
  const GpuCondition& condition = readings.condition;
  const auto growth = [](std::optional<double> from, std::optional<double> to) {
    return from && to ? Json(std::max(*to - *from, 0.0)) : Json();
  };
  return {
      {"gigatransfers_per_second", nullIfZero(readings.linkUnderLoad.gigatransfersPerSecond)},
      {"lanes", nullIfZero(readings.linkUnderLoad.lanes)},
      {"throttled_by", nullIfEmpty(readings.throttledBy)},
      {"throttling_known", readings.throttlingKnown},
      {"default_power_cap_watts", nullIfAbsent(readings.defaultPowerCapWatts)},
      {"corrected_errors", nullIfAbsent(counts.correctedErrors)},
      {"uncorrected_errors", nullIfAbsent(counts.uncorrectedErrors)},
      {"deferred_errors", nullIfAbsent(counts.deferredErrors)},
      {"new_corrected_errors", growth(atStart.correctedErrors, counts.correctedErrors)},
      {"new_uncorrected_errors", growth(atStart.uncorrectedErrors, counts.uncorrectedErrors)},
      {"new_deferred_errors", growth(atStart.deferredErrors, counts.deferredErrors)},
      {"lifetime_corrected_errors", nullIfAbsent(condition.lifetimeCorrectedErrors)},
      {"lifetime_uncorrected_errors", nullIfAbsent(condition.lifetimeUncorrectedErrors)},
      {"retired_memory", nullIfAbsent(condition.retiredMemory)},
      {"retirement_pending", nullIfAbsent(condition.retirementPending)},
      {"retirement_failed", nullIfAbsent(condition.retirementFailed)},
      {"recovery_action", nullIfAbsent(condition.recoveryAction)},
      {"pcie_replays", nullIfAbsent(counts.pcieReplays)},
      {"new_pcie_replays", growth(atStart.pcieReplays, counts.pcieReplays)},
      {"new_peer_link_errors", growth(atStart.peerLinkErrors, counts.peerLinkErrors)},
      {"new_peer_link_recoveries", growth(atStart.peerLinkRecoveries, counts.peerLinkRecoveries)},
      {"peer_links_up", nullIfAbsent(counts.peerLinksUp)},
      {"peer_links_down", nullIfAbsent(counts.peerLinksDown)},
      {"peer_links_lost", growth(counts.peerLinksUp, atStart.peerLinksUp)},
      {"peers_over_pcie", nullIfAbsent(condition.peersOverPcie)},
      {"other_processes", nullIfAbsent(readings.otherProcesses)},
      {"deep", readings.isDeep},
      {"expected_gpus", nullIfAbsent(readings.expectedGpus)},
      {"burn_seconds", nullIfAbsent(readings.burnSeconds)},
      {"burn_core_mhz", meanClockOf(readings.burn)}};
}

Json burnJson(const CheckupReadings& readings) {
  Json json = {{"method", readings.burnMethod}};
  for (const BurnPoint& point : readings.burn) {
    json["seconds"].push_back(std::round(point.seconds * 1e3) / 1e3);
    json["teraflops"].push_back(point.teraflops);
    json["core_mhz"].push_back(nullIfAbsent(point.state.coreMegahertz));
    json["watts"].push_back(nullIfAbsent(point.state.watts));
    json["celsius"].push_back(nullIfAbsent(point.state.celsius));
  }
  return json;
}

Json contextJson(const Context& context, const std::string& incompleteReason) {
  Json json = {{"hipperf_format", formatVersion},
               {"hipperf_version", HIPPERF_VERSION},
               {"platform", context.platform},
               {"is_gpu", context.platform != "host"},
               {"complete", incompleteReason.empty()},
               {"date", context.date},
               {"host_name", context.host},
               {"rank", context.rank},
               {"program", context.program},
               {"executable", context.commandLine.empty() ? "" : context.commandLine.front()},
               {"command_line", context.commandLine},
               {"quick", context.quick},
               {"smoke", context.smoke},
               {"device", deviceJson(context.device, context.identity.uuid)},
               {"device_count", context.deviceCount},
               {"numa_bound", context.numaBound},
               {"machine", machineJson(context.machine)},
               {"driver_release", nullIfEmpty(context.identity.driverRelease)},
               {"driver_version", context.driverVersion},
               {"runtime_version", context.runtimeVersion},
               {"header_version", nullIfZero(context.headerVersion)},
               {"runtime_library", context.runtimeLibrary},
               {"libraries", context.libraries},
               {"built_for", context.builtFor},
               {"build", buildJson(context.build)},
               {"gpu_state", gpuStateJson(context.gpuState, context.gpuProcesses)},
               {"environment", context.environment}};
  if (context.machine.ranks) {
    json["local_size"] = *context.machine.ranks;
  }
  if (context.checkupReadings) {
    json["checkup"] = readingsJson(*context.checkupReadings);
    if (!context.checkupReadings->burn.empty()) {
      json["burn"] = burnJson(*context.checkupReadings);
    }
  }
  if (!incompleteReason.empty()) {
    json["incomplete_reason"] = incompleteReason;
  }
  return json;
}

Json statisticsJson(const Summary& seconds) {
  return {{"median", nanoseconds(seconds.median)},
          {"median_low", nanoseconds(seconds.medianLow)},
          {"median_high", nanoseconds(seconds.medianHigh)},
          {"best", nanoseconds(seconds.best)},
          {"p10", nanoseconds(seconds.p10)},
          {"p99", nanoseconds(seconds.p99)},
          {"worst", nanoseconds(seconds.worst)},
          {"mean", nanoseconds(seconds.mean)},
          {"stddev", nanoseconds(seconds.deviation)}};
}

// A row starts with these keys, which say what case it is.
Json caseJson(const std::string& name, const std::string& program, std::optional<int> index,
              const std::vector<Axis>& axes) {
  Json row = {{"name", name},
              {"program", program},
              {"index", nullIfAbsent(index)},
              {"axes", Json::object()},
              {"axis_units", Json::object()}};
  for (const Axis& axis : axes) {
    const double amount = axis.amount.value_or(0);
    const bool whole = amount == std::floor(amount) && std::abs(amount) < 1e15;
    row["axes"][axis.name] = !axis.amount ? Json(axis.text)
                             : whole      ? Json(static_cast<int64_t>(amount))
                                          : Json(amount);
    if (!axis.unit.empty()) {
      row["axis_units"][axis.name] = axis.unit;
    }
  }
  return row;
}

Json metricsJson(const Result& result) {
  std::vector<Metric> metrics = result.metrics;
  if (result.enqueueSeconds) {
    metrics.push_back(
        {"enqueue_us", nanoseconds(*result.enqueueSeconds) / 1e3, "us", Better::lower});
  }
  // These explain a change of the time, and are not judged themselves.
  const auto batch = static_cast<double>(result.batch);
  metrics.push_back({"driver_calls", result.costs.driverCalls / batch, "", Better::none});
  metrics.push_back({"page_faults", result.costs.pageFaults / batch, "", Better::none});
  metrics.push_back({"sleeps", result.costs.sleeps / batch, "", Better::none});
  constexpr const char* directions[] = {"none", "lower", "higher"};
  Json list = Json::array();
  for (const Metric& metric : metrics) {
    // A value that is infinite or NaN is left out, because JSON has no way to write it.
    if (std::isfinite(metric.value)) {
      list.push_back({{"name", metric.name},
                      {"unit", metric.unit},
                      {"value", metric.value},
                      {"better", directions[static_cast<int>(metric.better)]}});
    }
  }
  return list;
}

Json resultJson(const Result& result, const std::string& program) {
  Json row = caseJson(result.name, program, result.index, result.axes);
  row.update({{"run_name", result.name},
              {"run_type", "iteration"},
              {"iterations", result.seconds.count},
              {"threads", 1},
              {"real_time", nanoseconds(result.seconds.median)},
              {"cpu_time", nanoseconds(result.enqueueSeconds.value_or(result.seconds.median))},
              {"time_unit", "ns"},
              {"timer", result.timedByEvents ? "events" : "host"},
              {"warmups", result.warmups},
              {"batch", result.batch},
              {"verified", result.verified},
              {"flags", result.flags},
              {"wait_share", std::round(result.costs.waitShare * 1e4) / 1e4},
              {"elapsed", std::round(result.elapsedSeconds * 1e9)}});
  row.update(statisticsJson(result.seconds));
  if (result.traffic.bytes > 0) {
    row["bytes"] = result.traffic.bytes;
    row["byte_counting"] = result.traffic.readPlusWritten ? "traffic" : "once";
    row["bytes_per_second"] = result.bytesPerSecond();
  }
  if (result.limit) {
    row["limit"] = {{"name", result.limit->name},
                    {"bytes_per_second", result.limit->bytesPerSecond}};
  }
  // Format 1 also has the metrics as plain names and values.
  for (const Metric& metric : result.metrics) {
    row["counters"][metric.name] = metric.value;
  }
  row["metrics"] = metricsJson(result);
  for (const double seconds : result.sampleSeconds) {
    row["samples"].push_back(nanoseconds(seconds));
  }
  for (const double seconds : result.pairing.sliceSeconds) {
    row["slices"].push_back(nanoseconds(seconds));
  }
  if (!result.pairing.sliceSeconds.empty()) {
    row["turn"] = result.pairing.tookFirstSlice ? 0 : 1;
  }
  if (!result.pairing.alone.empty()) {
    row["alone"] = result.pairing.alone;
  }
  return row;
}

Json passedJson(const Result& result, const std::string& program) {
  Json row = caseJson(result.name, program, result.index, result.axes);
  row["verified"] = result.verified;
  return row;
}

Json unmeasuredJson(const Unmeasured& entry, const std::string& program) {
  Json row = caseJson(entry.name, program, entry.index, entry.axes);
  row["reason"] = entry.reason;
  return row;
}

Json adviceJson(const Advice& advice, const std::string& program) {
  constexpr const char* markNames[] = {"", "good", "bad", "unclear"};
  Json rows = Json::array();
  Json marks = Json::array();
  for (const std::vector<Advice::Cell>& row : advice.rows) {
    rows.push_back(Json::array());
    marks.push_back(Json::array());
    for (const Advice::Cell& cell : row) {
      rows.back().push_back(cell.text);
      marks.back().push_back(markNames[static_cast<int>(cell.mark)]);
    }
  }
  return {{"program", program},
          {"question", advice.question},
          {"columns", advice.columns},
          {"rows", rows},
          {"marks", marks},
          {"answers", advice.answers},
          {"rule", advice.rule}};
}

// Bytes that are not UTF-8 are replaced, because paths and environment variables may hold any.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Writes each row on a line of its own, so that a file can be searched and compared as text.
template <typename Row, typename Convert>
std::string rowsText(const std::vector<Row>& rows, const std::string& program, Convert convert) {
  std::string text = "[";
  for (const Row& row : rows) {
    text += (&row == rows.data() ? "\n" : ",\n") + dump(convert(row, program), -1);
  }
  return text + "\n]";
}

}  // namespace

std::string catalogueJson(const Context& context, const std::vector<Name>& cases,
                          const std::vector<int>& selected) {
  const Json head = {{"hipperf_format", formatVersion},
                     {"hipperf_version", HIPPERF_VERSION},
                     {"catalogue", true},
                     {"platform", context.platform},
                     {"program", context.program},
                     {"command_line", context.commandLine}};
  const auto rowOf = [&](int index, const std::string& program) {
    Json row = caseJson(cases[index].text(), program, index, cases[index].axes());
    row["quick"] = cases[index].inQuickSet();
    return row;
  };
  return "{\n\"context\": " + dump(head, 2) +
         ",\n\"cases\": " + rowsText(selected, context.program, rowOf) + "\n}\n";
}

std::string toJson(const RunRecord& record, const std::string& incompleteReason) {
  const std::string& program = record.context.program;
  // A self-test has no rows of times, so that no other tool can mistake it for a measurement.
  const std::string passes =
      record.context.smoke ? "[],\n\"passed\": " + rowsText(record.results, program, passedJson)
                           : rowsText(record.results, program, resultJson);
  const std::string pending =
      record.context.smoke || !record.pending.empty()
          ? ",\n\"pending\": " + rowsText(record.pending, program, unmeasuredJson)
          : "";
  return "{\n\"context\": " + dump(contextJson(record.context, incompleteReason), 2) +
         ",\n\"benchmarks\": " + passes + pending +
         ",\n\"skipped\": " + rowsText(record.skipped, program, unmeasuredJson) +
         ",\n\"failed\": " + rowsText(record.failures, program, unmeasuredJson) +
         ",\n\"advice\": " + rowsText(record.advice, program, adviceJson) + "\n}\n";
}

}  // namespace perf
