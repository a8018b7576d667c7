//! A pipeline as JSON.

mod node;
mod registry;
mod unambiguous;

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use self::node::Node;
pub use self::registry::register_transform;
use self::unambiguous::Unambiguous;
use crate::transform::{Pipeline, Transform};
use crate::{Error, Result};

/// The largest config that is read.
const MAX_BYTES: u64 = 1 << 20;

macro_rules! presets {
    ($($name:literal),*) => {
        /// The names and JSON of the ready configs, which are the files in `configs/`.
        pub const PRESETS: &[(&str, &str)] = &[$(($name, include_str!(concat!("../../configs/", $name, ".json")))),*];
    };
}
presets!(
    "paper",
    "recommended",
    "released_code",
    "physical",
    "geometry",
    "yolo",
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
    ///
    /// # Errors
    ///
    /// If the config is not valid. The message names the place in it.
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

    /// The config as JSON, with presets and defaults written out.
    ///
    /// ```
    /// let json = bgmix::Pipeline::preset("paper")?.to_json()?;
    /// assert!(json.contains(r#""self_patch_probability": 0.4"#));
    /// assert_eq!(bgmix::Pipeline::from_json(&json)?.to_json()?, json);
    /// # Ok::<(), bgmix::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it holds a user's transform that has no config.
    pub fn to_json(&self) -> Result<String> {
        Ok(format!("{:#}", self.to_config()?))
    }

    /// From a file that holds a config.
    ///
    /// # Errors
    ///
    /// If there is no such config, or it is not valid.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref()).map(|(pipeline, _)| pipeline)
    }

    /// From a command-line argument: a config file, or else a preset's name.
    ///
    /// # Errors
    ///
    /// If there is no such config, or it is not valid.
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
    ///
    /// # Errors
    ///
    /// If there is no such config, or it is not valid.
    pub fn read_config(path: impl AsRef<Path>) -> Result<String> {
        Self::read(path.as_ref()).map(|(_, json)| json)
    }

    fn read(path: &Path) -> Result<(Self, String)> {
        let json = crate::text::read_text(path, MAX_BYTES)?;
        Ok((
            Self::from_json(&json).map_err(|cause| Error::file_caused_by(path, cause))?,
            json,
        ))
    }

    /// One of [`PRESETS`].
    ///
    /// # Errors
    ///
    /// If none has this name.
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

/// Writes the config, as [`Transform::to_config`] gives it.
impl Serialize for Pipeline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_config()
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}
