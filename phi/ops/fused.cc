#include "proa/phi/ops/fused_ops.h"
