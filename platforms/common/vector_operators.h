// HIP's operators on float2, int4 and the other vector types, for the nvidia and host platforms.
// The platform defines the types, __host__ and __device__ before it includes this file.
//
// Each operator works element by element, and a number stands for a vector of that number, as in
// `2.0f * x + y`. They are templates so that a program may define its own, as portable programs do
// for CUDA. The compiler then prefers the program's.
#pragma once

#include <type_traits>

namespace hipvec {

// The number of elements in a vector type, and 0 for any other type.
template <typename T>
struct Length : std::integral_constant<int, 0> {};

#define HIPVEC_LENGTHS(name)                                  \
  template <>                                                 \
  struct Length<name##1> : std::integral_constant<int, 1> {}; \
  template <>                                                 \
  struct Length<name##2> : std::integral_constant<int, 2> {}; \
  template <>                                                 \
  struct Length<name##3> : std::integral_constant<int, 3> {}; \
  template <>                                                 \
  struct Length<name##4> : std::integral_constant<int, 4> {};
HIPVEC_LENGTHS(char)
HIPVEC_LENGTHS(uchar)
HIPVEC_LENGTHS(short)
HIPVEC_LENGTHS(ushort)
HIPVEC_LENGTHS(int)
HIPVEC_LENGTHS(uint)
HIPVEC_LENGTHS(long)
HIPVEC_LENGTHS(ulong)
HIPVEC_LENGTHS(longlong)
HIPVEC_LENGTHS(ulonglong)
HIPVEC_LENGTHS(float)
HIPVEC_LENGTHS(double)
#undef HIPVEC_LENGTHS

template <typename Vector, typename Other>
constexpr bool combinesWith = Length<Vector>::value != 0 &&
                              (std::is_same_v<Vector, Other> || std::is_arithmetic_v<Other>);

// The type of `a + b`. It exists only if one is a vector, and the other a number or the same type.
template <typename A, typename B>
using Result = std::enable_if_t<combinesWith<A, B> || combinesWith<B, A>,
                                std::conditional_t<combinesWith<A, B>, A, B>>;

// Returns a vector unchanged, and turns a number into a vector with that number in every element.
template <typename Vector, typename Operand>
__host__ __device__ inline Vector spread(const Operand& operand) {
  if constexpr (std::is_same_v<Vector, Operand>) {
    return operand;
  } else {
    Vector vector;
    vector.x = static_cast<decltype(vector.x)>(operand);
    if constexpr (Length<Vector>::value > 1) {
      vector.y = vector.x;
    }
    if constexpr (Length<Vector>::value > 2) {
      vector.z = vector.x;
    }
    if constexpr (Length<Vector>::value > 3) {
      vector.w = vector.x;
    }
    return vector;
  }
}

}  // namespace hipvec

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.
#define HIPVEC_OPERATOR(op, assign)                                                            \
  template <typename A, typename B>                                                            \
  __host__ __device__ inline hipvec::Result<A, B> operator op(const A& a, const B& b) {        \
    using Vector = hipvec::Result<A, B>;                                                       \
    Vector left = hipvec::spread<Vector>(a);                                                   \
    const Vector right = hipvec::spread<Vector>(b);                                            \
    left.x assign right.x;                                                                     \
    if constexpr (hipvec::Length<Vector>::value > 1) {                                         \
      left.y assign right.y;                                                                   \
    }                                                                                          \
    if constexpr (hipvec::Length<Vector>::value > 2) {                                         \
      left.z assign right.z;                                                                   \
    }                                                                                          \
    if constexpr (hipvec::Length<Vector>::value > 3) {                                         \
      left.w assign right.w;                                                                   \
    }                                                                                          \
    return left;                                                                               \
  }                                                                                            \
  template <typename A, typename B>                                                            \
  __host__ __device__ inline std::enable_if_t<hipvec::combinesWith<A, B>, A&> operator assign( \
      A& a, const B& b) {                                                                      \
    return a = operator op<A, B>(a, b);                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
HIPVEC_OPERATOR(+, +=)
HIPVEC_OPERATOR(-, -=)
HIPVEC_OPERATOR(*, *=)
HIPVEC_OPERATOR(/, /=)
HIPVEC_OPERATOR(%, %=)
HIPVEC_OPERATOR(&, &=)
HIPVEC_OPERATOR(|, |=)
HIPVEC_OPERATOR(^, ^=)
HIPVEC_OPERATOR(<<, <<=)
HIPVEC_OPERATOR(>>, >>=)
#undef HIPVEC_OPERATOR

// Multiplying by -1 turns 0.0 into -0.0, as negation does. Subtracting from 0 would not.
template <typename Vector>
__host__ __device__ inline hipvec::Result<Vector, Vector> operator-(const Vector& a) {
  return operator*<Vector, int>(a, -1);
}

template <typename Vector>
__host__ __device__ inline hipvec::Result<Vector, Vector> operator~(const Vector& a) {
  return operator^<Vector, int>(a, -1);
}

// Two vectors are equal if all their elements are.
template <typename A, typename B, typename Vector = hipvec::Result<A, B>>
__host__ __device__ inline bool operator==(const A& a, const B& b) {
  const Vector left = hipvec::spread<Vector>(a);
  const Vector right = hipvec::spread<Vector>(b);
  bool equal = left.x == right.x;
  if constexpr (hipvec::Length<Vector>::value > 1) {
    equal = equal && left.y == right.y;
  }
  if constexpr (hipvec::Length<Vector>::value > 2) {
    equal = equal && left.z == right.z;
  }
  if constexpr (hipvec::Length<Vector>::value > 3) {
    equal = equal && left.w == right.w;
  }
  return equal;
}

template <typename A, typename B, typename Vector = hipvec::Result<A, B>>
__host__ __device__ inline bool operator!=(const A& a, const B& b) {
  return !operator==<A, B>(a, b);
}
