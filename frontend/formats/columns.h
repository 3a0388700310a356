#ifndef PROA_FRONTEND_FORMATS_COLUMNS_H_
#define PROA_FRONTEND_FORMATS_COLUMNS_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "proa/frontend/formats/saved_op.h"
#include "proa/phi/core/status.h"

namespace proa::formats {

// A model's inputs or outputs, in the order of their ops' `col` attributes.
template <typename T>
using Columns = std::map<int64_t, T>;

template <typename T>
absl::Status AddColumn(const SavedOp& op, T entry, Columns<T>& columns) {
  PROA_ASSIGN_OR_RETURN(const int64_t column, op.Get<int64_t>("col"));
  if (columns.emplace(column, std::move(entry)).second) return absl::OkStatus();
  return Invalid("col ", column, " is used twice");
}

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_COLUMNS_H_
