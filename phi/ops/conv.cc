#include "proa/phi/ops/conv_ops.h"
