#include "proa/phi/core/dim_expression.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"

namespace proa::phi {
namespace {

// Variables have ids from 0 up, and expression i has the id ~i.
struct Table {
  struct Entry {
    DimExpression expression;
    int size;
  };

  std::vector<Entry> entries;
  absl::flat_hash_map<DimExpression, int64_t> ids;
};

// The tables that exist now. Only arithmetic on symbols takes the lock, and so no run of a model.
struct LiveTables {
  LiveTables();

  std::mutex mutex;
  uint64_t made = 0;
  std::atomic<uint64_t> destroyed = 0;
  absl::flat_hash_map<uint64_t, Table> by_id;
};

LiveTables& Live() {
  static absl::NoDestructor<LiveTables> live;
  return *live;
}

// A child process must not inherit the lock from a thread that it does not have.
LiveTables::LiveTables() {
  const auto unlock = [] { Live().mutex.unlock(); };
  pthread_atfork([] { Live().mutex.lock(); }, unlock, unlock);
}

int SizeOf(const DimExpression& expression, const Table& table) {
  int size = 0;
  for (const Polynomial::Term& term : expression.operand.terms()) {
    for (const int64_t id : term.factors) size += 1 + (id < 0 ? table.entries[~id].size : 0);
  }
  return size;
}

}  // namespace

SymbolTable::SymbolTable() {
  const std::scoped_lock lock(Live().mutex);
  id_ = Dim::kNoTable + ++Live().made;
  Live().by_id.try_emplace(id_);
}

SymbolTable::~SymbolTable() {
  const std::scoped_lock lock(Live().mutex);
  Live().by_id.erase(id_);
  ++Live().destroyed;
}

uint64_t TablesDestroyed() { return Live().destroyed; }

std::optional<DimExpression> DefinitionOf(Dim dim) {
  if (!dim.is_symbol() || IsVariable(dim)) return std::nullopt;
  const std::scoped_lock lock(Live().mutex);
  const auto table = Live().by_id.find(dim.table());
  if (table == Live().by_id.end()) return std::nullopt;
  return table->second.entries[~dim.symbol()].expression;
}

Dim SymbolFor(DimExpression expression, uint64_t table) {
  const std::scoped_lock lock(Live().mutex);
  const auto found = Live().by_id.find(table);
  if (found == Live().by_id.end()) return Dim::Unknown();
  auto& [entries, ids] = found->second;
  const int size = SizeOf(expression, found->second);
  if (size > kMaxExpressionSize) return Dim::Unknown();
  const auto [id, is_new] = ids.try_emplace(expression, ~std::ssize(entries));
  if (is_new) entries.push_back({std::move(expression), size});
  return Dim::Symbol(id->second, table);
}

}  // namespace proa::phi
