#ifndef PROA_TOOLS_PROA_DRAWING_H_
#define PROA_TOOLS_PROA_DRAWING_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "proa/ir/core/program.h"

namespace proa::cli {

// Programs side by side, in Graphviz's DOT language. A weight is a line in the box of each op that
// reads it, and a branch or a loop's body is a frame.
class Drawing {
 public:
  // It keeps no reference to `program`.
  void Add(std::string_view title, const ir::Program& program);
  std::string Dot() const;

 private:
  // Returns the block's last node.
  size_t AddBlock(const std::string& title, const ir::Block& block);
  size_t AddOperation(const ir::Operation& operation);
  size_t AddNode(const std::string& label, std::string_view color, std::string_view tooltip = "");

  std::string nodes_;
  std::string edges_;  // Apart, since an edge inside a frame would pull both its ends in.
  size_t count_ = 0;
  absl::flat_hash_map<ir::Value, size_t> node_of_;
};

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_DRAWING_H_
