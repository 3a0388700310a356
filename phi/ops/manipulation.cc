#include "proa/phi/ops/manipulation_ops.h"
