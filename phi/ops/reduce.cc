#include "proa/phi/ops/reduce_ops.h"
