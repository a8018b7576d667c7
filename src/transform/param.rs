//! Parameters that are valid by construction, whether they come from Rust or from a config.

use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::geometry::{MAX_SIDE, Size};
use crate::random::Draws;
use crate::{Error, Result};

/// The most patches, rectangles or objects that one transform adds to one image.
pub const MAX_COUNT: u32 = 1000;

/// Validates a builder's argument, and names it in the error.
pub(crate) fn checked<V, T: TryFrom<V, Error = String>>(name: &str, value: V) -> Result<T> {
    T::try_from(value).map_err(|cause| Error::invalid(name, cause))
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f32")]
pub(crate) struct Fraction(pub f32);

impl TryFrom<f32> for Fraction {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("{value} is outside 0..=1"))
        }
    }
}

/// A width or a height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub(crate) struct Side(u32);

impl Side {
    /// The sides that are stated, and otherwise those of `size`.
    pub fn or(stated: [Option<Self>; 2], size: Size) -> Size {
        [0, 1].map(|axis| stated[axis].map_or(size[axis], |side| side.0))
    }
}

impl TryFrom<u32> for Side {
    type Error = String;

    fn try_from(value: u32) -> Result<Self, String> {
        if (1..=MAX_SIDE).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("{value} is outside 1..={MAX_SIDE}"))
        }
    }
}

/// Defines types that hold `[low, high]` within some limits, and draw uniformly from that.
macro_rules! ranges {
    ($($(#[$doc:meta])* $name:ident: $number:ty, $draw:ident, $limits:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize)]
        pub(crate) struct $name(pub [$number; 2]);

        impl $name {
            pub fn draw(self, draws: &mut Draws<'_>) -> $number {
                draws.$draw(self.0[0], self.0[1])
            }
        }

        impl TryFrom<RangeInclusive<$number>> for $name {
            type Error = String;

            fn try_from(range: RangeInclusive<$number>) -> Result<Self, String> {
                ordered_within(range, $limits).map(Self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let range = <$number>::range(read_range(deserializer)?, $limits);
                range.map(Self).map_err(de::Error::custom)
            }
        }
    )*};
}

ranges! {
    /// Weights of a blend.
    Fractions: f32, real, 0.0..=1.0;
    /// Fractions of a side or an area, which cannot be nothing.
    Portions: f32, real, 0.001..=1.0;
    /// Magnifications and aspect ratios.
    Factors: f32, real, 0.01..=100.0;
    /// Factors that may take all of something away.
    Gains: f32, real, 0.0..=100.0;
    /// Moves, as fractions of a side.
    Shifts: f32, real, -1.0..=1.0;
    /// Angles of shear. Near 90° the image would become a line.
    Shears: f32, real, -75.0..=75.0;
    /// Angles of up to a turn either way.
    Degrees: f32, real, -360.0..=360.0;
    /// One of two exponents that sum to 2.
    Exponents: f32, real, 0.0..=2.0;
    /// Numbers of patches or objects.
    Counts: u32, integer, 0..=MAX_COUNT;
    /// Sides in pixels.
    Lengths: u32, integer, 1..=MAX_SIDE;
    /// Numbers of quarter turns.
    Quarters: u32, integer, 0..=3;
}

/// The type of a range's ends.
trait Number: Sized {
    /// The range that a config's numbers stand for.
    fn range(ends: [f64; 2], limits: RangeInclusive<Self>) -> Result<[Self; 2], String>;
}

impl Number for f32 {
    fn range([low, high]: [f64; 2], limits: RangeInclusive<Self>) -> Result<[Self; 2], String> {
        ordered_within(low as f32..=high as f32, limits)
    }
}

impl Number for u32 {
    fn range([low, high]: [f64; 2], limits: RangeInclusive<Self>) -> Result<[Self; 2], String> {
        if low.fract() != 0.0 || high.fract() != 0.0 {
            return Err(format!("{low}..={high} is not a range of whole numbers"));
        }
        let limits = i64::from(*limits.start())..=i64::from(*limits.end());
        let range = ordered_within(low as i64..=high as i64, limits)?;
        Ok(range.map(|end| end as u32))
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

/// Reads `[low, high]`, or one number that stands for both.
fn read_range<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 2], D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let range = value
        .as_f64()
        .map(|only| [only; 2])
        .or_else(|| <[f64; 2]>::deserialize(&value).ok());
    range.ok_or_else(|| de::Error::custom(format!("{value} is neither a number nor [low, high]")))
}
