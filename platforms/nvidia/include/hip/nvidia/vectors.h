// CUDA has HIP's vector types, such as float4, but none of their operators.
#pragma once

#include <cuda_runtime.h>

// CUDA 13 deprecates double4 and the other 32-byte types. Only a program that uses one is warned.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif

#include "../../../../common/vector_operators.h"

#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop
