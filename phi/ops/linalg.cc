#include "proa/phi/ops/linalg_ops.h"
