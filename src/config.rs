//! A pipeline as JSON.

use std::path::Path;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::transform::*;
use crate::{Error, Result};

/// The largest config that is read.
const MAX_BYTES: u64 = 1 << 20;

macro_rules! presets {
    ($($name:literal),*) => {
        /// The names and JSON of the ready configs, which are the files in `configs/`.
        pub const PRESETS: &[(&str, &str)] = &[$(($name, include_str!(concat!("../configs/", $name, ".json")))),*];
    };
}
presets!(
    "paper",
    "recommended",
    "released_code",
    "physical",
    "dino",
    "cnn"
);

impl Pipeline {
    /// From a config. Omitted keys take their defaults, and unknown keys are errors.
    ///
    /// ```
    /// use bgmix::Pipeline;
    ///
    /// Pipeline::from_json(r#"{"type": "self_patch_mixup", "probability": 0.4, "alpha": [0.1, 0.3]}"#)?;
    ///
    /// let error = Pipeline::from_json(r#"{"type": "self_patch_mixup", "alpha": [0.3, 0.1]}"#).unwrap_err();
    /// assert_eq!(error.to_string(), "config.alpha: 0.3..=0.1 is reversed");
    /// # Ok::<(), bgmix::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self> {
        if json.len() as u64 > MAX_BYTES {
            return Err(Error::invalid(
                "config",
                format!("{} bytes is past the limit of {MAX_BYTES}", json.len()),
            ));
        }
        let Unambiguous(value) = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::invalid("config", cause))?;
        Node::new(value, "config".into())?.build()
    }

    /// From a file that holds a config.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref()).map(|(pipeline, _)| pipeline)
    }

    /// From a command-line argument: a config file, or else a preset's name.
    pub fn from_file_or_preset(argument: impl AsRef<Path>) -> Result<Self> {
        let path = argument.as_ref();
        let is_name =
            !path.is_file() && path.extension().is_none() && path.components().count() == 1;
        if is_name {
            Self::preset(&path.to_string_lossy())
        } else {
            Self::from_file(path)
        }
    }

    /// The checked text of a config file, to store with a run or send to another process.
    pub fn read_config(path: impl AsRef<Path>) -> Result<String> {
        Self::read(path.as_ref()).map(|(_, json)| json)
    }

    fn read(path: &Path) -> Result<(Self, String)> {
        let json = crate::text::read_text(path, MAX_BYTES)?;
        Ok((
            Self::from_json(&json).map_err(|cause| Error::file(path, cause))?,
            json,
        ))
    }

    /// One of [`PRESETS`].
    pub fn preset(name: &str) -> Result<Self> {
        let (_, json) = PRESETS
            .iter()
            .find(|(known, _)| *known == name)
            .ok_or_else(|| {
                let names: Vec<_> = PRESETS.iter().map(|(name, _)| name).collect();
                Error::invalid("preset", format!("{name:?} is not one of {names:?}"))
            })?;
        Self::from_json(json)
    }
}

impl<'de> Deserialize<'de> for Pipeline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Unambiguous(value) = Unambiguous::deserialize(deserializer)?;
        Node::new(value, "config".into())
            .and_then(Node::build)
            .map_err(de::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Sequence,
    RandomChoice,
    Preset,
    BackgroundMixup,
    SelfPatchMixup,
    ColorPatchMixup,
    ThreatProjection,
    RandomErasing,
    Mixup,
    CopyPaste,
    HorizontalFlip,
    VerticalFlip,
    QuarterTurn,
    Resize,
    RandomCrop,
    Pad,
}

/// One transform's keys that are not yet used, and its place in the config.
struct Node {
    keys: Map<String, Value>,
    place: String,
}

