//! Choosing the set of vector instructions.

use std::cell::Cell;
use std::sync::LazyLock;

use fearless_simd::Level;

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

/// The environment variable that holds a whole process to a level.
const VARIABLE: &str = "BGMIX_SIMD";

static CHOSEN: LazyLock<Result<Level, String>> = LazyLock::new(|| {
    let Some(name) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) else {
        return Ok(Level::new());
    };
    let levels = SimdLevel::available();
    let named = levels
        .iter()
        .find(|level| name.eq_ignore_ascii_case(level.name()));
    named.map(|level| level.0).ok_or_else(|| {
        let names = Vec::from_iter(levels.iter().map(|level| level.name()));
        format!("{name:?} is not one of this CPU's levels, {names:?}")
    })
});

/// The level that this thread's kernels run at.
pub(crate) fn level() -> Level {
    FORCED
        .get()
        .or_else(|| CHOSEN.as_ref().ok().copied())
        .unwrap_or_else(Level::new)
}

/// An error if the environment asks for a level that there is not.
#[inline]
pub(crate) fn check_level() -> crate::Result<()> {
    CHOSEN
        .as_ref()
        .map(drop)
        .map_err(|cause| crate::Error::invalid(VARIABLE, cause))
}

/// A set of vector instructions. The best one is used unless you [force](Self::force) another, or
/// set the environment variable `BGMIX_SIMD` to its [name](Self::name).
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
