//! One transform of a config, with errors that name their place.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::transform::{Pipeline, RandomChoice, Sequence, Transform};
use crate::{Error, Result};

/// One transform's keys that are not yet used, and its place in the config.
pub(super) struct Node {
    kind: String,
    keys: Map<String, Value>,
    place: String,
}

impl Node {
    pub fn new(value: Value, place: String) -> Result<Self> {
        let Value::Object(keys) = value else {
            let cause =
                format!(r#"{value} is not a transform, such as {{"type": "background_mixup"}}"#);
            return Err(Error::invalid(place, cause));
        };
        let mut node = Self {
            kind: String::new(),
            keys,
            place,
        };
        node.kind = node.required("type")?;
        Ok(node)
    }

    pub fn build(mut self) -> Result<Pipeline> {
        let probability = self.optional("probability")?;
        let white_level = self.optional("white_level")?;
        let here = self.locator();
        let builder = super::registry::builder(&self.kind);
        let mut pipeline = builder.map_err(|cause| here(Error::invalid("type", cause)))?(self)?;
        if let Some(probability) = probability {
            pipeline = pipeline
                .with_probability(probability)
                .map_err(&here)?
                .boxed();
        }
        if let Some(level) = white_level {
            pipeline = pipeline.with_white_level(level).map_err(&here)?.boxed();
        }
        Ok(pipeline)
    }

    pub fn sequence(mut self) -> Result<Pipeline> {
        let steps = self.children("steps")?.into_iter().map(Self::build);
        let sequence = Sequence::new(steps.collect::<Result<Vec<_>>>()?).map_err(self.locator())?;
        self.without_keys(sequence)
    }

    pub fn random_choice(mut self) -> Result<Pipeline> {
        let mut choices = Vec::new();
        for mut choice in self.children("choices")? {
            let weight = choice.optional("weight")?.unwrap_or(1.0);
            choices.push((weight, choice.build()?));
        }
        let choice = RandomChoice::weighted(choices).map_err(self.locator())?;
        self.without_keys(choice)
    }

    pub fn preset(mut self) -> Result<Pipeline> {
        let name: String = self.required("name")?;
        let preset = Pipeline::preset(&name).map_err(self.locator())?;
        self.without_keys(preset)
    }

    /// A transform that reads its own keys.
    pub fn leaf<T: DeserializeOwned + Transform + 'static>(self) -> Result<Pipeline> {
        parse::<T>(self.keys.into(), &self.place).map(T::boxed)
    }

    /// `transform`, unless keys are left over.
    pub fn without_keys(self, transform: impl Transform + 'static) -> Result<Pipeline> {
        match self.keys.keys().next() {
            Some(key) => Err(Error::invalid(self.place, format!("unknown field `{key}`"))),
            None => Ok(transform.boxed()),
        }
    }

    /// The type and the unused keys, as they were written.
    pub fn to_config(&self) -> Value {
        let mut keys = self.keys.clone();
        keys.insert("type".into(), self.kind.clone().into());
        keys.into()
    }

    /// A function that puts this node's place before the parameter that an error names.
    fn locator(&self) -> impl Fn(Error) -> Error + use<> {
        let place = self.place.clone();
        move |error| match error {
            Error::Invalid { what, cause } => Error::invalid(format_args!("{place}.{what}"), cause),
            other => other,
        }
    }

    fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.keys.remove(key);
        value
            .map(|value| parse(value, &format!("{}.{key}", self.place)))
            .transpose()
    }

    fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| {
            let others = Vec::from_iter(self.keys.keys());
            Error::invalid(
                &self.place,
                format!("missing field `{key}` beside {others:?}"),
            )
        })
    }

    fn children(&mut self, key: &str) -> Result<Vec<Self>> {
        let values: Vec<Value> = self.required(key)?;
        let child = |(index, value)| Self::new(value, format!("{}.{key}[{index}]", self.place));
        values.into_iter().enumerate().map(child).collect()
    }
}

fn parse<T: DeserializeOwned>(value: Value, place: &str) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().next() {
        Some(_) => Error::invalid(format_args!("{place}.{}", error.path()), error.inner()),
        None => Error::invalid(place, error.inner()),
    })
}
