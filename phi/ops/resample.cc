#include "proa/phi/ops/resample_ops.h"
