// Many 3D copies in one call, on the host platform.
#pragma once

#include "hip/host/api.h"

enum hipMemcpy3DOperandType { hipMemcpyOperandTypePointer = 1, hipMemcpyOperandTypeArray };

struct hipOffset3D {
  size_t x, y, z;
};

struct hipMemcpy3DOperand {
  hipMemcpy3DOperandType type;
  union {
    struct {
      void* ptr;
      size_t rowLength, layerHeight;  // Zero stands for the width or the height of the copy.
      hipMemLocation locHint;
    } ptr;
    struct {
      hipArray_t array;
      hipOffset3D offset;
    } array;
  } op;
};

struct hipMemcpy3DBatchOp {
  hipMemcpy3DOperand src, dst;
  hipExtent extent;
  hipMemcpySrcAccessOrder srcAccessOrder;
  unsigned flags;
};

hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp* copies, size_t* failedIndex,
                                 unsigned long long flags, hipStream_t stream = nullptr);
