#include "proa/phi/ops/recurrent_ops.h"
