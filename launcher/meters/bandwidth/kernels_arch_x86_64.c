#include <immintrin.h>

#include "meters/bandwidth/kernels_template.h"

DEFINE_KERNELS(with_sse2, __m128d, (target("sse2")), _mm_stream_pd, _mm_sfence)
DEFINE_KERNELS(with_avx, __m256d, (target("avx")), _mm256_stream_pd, _mm_sfence)
DEFINE_KERNELS(with_avx512, __m512d, (target("avx512f")), _mm512_stream_pd, _mm_sfence)

kernel *const *kernels_for_this_cpu(void)
{
	if (__builtin_cpu_supports("avx512f"))
		return with_avx512;
	return __builtin_cpu_supports("avx") ? with_avx : with_sse2;
}
