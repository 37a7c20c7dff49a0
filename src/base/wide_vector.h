/* For the few files that have BLC_AVX2 or BLC_AVX512 functions. */
#ifndef BLC_BASE_WIDE_VECTOR_H
#define BLC_BASE_WIDE_VECTOR_H

#include "base/vector.h"

#if BLC_VECTOR
#include <immintrin.h>
#endif

#endif
