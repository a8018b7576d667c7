//! The names of transforms in configs.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::node::Node;
use crate::plan::{Needs, Scene};
use crate::random::Draws;
use crate::transform::*;
use crate::{Error, Result};

/// Builds a transform from its keys.
pub(super) type Builder = fn(Node) -> Result<Pipeline>;

const BUILT_IN: &[(&str, Builder)] = &[
    ("sequence", Node::sequence),
    ("random_choice", Node::random_choice),
    ("preset", Node::preset),
    ("background_mixup", Node::leaf::<BackgroundMixup>),
    ("self_patch_mixup", Node::leaf::<SelfPatchMixup>),
    ("color_patch_mixup", Node::leaf::<ColorPatchMixup>),
    ("threat_projection", Node::leaf::<ThreatProjection>),
    ("random_erasing", Node::leaf::<RandomErasing>),
    ("mixup", Node::leaf::<Mixup>),
    ("copy_paste", Node::leaf::<CopyPaste>),
    ("horizontal_flip", |node| node.without_keys(HorizontalFlip)),
    ("vertical_flip", |node| node.without_keys(VerticalFlip)),
    ("quarter_turn", Node::leaf::<QuarterTurn>),
    ("resize", Node::leaf::<Resize>),
    ("random_crop", Node::leaf::<RandomCrop>),
    ("pad", Node::leaf::<Pad>),
    ("affine", Node::leaf::<Affine>),
    ("mosaic", Node::leaf::<Mosaic>),
    ("color_jitter", Node::leaf::<ColorJitter>),
    ("noise", Node::leaf::<Noise>),
    ("overlay", Node::leaf::<Overlay>),
    ("occlude", Node::leaf::<Occlude>),
];

static REGISTERED: RwLock<BTreeMap<String, (TypeId, Builder)>> = RwLock::new(BTreeMap::new());

/// Lets this process's configs name your own transform. Its keys are `T`'s fields.
///
/// ```
/// use bgmix::serde_json::{Value, json};
/// use bgmix::{Canvas, Draws, Op, Rect, Scene, prelude::*};
///
/// /// Draws a wire across the scan, and labels it.
/// #[derive(Debug, serde::Deserialize)]
/// struct Wire {
///     class: u32,
/// }
///
/// impl Transform for Wire {
///     fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> bgmix::Result<()> {
///         let [width, height] = scene.size();
///         let row = draws.integer(0, height - 1);
///         scene.paint(Op::Custom { name: "wire".into(), params: json!(row) })?;
///         scene.add_object(Object::new(Rect::new(0, row, width, 1).into(), self.class))
///     }
/// }
///
/// fn paint_wire(mut canvas: Canvas<'_>, params: &Value) -> bgmix::Result<()> {
///     let row = params.as_u64().and_then(|row| canvas.rows_mut::<u8>().ok()?.nth(row as usize));
///     row.ok_or_else(|| bgmix::Error::invalid("wire", params))?.fill(0);
///     Ok(())
/// }
///
/// bgmix::register_transform::<Wire>("wire")?;
/// bgmix::register_operation("wire", paint_wire)?;
///
/// let original = Sample::new(image::GrayImage::from_pixel(40, 30, [255].into()), Vec::new())?;
/// let mut drawn = original.clone();
/// let pipeline = Pipeline::from_json(r#"{"type": "wire", "class": 4}"#)?;
/// let plan = pipeline.apply_sample(&mut drawn, &mut Seed::new(1).rng(0, 0))?;
///
/// let mut replayed = original.clone();
/// plan.apply_sample(&mut replayed, None)?;
/// assert_eq!(replayed, drawn);
/// assert_eq!(replayed.objects[0].class, 4);
/// # Ok::<(), bgmix::Error>(())
/// ```
///
/// # Errors
///
/// If another type has the name. Registering the same one again changes nothing.
pub fn register_transform<T: Transform + DeserializeOwned + 'static>(name: &str) -> Result<()> {
    let taken = || {
        Error::invalid(
            format_args!("transform {name:?}"),
            "another transform has this name",
        )
    };
    if BUILT_IN.iter().any(|(built_in, _)| *built_in == name) {
        return Err(taken());
    }
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    let entry = registered.entry(name.to_owned());
    let (type_id, _) = entry.or_insert((TypeId::of::<T>(), build_registered::<T>));
    if *type_id == TypeId::of::<T>() {
        Ok(())
    } else {
        Err(taken())
    }
}

pub(super) fn builder(name: &str) -> Result<Builder, String> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    let all = || {
        let users = registered
            .iter()
            .map(|(name, &(_, builder))| (name.as_str(), builder));
        BUILT_IN.iter().copied().chain(users)
    };
    let found = all().find(|(known, _)| *known == name);
    found.map(|(_, builder)| builder).ok_or_else(|| {
        let names: Vec<&str> = all().map(|(name, _)| name).collect();
        format!(
            "unknown type `{name}`, expected one of {}",
            names.join(", ")
        )
    })
}

fn build_registered<T: Transform + DeserializeOwned + 'static>(node: Node) -> Result<Pipeline> {
    let config = node.to_config();
    // A struct without fields is read from `null`, not from `{}`.
    let transform = match T::deserialize(Value::Null) {
        Ok(unit) => node.without_keys(unit)?,
        Err(_) => node.leaf::<T>()?,
    };
    Ok(Registered { transform, config }.boxed())
}

/// A user's transform with the config that it came from, so that it need not serialise itself.
#[derive(Debug)]
struct Registered {
    transform: Pipeline,
    config: Value,
}

impl Transform for Registered {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        self.transform.draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.transform.needs()
    }

    fn white_use(&self) -> WhiteUse {
        self.transform.white_use()
    }

    fn depth(&self) -> usize {
        self.transform.depth()
    }

    fn to_config(&self) -> Result<Value> {
        Ok(self.config.clone())
    }
}
