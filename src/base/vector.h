/* The run-time choice between vector code and its portable twin. */
#ifndef BLC_BASE_VECTOR_H
#define BLC_BASE_VECTOR_H

#include "config.h"

#if defined(__x86_64__) && !defined(BLC_PORTABLE)
#include <emmintrin.h> /* The header of the wider instructions is slow to compile: see wide_vector.h. */
#define BLC_VECTOR 1
#define BLC_HAS_(feature) (__builtin_cpu_supports(feature) != 0)
/* Marks a function that may be called only where BLC_HAS_AVX2 holds. */
#define BLC_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define BLC_HAS_AVX2 (BLC_HAS_("avx2") && BLC_HAS_("bmi") && BLC_HAS_("bmi2"))
/* The same for AVX-512 as Ice Lake and Zen 4 have it. */
#define BLC_AVX512 __attribute__((target("avx512bw,avx512vbmi,avx512vbmi2,vpclmulqdq,pclmul,bmi,bmi2")))
#define BLC_HAS_AVX512                                                                                       \
    (BLC_HAS_("avx512bw") && BLC_HAS_("avx512vbmi") && BLC_HAS_("avx512vbmi2") && BLC_HAS_("pclmul") &&      \
     BLC_HAS_("bmi") && BLC_HAS_("bmi2") && BLC_HAS_("vpclmulqdq"))
#else
#define BLC_VECTOR 0
#endif

#endif
