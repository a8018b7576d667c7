//! What all kernels need to know of vectors.

use fearless_simd::prelude::*;

/// The size of the widest vector, in bytes.
pub(super) const WIDEST: usize = 64;

/// Values that a loop with a factor for each channel does at once: whole pixels of any type, and
/// whole vectors.
pub(crate) const BLOCK: usize = 48;

/// The `index`th vector of some bytes.
#[inline(always)]
pub(super) fn vector<S: Simd>(simd: S, bytes: &[u8], index: usize) -> S::u8s {
    S::u8s::from_slice(simd, &bytes[index * S::u8s::LEN..][..S::u8s::LEN])
}

/// Fewer bytes than a vector holds, followed by zeros.
#[inline(always)]
pub(super) fn load_short<S: Simd>(simd: S, bytes: &[u8]) -> S::u8s {
    let mut vector = S::u8s::splat(simd, 0);
    vector.as_mut_slice()[..bytes.len()].copy_from_slice(bytes);
    vector
}
