#include "proa/phi/ops/creation_ops.h"
