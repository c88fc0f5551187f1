// Formats the printed lines of the programs that have no original format.
#pragma once

#include <string>

#include "perf/detail/hardware.h"
#include "perf/options.h"
#include "perf/result.h"

namespace perf {

// Returns a label such as "hipPerfMemcpy1D[12]".
std::string caseLabel(const std::string& program, int index);

std::string bannerLine(const Options& options, const Hardware& hardware);

struct ColumnWidths {
  size_t label = 0;
  size_t name = 0;
};

std::string resultLine(const std::string& program, const Result& result,
                       const ColumnWidths& widths);

// Returns the line of a case that passed under --smoke. It holds no figure.
std::string smokeLine(const std::string& program, const Result& result, const ColumnWidths& widths);

}  // namespace perf
