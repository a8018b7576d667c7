//! Choosing the set of vector instructions.

use std::cell::Cell;

use fearless_simd::Level;

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

/// The level that this thread's kernels run at.
pub(crate) fn level() -> Level {
    FORCED.get().unwrap_or_else(Level::new)
}

/// A set of vector instructions. The best one is used unless you force another.
///
/// ```
/// use bgmix::{SimdLevel, prelude::*};
///
/// let paint = || {
///     let mut image = image::RgbImage::new(90, 60);
///     ColorPatchMixup::default().apply(&mut image, &[], &mut Seed::new(1).rng(0, 0)).map(|_| image)
/// };
/// for level in SimdLevel::available() {
///     assert_eq!(level.force(paint)?, paint()?);
/// }
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(Level);

impl SimdLevel {
    /// The level in use on this thread.
    pub fn current() -> Self {
        Self(level())
    }

    /// Every level that this CPU runs, best first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let lower = [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let lower: [Option<Level>; 0] = [];
        let mut levels: Vec<Self> = [best]
            .into_iter()
            .chain(lower.into_iter().flatten())
            .map(Self)
            .collect();
        levels.dedup_by_key(|level| level.name());
        levels
    }

    /// A name such as `AVX-512`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "AVX-512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "SSE4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "SSE2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "NEON",
            _ => "portable",
        }
    }

    /// Runs `work` with this thread's kernels held to this level.
    pub fn force<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Level>);
        impl Drop for Restore {
            fn drop(&mut self) {
                FORCED.set(self.0);
            }
        }
        let _restore = Restore(FORCED.replace(Some(self.0)));
        work()
    }
}
