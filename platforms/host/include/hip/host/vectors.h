// The vector types, such as float4, with the sizes and alignments that they have on a GPU.
#pragma once

#include "hip/host/kernel_language.h"

#define HIPHOST_VECTORS(name, T)                                     \
  struct name##1 {                                                   \
    T x;                                                             \
  };                                                                 \
  struct alignas(2 * sizeof(T)) name##2 {                            \
    T x, y;                                                          \
  };                                                                 \
  struct name##3 {                                                   \
    T x, y, z;                                                       \
  };                                                                 \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {       \
    T x, y, z, w;                                                    \
  };                                                                 \
  inline name##1 make_##name##1(T x) { return {x}; }                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
HIPHOST_VECTORS(char, signed char)
HIPHOST_VECTORS(uchar, unsigned char)
HIPHOST_VECTORS(short, short)
HIPHOST_VECTORS(ushort, unsigned short)
HIPHOST_VECTORS(int, int)
HIPHOST_VECTORS(uint, unsigned)
HIPHOST_VECTORS(long, long)
HIPHOST_VECTORS(ulong, unsigned long)
HIPHOST_VECTORS(longlong, long long)
HIPHOST_VECTORS(ulonglong, unsigned long long)
HIPHOST_VECTORS(float, float)
HIPHOST_VECTORS(double, double)
#undef HIPHOST_VECTORS

#include "../../../../common/vector_operators.h"