impl Node {
    fn new(value: Value, place: String) -> Result<Self> {
        match value {
            Value::Object(keys) => Ok(Self { keys, place }),
            other => Err(Error::invalid(
                place,
                format!(r#"{other} is not a transform, such as {{"type": "background_mixup"}}"#),
            )),
        }
    }

    fn build(mut self) -> Result<Pipeline> {
        let probability = self.optional("probability")?;
        let white_level = self.optional("white_level")?;
        let place = self.place.clone();
        let here = |error| match error {
            Error::Invalid { what, cause } => Error::invalid(format_args!("{place}.{what}"), cause),
            other => other,
        };
        let mut pipeline = match self.required("type")? {
            Kind::Sequence => {
                let steps = self
                    .children("steps")?
                    .into_iter()
                    .map(Self::build)
                    .collect::<Result<Vec<_>>>()?;
                self.without_keys(Sequence::new(steps).map_err(here)?)?
            }
            Kind::RandomChoice => {
                let weighted = |mut choice: Self| {
                    Ok((choice.optional("weight")?.unwrap_or(1.0), choice.build()?))
                };
                let choices = self
                    .children("choices")?
                    .into_iter()
                    .map(weighted)
                    .collect::<Result<Vec<_>>>()?;
                self.without_keys(RandomChoice::weighted(choices).map_err(here)?)?
            }
            Kind::Preset => {
                let name: String = self.required("name")?;
                self.without_keys(Pipeline::preset(&name).map_err(here)?)?
            }
            Kind::BackgroundMixup => self.leaf::<BackgroundMixup>()?,
            Kind::SelfPatchMixup => self.leaf::<SelfPatchMixup>()?,
            Kind::ColorPatchMixup => self.leaf::<ColorPatchMixup>()?,
            Kind::ThreatProjection => self.leaf::<ThreatProjection>()?,
            Kind::RandomErasing => self.leaf::<RandomErasing>()?,
            Kind::Mixup => self.leaf::<Mixup>()?,
            Kind::CopyPaste => self.leaf::<CopyPaste>()?,
            Kind::HorizontalFlip => self.without_keys(HorizontalFlip)?,
            Kind::VerticalFlip => self.without_keys(VerticalFlip)?,
            Kind::QuarterTurn => self.leaf::<QuarterTurn>()?,
            Kind::Resize => self.leaf::<Resize>()?,
            Kind::RandomCrop => self.leaf::<RandomCrop>()?,
            Kind::Pad => self.leaf::<Pad>()?,
        };
        if let Some(probability) = probability {
            pipeline = pipeline
                .with_probability(probability)
                .map_err(here)?
                .boxed();
        }
        if let Some(level) = white_level {
            pipeline = pipeline.with_white_level(level).map_err(here)?.boxed();
        }
        Ok(pipeline)
    }

    fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.keys
            .remove(key)
            .map(|value| parse(value, &format!("{}.{key}", self.place)))
            .transpose()
    }

    fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| {
            Error::invalid(
                &self.place,
                format!(
                    "missing field `{key}` beside {:?}",
                    Vec::from_iter(self.keys.keys())
                ),
            )
        })
    }

    fn children(&mut self, key: &str) -> Result<Vec<Self>> {
        let values: Vec<Value> = self.required(key)?;
        values
            .into_iter()
            .enumerate()
            .map(|(index, value)| Self::new(value, format!("{}.{key}[{index}]", self.place)))
            .collect()
    }

    fn leaf<T: DeserializeOwned + Transform + 'static>(self) -> Result<Pipeline> {
        parse::<T>(self.keys.into(), &self.place).map(T::boxed)
    }

    fn without_keys(self, transform: impl Transform + 'static) -> Result<Pipeline> {
        match self.keys.keys().next() {
            Some(key) => Err(Error::invalid(self.place, format!("unknown field `{key}`"))),
            None => Ok(transform.boxed()),
        }
    }
}

fn parse<T: DeserializeOwned>(value: Value, place: &str) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().next() {
        Some(_) => Error::invalid(format_args!("{place}.{}", error.path()), error.inner()),
        None => Error::invalid(place, error.inner()),
    })
}

/// JSON in which no object repeats a key. `Value` alone would silently keep the last.
struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UnambiguousVisitor).map(Self)
    }
}

struct UnambiguousVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for UnambiguousVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a config")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str);

    /// `512.0` is as good a size as `512`.
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(if value == f64::from(value as i32) {
            (value as i32).into()
        } else {
            value.into()
        })
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Unambiguous(value)| value))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut keys = Map::new();
        while let Some((key, Unambiguous(value))) = entries.next_entry::<String, _>()? {
            if keys.insert(key.clone(), value).is_some() {
                return Err(de::Error::custom(format!("duplicate field `{key}`")));
            }
        }
        Ok(keys.into())
    }
}
