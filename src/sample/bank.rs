use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Item, Sample, Source};
use crate::random::Draws;
use crate::{Error, Result};

/// Memory for items that are kept once cut. Others are cut again at each use.
const ITEM_BYTES: usize = 256 << 20;

/// Objects that are tried before a draw gives up on finding one that can be cut out.
const TRIES: usize = 16;

/// An image's index in the source, and an object's in the image.
type Place = (usize, usize);

/// The second images of Mixup and Copy-Paste, and the items of Threat Image Projection.
///
/// Make one for a run and share it between threads: it indexes the labels once, and keeps up to
/// 256 MiB of the items that it has cut. Use training images only, or test items leak into training.
///
/// ```
/// use bgmix::{prelude::*, synthetic::Bags};
///
/// let bags = Bags::new(8, [200, 160], Seed::new(1))?;
/// let mut sample = bags.load(0)?;
/// let before = sample.objects.len();
/// ThreatProjection::default().apply_with(&mut sample, &Bank::new(bags), &mut Seed::new(1).rng(0, 0))?;
/// assert!(sample.objects.len() > before);
/// # Ok::<(), bgmix::Error>(())
/// ```
pub struct Bank {
    source: Arc<dyn Source>,
    indices: OnceLock<Result<HashMap<String, usize>, String>>,
    by_class: OnceLock<Result<Vec<Vec<Place>>, String>>,
    items: Mutex<Items>,
}

#[derive(Default)]
struct Items {
    cut: HashMap<Place, Option<Arc<Item>>>,
    bytes: usize,
}

impl Bank {
    /// A bank of all of `source`. Nothing is read yet.
    pub fn new(source: impl Source + 'static) -> Self {
        Self {
            source: Arc::new(source),
            indices: OnceLock::new(),
            by_class: OnceLock::new(),
            items: Mutex::default(),
        }
    }

    /// States the white level of every donor image.
    pub fn with_white_level(self, level: f32) -> Result<Self> {
        self.source.with_white_level(level).map(Self::new)
    }

    /// The samples.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// The key of a sample, each as likely as the others.
    pub fn draw_key(&self, draws: &mut Draws<'_>) -> Result<String> {
        match self.source.len() {
            0 => Err(Error::invalid("bank", "it has no images")),
            len => Ok(self.source.key(draws.below(len as u64) as usize)),
        }
    }

    /// The sample with this key.
    pub fn load(&self, key: &str) -> Result<Sample> {
        self.source.load(self.index(key)?)
    }

    fn index(&self, key: &str) -> Result<usize> {
        let indices = self.indices.get_or_init(|| {
            let mut indices = HashMap::with_capacity(self.source.len());
            for index in 0..self.source.len() {
                if indices.insert(self.source.key(index), index).is_some() {
                    return Err(format!(
                        "two images have the key {:?}",
                        self.source.key(index)
                    ));
                }
            }
            Ok(indices)
        });
        let indices = indices
            .as_ref()
            .map_err(|cause| Error::invalid("bank", cause))?;
        indices
            .get(key)
            .copied()
            .ok_or_else(|| Error::invalid("bank", format!("it has no image {key:?}")))
    }

    /// An item with its image's key and its index there: uniform over the objects that can be cut
    /// out, or over classes first. `None` if none is found.
    pub(crate) fn draw_item(
        &self,
        balanced: bool,
        draws: &mut Draws<'_>,
    ) -> Result<Option<(String, usize, Arc<Item>)>> {
        let by_class = self
            .by_class
            .get_or_init(|| self.index_objects().map_err(|error| error.to_string()));
        let by_class = by_class
            .as_ref()
            .map_err(|cause| Error::invalid("bank", cause))?;
        let one_class = if balanced { draws.pick(by_class) } else { None };
        let classes = one_class.map_or(&by_class[..], std::slice::from_ref);
        let count = classes.iter().map(|class| class.len() as u64).sum();
        for _ in 0..TRIES {
            let place = classes.iter().flatten().nth(draws.below(count) as usize);
            let &place = place.ok_or_else(|| {
                Error::invalid("bank", "none of its images has an object to cut out")
            })?;
            if let Some(item) = self.cut(place)? {
                return Ok(Some((self.source.key(place.0), place.1, item)));
            }
        }
        Ok(None)
    }

    fn index_objects(&self) -> Result<Vec<Vec<Place>>> {
        let mut by_class: BTreeMap<u32, Vec<Place>> = BTreeMap::new();
        for image in 0..self.source.len() {
            for (index, object) in self.source.objects(image)?.iter().enumerate() {
                if !object.crowd && object.bbox.area() > 0.0 {
                    by_class
                        .entry(object.class)
                        .or_default()
                        .push((image, index));
                }
            }
        }
        Ok(by_class.into_values().collect())
    }

    pub(crate) fn item(&self, key: &str, object: usize) -> Result<Arc<Item>> {
        let item = self.cut((self.index(key)?, object))?;
        item.ok_or_else(|| {
            Error::invalid(
                "bank",
                format!("image {key:?} has no object {object} that can be cut out"),
            )
        })
    }

    fn cut(&self, place @ (image, object): Place) -> Result<Option<Arc<Item>>> {
        let items = || self.items.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(item) = items().cut.get(&place) {
            return Ok(item.clone());
        }
        let sample = self.source.load(image)?;
        let item = sample
            .objects
            .get(object)
            .and_then(|object| Item::cut(sample.image.view(), object))
            .map(Arc::new);
        let mut items = items();
        let bytes = item.as_ref().map_or(0, |item| item.bytes());
        if items.bytes + bytes <= ITEM_BYTES && items.cut.insert(place, item.clone()).is_none() {
            items.bytes += bytes;
        }
        Ok(item)
    }
}

impl std::fmt::Debug for Bank {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bank")
            .field("images", &self.source.len())
            .finish_non_exhaustive()
    }
}
