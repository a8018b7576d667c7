//! Seeds, and the few draws that every transform is built from.
//!
//! Each draw is computed here from `next_u64`, because rand's own range sampling may change
//! between minor versions and with its features.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The root of a run's randomness.
///
/// ```
/// use bgmix::Seed;
/// use rand::Rng;
///
/// let seed = Seed::new(42);
/// assert_eq!(seed.rng(0, 7).next_u64(), seed.rng(0, 7).next_u64());
/// assert_ne!(seed.rng(0, 7).next_u64(), seed.rng(1, 7).next_u64());
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Seed(u64);

impl Seed {
    /// Wraps any number; small and neighbouring ones are as good as others.
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The generator for one sample in one epoch.
    pub fn rng(self, epoch: u64, index: u64) -> ChaCha8Rng {
        keyed([self.0, epoch, index, 0])
    }

    /// The order in which a shuffled epoch visits `len` samples.
    pub fn order(self, epoch: u64, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        Draws::new(&mut keyed([self.0, epoch, 0, 1])).shuffle(&mut order);
        order
    }

    /// The generator with which a weighted epoch chooses its samples.
    #[cfg(feature = "loader")]
    pub(crate) fn sampling(self, epoch: u64) -> ChaCha8Rng {
        keyed([self.0, epoch, 0, 2])
    }
}

/// The words form the cipher's key, so no two tuples share a stream.
fn keyed(words: [u64; 4]) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(bytemuck::cast(words.map(u64::to_le_bytes)))
}

/// A borrowed generator, with draws whose values are fixed across releases and platforms.
pub struct Draws<'a>(&'a mut dyn Rng);

impl<'a> Draws<'a> {
    /// Draws from `rng`.
    pub fn new(rng: &'a mut dyn Rng) -> Self {
        Self(rng)
    }

    /// The generator itself, for distributions of your own.
    pub fn rng(&mut self) -> &mut dyn Rng {
        self.0
    }

    /// Uniform on `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with the given probability. A certain outcome uses no randomness.
    pub fn chance(&mut self, probability: f32) -> bool {
        probability >= 1.0 || (probability > 0.0 && self.unit() < f64::from(probability))
    }

    /// Uniform on `0..count`, to within `count / 2^64`; 0 when `count` is 0.
    pub fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(count)) >> 64) as u64
    }

    /// Uniform on `low..=high`.
    pub fn integer(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(u64::from(high.saturating_sub(low)) + 1) as u32
    }

    /// Uniform on `low..=high`.
    pub fn real(&mut self, low: f32, high: f32) -> f32 {
        let low = f64::from(low);
        let high = f64::from(high);
        (low + (high - low) * self.unit()) as f32
    }

    /// One of `items`, each as likely as the others.
    pub fn pick<'b, T>(&mut self, items: &'b [T]) -> Option<&'b T> {
        items.get(self.below(items.len() as u64) as usize)
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

impl std::fmt::Debug for Draws<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Draws").finish_non_exhaustive()
    }
}
