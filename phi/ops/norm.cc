#include "proa/phi/ops/norm_ops.h"
