// Stands in for SLEEF, PyTorch's vector maths, where it cannot be had: on Windows and on Arm. Each lane
// goes through the C library, in a wider type where that helps, so the error is within SLEEF's own.
#pragma once

#include <math.h>

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

#define SLEEF_CONST

namespace assay_sleef {

// glibc's doubles are accurate, and Arm's long double is emulated. MinGW is at its best in long double.
#ifdef __aarch64__
using Wide = double;
#define ASSAY_WIDE(name) ::name
#else
using Wide = long double;
#define ASSAY_WIDE(name) ::name##l
#endif

template <typename Lane, typename Vector>
Vector map(Wide (*function)(Wide), Vector x) {
  for (unsigned at = 0; at < sizeof(Vector) / sizeof(Lane); ++at) x[at] = static_cast<Lane>(function(x[at]));
  return x;
}

template <typename Lane, typename Argument, typename Vector>
Vector zip(Argument (*function)(Argument, Argument), Vector x, Vector y) {
  for (unsigned at = 0; at < sizeof(Vector) / sizeof(Lane); ++at) {
    x[at] = static_cast<Lane>(function(x[at], y[at]));
  }
  return x;
}

}  // namespace assay_sleef

#define ASSAY_UNARY(name, suffix, Lane, Vector) \
  inline Vector Sleef_##name##suffix(Vector x) { return assay_sleef::map<Lane>(ASSAY_WIDE(name), x); }

#define ASSAY_BINARY(name, suffix, Lane, Vector)                              \
  inline Vector Sleef_##name##suffix(Vector x, Vector y) {                    \
    return assay_sleef::zip<Lane, assay_sleef::Wide>(ASSAY_WIDE(name), x, y); \
  }

// clang-format off
#define ASSAY_SLEEF(shape, Lane, Vector, next_after)                                                    \
  ASSAY_UNARY(acos, shape##_u10, Lane, Vector)   ASSAY_UNARY(acosh, shape##_u10, Lane, Vector)          \
  ASSAY_UNARY(asin, shape##_u10, Lane, Vector)   ASSAY_UNARY(asinh, shape##_u10, Lane, Vector)          \
  ASSAY_UNARY(atan, shape##_u10, Lane, Vector)   ASSAY_UNARY(atanh, shape##_u10, Lane, Vector)          \
  ASSAY_UNARY(cos, shape##_u10, Lane, Vector)    ASSAY_UNARY(cos, shape##_u35, Lane, Vector)            \
  ASSAY_UNARY(sin, shape##_u10, Lane, Vector)    ASSAY_UNARY(sin, shape##_u35, Lane, Vector)            \
  ASSAY_UNARY(cosh, shape##_u10, Lane, Vector)   ASSAY_UNARY(sinh, shape##_u10, Lane, Vector)           \
  ASSAY_UNARY(tan, shape##_u10, Lane, Vector)    ASSAY_UNARY(tanh, shape##_u10, Lane, Vector)           \
  ASSAY_UNARY(erf, shape##_u10, Lane, Vector)    ASSAY_UNARY(erfc, shape##_u15, Lane, Vector)           \
  ASSAY_UNARY(exp, shape##_u10, Lane, Vector)    ASSAY_UNARY(exp2, shape##_u10, Lane, Vector)           \
  ASSAY_UNARY(expm1, shape##_u10, Lane, Vector)  ASSAY_UNARY(lgamma, shape##_u10, Lane, Vector)         \
  ASSAY_UNARY(log, shape##_u10, Lane, Vector)    ASSAY_UNARY(log2, shape##_u10, Lane, Vector)           \
  ASSAY_UNARY(log10, shape##_u10, Lane, Vector)  ASSAY_UNARY(log1p, shape##_u10, Lane, Vector)          \
  ASSAY_BINARY(atan2, shape##_u10, Lane, Vector) ASSAY_BINARY(pow, shape##_u10, Lane, Vector)           \
  ASSAY_BINARY(hypot, shape##_u05, Lane, Vector) ASSAY_BINARY(fmod, shape, Lane, Vector)                \
  ASSAY_BINARY(copysign, shape, Lane, Vector)                                                           \
  inline Vector Sleef_nextafter##shape(Vector x, Vector y) {                                            \
    return assay_sleef::zip<Lane, Lane>(next_after, x, y);                                              \
  }                                                                                                     \
  struct Sleef_pair_##shape { Vector x, y; };                                                           \
  inline Sleef_pair_##shape Sleef_sincos##shape##_u10(Vector x) {                                       \
    return {Sleef_sin##shape##_u10(x), Sleef_cos##shape##_u10(x)};                                      \
  }
// clang-format on

#ifdef __aarch64__
ASSAY_SLEEF(f4, float, float32x4_t, ::nextafterf)
ASSAY_SLEEF(d2, double, float64x2_t, ::nextafter)
#endif
#ifdef __AVX2__
ASSAY_SLEEF(f8, float, __m256, ::nextafterf)
ASSAY_SLEEF(d4, double, __m256d, ::nextafter)
#endif
#ifdef __AVX512F__
ASSAY_SLEEF(f16, float, __m512, ::nextafterf)
ASSAY_SLEEF(d8, double, __m512d, ::nextafter)
#endif

#undef ASSAY_SLEEF
#undef ASSAY_BINARY
#undef ASSAY_UNARY
#undef ASSAY_WIDE
