// How the commands show types, sizes, times and tables.

#ifndef PROA_TOOLS_PROA_REPORT_H_
#define PROA_TOOLS_PROA_REPORT_H_

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "proa/phi/core/tensor_meta.h"
#include "proa/tools/proa/json.h"

namespace proa::cli {

// Such as "float32 [?,3]".
std::string Describe(const phi::TensorMeta& meta);
// Of a tensor whose dims are all numbers: its "name", "dtype" and "shape".
Json::Fields Identify(std::string_view name, const phi::TensorMeta& meta);
// The text itself, or its bytes escaped if it has control characters or is not UTF-8.
std::string Printable(std::string_view text);
// Such as "1.5 MiB".
std::string ByteSize(double bytes);
using Millis = std::chrono::duration<double, std::milli>;
// Such as "1.250 ms".
std::string Milliseconds(Millis duration);

using Table = std::vector<std::vector<std::string>>;

// `alignment` has an 'l' or an 'r' for each column.
void PrintTable(Table rows, std::string_view alignment, std::ostream& out,
                std::string_view indent = "  ");

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_REPORT_H_
