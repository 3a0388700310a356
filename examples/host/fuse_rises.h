#ifndef HOST_FUSE_RISES_H_
#define HOST_FUSE_RISES_H_

#include "proa/passes/manager/pass.h"

namespace host {

// Turns a relu of a difference into one op.
proa::passes::Pass FuseRises();

}  // namespace host

#endif  // HOST_FUSE_RISES_H_
