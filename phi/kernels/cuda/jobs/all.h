#ifndef PROA_PHI_KERNELS_CUDA_JOBS_ALL_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_ALL_H_

#include <variant>

#include "proa/phi/kernels/cuda/jobs/elementwise.h"
#include "proa/phi/kernels/cuda/jobs/image.h"
#include "proa/phi/kernels/cuda/jobs/movement.h"
#include "proa/phi/kernels/cuda/jobs/norm.h"
#include "proa/phi/kernels/cuda/jobs/optimizer.h"
#include "proa/phi/kernels/cuda/jobs/recurrent.h"
#include "proa/phi/kernels/cuda/jobs/reduction.h"

namespace proa::phi::cuda {

using Job =
    std::variant<AdamJob, AdvancePowersJob, BandJob<uint8_t>, BandJob<uint32_t>, BandJob<uint64_t>,
                 BatchNormJob, BatchStatisticsJob, CastJob, CellJob, ChainJob, CompareJob,
                 CopyJob<uint8_t>, CopyJob<uint32_t>, CopyJob<uint64_t>, CrossEntropyGradJob,
                 DepthwiseJob, DropoutJob, EmbeddingJob, FillJob<uint8_t>, FillJob<uint32_t>,
                 FillJob<uint64_t>, FormulaJob, LambJob, LayerNormJob, MomentumJob, NearestJob,
                 NormInputGradJob, NormParameterGradJob, OneHotJob, PoolGradJob, PoolJob, ReduceJob,
                 RmspropJob, SoftmaxGradJob, SoftmaxJob, WhereJob, WideAverageJob>;

template <typename T>
concept InGroups = requires(const T& job) { job.groups; };

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_ALL_H_
