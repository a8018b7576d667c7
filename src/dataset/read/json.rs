//! JSON values as label files really hold them: numbers may be written as text.

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use crate::dataset::ImageId;

/// A finite number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number(pub f64);

impl Number {
    pub fn parse(text: &str) -> Result<Self, String> {
        let value = text
            .trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite());
        value
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a number"))
    }

    pub fn f32(self) -> f32 {
        self.0 as f32
    }

    /// The value, if it is whole: `1.0` is.
    pub fn whole<T: TryFrom<i64>>(self) -> Option<T> {
        (self.0.fract() == 0.0)
            .then_some(self.0 as i64)
            .and_then(|value| T::try_from(value).ok())
    }
}

/// Reads a number or a string, keeping integers apart since ids may need all 64 bits.
struct Scalar<T> {
    integer: fn(i64) -> T,
    real: fn(f64) -> T,
    text: fn(&str) -> Result<T, String>,
}

impl<T> Visitor<'_> for Scalar<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a number")
    }

    fn visit_i64<E>(self, value: i64) -> Result<T, E> {
        Ok((self.integer)(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<T, E> {
        match i64::try_from(value) {
            Ok(value) => self.visit_i64(value),
            Err(_) => self.visit_str(&value.to_string()),
        }
    }

    fn visit_f64<E>(self, value: f64) -> Result<T, E> {
        Ok((self.real)(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.text)(text).map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Scalar {
            integer: |value| Self(value as f64),
            real: Self,
            text: Self::parse,
        })
    }
}

impl ImageId {
    /// `"7"` is the same id as `7`.
    pub(crate) fn parse(text: &str) -> Self {
        text.trim()
            .parse()
            .map_or_else(|_| Self::Text(text.to_owned()), Self::Number)
    }
}

impl<'de> Deserialize<'de> for ImageId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let real = |value: f64| Self::parse(&value.to_string());
        deserializer.deserialize_any(Scalar {
            integer: Self::Number,
            real,
            text: |text| Ok(Self::parse(text)),
        })
    }
}

/// An optional key of any type, as a number if it can be read as one.
pub(super) fn optional_number(value: &serde_json::Value) -> Option<Number> {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("true") => Some(Number(1.0)),
        _ => value
            .as_bool()
            .map(|flag| Number(u8::from(flag).into()))
            .or_else(|| Number::deserialize(value).ok()),
    }
}
