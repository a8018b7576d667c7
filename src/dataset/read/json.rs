//! JSON values as label files really hold them: numbers may be written as text.

use std::path::Path;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Error;
use crate::dataset::ImageId;

/// The largest COCO or results file.
pub(crate) const MAX_JSON_BYTES: u64 = 16 << 30;

/// Parses JSON as Python writes it, with `NaN` and `Infinity`. They become strings, which are
/// refused by name wherever a number is needed.
///
/// Returns the value and the text that it borrows from, which is `mended` if any had to be quoted.
pub(crate) fn parse_lenient<'a, T: Deserialize<'a>>(
    text: &'a str,
    mended: &'a mut String,
) -> serde_json::Result<(T, &'a str)> {
    match serde_json::from_str(text) {
        Ok(value) => Ok((value, text)),
        Err(error) if error.is_syntax() => {
            *mended = quote_non_finite(text);
            Ok((serde_json::from_str(mended)?, mended))
        }
        Err(error) => Err(error),
    }
}

fn quote_non_finite(mut text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut in_string = false;
    let mut is_escaped = false;
    while let Some(next) = text.chars().next() {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        if !in_string && let Some(word) = words.find(|word| text.starts_with(word)) {
            quoted.extend(["\"", word, "\""]);
            text = &text[word.len()..];
            continue;
        }
        in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        quoted.push(next);
        text = &text[next.len_utf8()..];
    }
    quoted
}

/// The error for a file that is not the `expected` kind of JSON.
pub(crate) fn invalid(path: &Path, expected: &'static str, source: serde_json::Error) -> Error {
    #[derive(Debug, thiserror::Error)]
    #[error("not {expected}: {source}")]
    struct Invalid {
        expected: &'static str,
        source: serde_json::Error,
    }

    Error::file_caused_by(path, Invalid { expected, source })
}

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

    /// Also reads a decimal comma, unless it could as well group thousands.
    pub fn parse_with_comma(text: &str) -> Result<Self, String> {
        Self::parse(text).or_else(|cause| {
            let Some((whole, decimals)) = text.trim().split_once(',') else {
                return Err(cause);
            };
            if decimals.len() == 3 && !whole.trim_start_matches(['-', '0']).is_empty() {
                return Err(format!(
                    "the comma in {text:?} could mark decimals or thousands; write a point, or nothing"
                ));
            }
            Self::parse(&format!("{whole}.{decimals}")).map_err(|_| cause)
        })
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
