#include "proa/phi/ops/indexing_ops.h"
