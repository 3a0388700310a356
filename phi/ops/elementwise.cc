#include "proa/phi/ops/elementwise_ops.h"
