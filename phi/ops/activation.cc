#include "proa/phi/ops/activation_ops.h"
