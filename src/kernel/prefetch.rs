//! Short runs in many rows defeat the hardware's own prefetching, so kernels ask for the next row.

use fearless_simd::Simd;

pub(crate) const CACHE_LINE: usize = 64;

/// Asks for a cache line early. Any address is harmless.
#[inline(always)]
pub(crate) fn prefetch<S: Simd>(simd: S, address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(sse2: Sse2, address: *const u8) {
                _mm_prefetch::<_MM_HINT_T0>(address.cast());
            }
        );
        fetch(sse2, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, address);
}
