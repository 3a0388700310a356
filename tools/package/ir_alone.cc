// A program on //ir and nothing else, for layers_test.

#include <iostream>

#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/ir/text/printer.h"

int main() {
  const auto program =
      proa::ir::Parse(R"(%x = data(name="x") : f32[2,3] %y = matmul(%x, %x, transpose_y=true))",
                      proa::ir::StandardOps());
  if (!program.ok()) return 1;
  std::cout << proa::ir::Print(**program);
}
