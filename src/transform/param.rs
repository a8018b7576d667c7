//! Parameters that are valid by construction, whether they come from Rust or from a config.

use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, de};

use crate::geometry::MAX_SIDE;
use crate::random::Draws;
use crate::{Error, Result};

/// The most patches, rectangles or objects that one transform adds to one image.
pub const MAX_COUNT: u32 = 1000;

/// Validates a builder's argument, and names it in the error.
pub(crate) fn checked<V, T: TryFrom<V, Error = String>>(name: &str, value: V) -> Result<T> {
    T::try_from(value).map_err(|cause| Error::invalid(name, cause))
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "f32")]
pub(crate) struct Share(pub f32);

impl TryFrom<f32> for Share {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("{value} is outside 0..=1"))
        }
    }
}

/// An ordered pair of numbers within `MIN..=MAX`, both in thousandths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reals<const MIN: i32, const MAX: i32>(pub [f32; 2]);

pub(crate) type Shares = Reals<0, 1000>;
/// From a thousandth to 1.
pub(crate) type Portions = Reals<1, 1000>;
/// From a hundredth to 100.
pub(crate) type Factors = Reals<10, 100_000>;

/// An ordered pair of whole numbers within `MIN..=MAX`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Integers<const MIN: u32, const MAX: u32>(pub [u32; 2]);

pub(crate) type Counts = Integers<0, MAX_COUNT>;
pub(crate) type Lengths = Integers<1, MAX_SIDE>;

impl<const MIN: i32, const MAX: i32> Reals<MIN, MAX> {
    pub fn draw(self, draws: &mut Draws<'_>) -> f32 {
        draws.real(self.0[0], self.0[1])
    }
}

impl<const MIN: u32, const MAX: u32> Integers<MIN, MAX> {
    pub fn draw(self, draws: &mut Draws<'_>) -> u32 {
        draws.integer(self.0[0], self.0[1])
    }
}

fn ordered_within<T: PartialOrd + Copy + std::fmt::Debug>(
    range: RangeInclusive<T>,
    limits: RangeInclusive<T>,
) -> Result<[T; 2], String> {
    let low = *range.start();
    let high = *range.end();
    if !limits.contains(&low) || !limits.contains(&high) {
        Err(format!("{range:?} is not within {limits:?}"))
    } else if low > high {
        Err(format!("{range:?} is reversed"))
    } else {
        Ok([low, high])
    }
}

impl<const MIN: i32, const MAX: i32> TryFrom<RangeInclusive<f32>> for Reals<MIN, MAX> {
    type Error = String;

    fn try_from(range: RangeInclusive<f32>) -> Result<Self, String> {
        ordered_within(range, MIN as f32 / 1000.0..=MAX as f32 / 1000.0).map(Self)
    }
}

impl<const MIN: u32, const MAX: u32> TryFrom<RangeInclusive<u32>> for Integers<MIN, MAX> {
    type Error = String;

    fn try_from(range: RangeInclusive<u32>) -> Result<Self, String> {
        ordered_within(range, MIN..=MAX).map(Self)
    }
}

/// Reads `[low, high]`, or one number that stands for both.
fn read_range<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 2], D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let range = value
        .as_f64()
        .map(|only| [only; 2])
        .or_else(|| <[f64; 2]>::deserialize(&value).ok());
    range.ok_or_else(|| de::Error::custom(format!("{value} is neither a number nor [low, high]")))
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Reals<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [low, high] = read_range(deserializer)?;
        Self::try_from(low as f32..=high as f32).map_err(de::Error::custom)
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Integers<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [low, high] = read_range(deserializer)?;
        if low.fract() != 0.0 || high.fract() != 0.0 {
            return Err(de::Error::custom(format!(
                "{low}..={high} is not a range of whole numbers"
            )));
        }
        let range = ordered_within(low as i64..=high as i64, MIN.into()..=MAX.into())
            .map_err(de::Error::custom)?;
        Ok(Self(range.map(|end| end as u32)))
    }
}
