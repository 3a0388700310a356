#include "proa/phi/kernels/reference/kernels.h"
