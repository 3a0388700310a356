#include "proa/phi/kernels/reference/detection/nms.h"

#include "proa/phi/kernels/boxes/nms.h"
#include "proa/phi/kernels/boxes/overlap.h"

namespace proa::phi::reference {

void RegisterNmsKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, boxes::Nms<T, boxes::PlainOverlaps<T>>);
    registry.Add(key, boxes::MulticlassNms<T, boxes::PlainOverlaps<T>, boxes::EveryClass>);
    registry.Add(key, boxes::MatrixNms<T, boxes::PlainOverlaps<T>, boxes::EveryClass>);
  });
}

}  // namespace proa::phi::reference
