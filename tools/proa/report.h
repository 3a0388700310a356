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

namespace proa::cli {

// Such as "float32 [?,3]".
std::string Describe(const phi::TensorMeta& meta);
// Such as "1.5 MiB".
std::string ByteSize(double bytes);
// Such as "1.250 ms".
std::string Milliseconds(std::chrono::duration<double, std::milli> duration);

using Table = std::vector<std::vector<std::string>>;

// `alignment` has an 'l' or an 'r' for each column.
void PrintTable(const Table& rows, std::string_view alignment, std::ostream& out,
                std::string_view indent = "  ");

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_REPORT_H_
