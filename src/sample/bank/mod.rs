//! Where donor images and items come from.
//!
//! Nothing here waits on a lock. Threads that need the same thing at once each work it out, so a
//! process that forks in the middle leaves its child nothing to wait for. No error is remembered.

mod catalogue;
mod classes;
mod items;
pub(crate) mod shelf;

use std::collections::HashMap;
use std::sync::Arc;

use arc_swap::ArcSwapOption;

use self::catalogue::Catalogue;
use self::classes::ClassMap;
pub(crate) use self::items::{ClassChoice, DrawnItem, ItemSource, Wish};
use self::shelf::Shelf;
use super::{Origin, Sample, Source, refuse_normalised};
use crate::random::Draws;
use crate::{Error, Result};

/// Donors that are drawn before a transform gives up on finding one that it can use.
pub(crate) const MAX_DRAWS: usize = 16;

/// The donor images of Mixup and Copy-Paste, and the items of Threat Image Projection.
///
/// Make one for a run and share it between threads. It cuts and judges an image's objects when it
/// first draws that image, and keeps up to 1 GiB of the items; clones share them. Use training
/// images only, or test items leak into training.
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
///
/// A [`Sample`] does not know what its class numbers mean. If the bank is of another dataset, call
/// [`for_classes`](Self::for_classes), as a loader does by itself.
#[derive(Clone)]
pub struct Bank {
    source: Arc<dyn Source>,
    /// The items, if the bank is a library.
    shelf: Option<Arc<Shelf>>,
    /// Where a library, which has no scans, takes them from.
    scans: Option<Arc<Bank>>,
    classes: ClassMap,
    indices: Arc<ArcSwapOption<HashMap<String, usize>>>,
    catalogue: Arc<ArcSwapOption<Catalogue>>,
}

impl Bank {
    /// A bank of all of `source`. Nothing is read yet.
    pub fn new(source: impl Source + 'static) -> Self {
        Self {
            classes: ClassMap::identity(source.class_names()),
            source: Arc::new(source),
            shelf: None,
            scans: None,
            indices: Arc::default(),
            catalogue: Arc::default(),
        }
    }

    /// A bank of items that are cut already.
    #[cfg(feature = "items")]
    pub(crate) fn of_shelf(shelf: Shelf) -> Self {
        let shelf = Arc::new(shelf);
        Self {
            shelf: Some(Arc::clone(&shelf)),
            ..Self::new(shelf)
        }
    }

    /// States the white level of every donor image.
    ///
    /// # Errors
    ///
    /// Unless the level is positive and finite.
    pub fn with_white_level(self, level: f32) -> Result<Self> {
        let source = Arc::new(self.source.with_white_level(level)?);
        Ok(Self {
            source,
            catalogue: Arc::default(),
            ..self
        })
    }

    /// Gives classes other names, by which they are then matched. Each pair is a name and its new
    /// one.
    ///
    /// # Errors
    ///
    /// If the bank has no class of such a name.
    pub fn with_renamed(
        self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
    ) -> Result<Self> {
        Ok(self.with_classes(self.classes.renamed(pairs)?))
    }

    /// Leaves a class out. No region that holds one of its objects is then taken from a donor.
    ///
    /// # Errors
    ///
    /// If the bank has no such class.
    pub fn with_excluded(self, name: &str) -> Result<Self> {
        Ok(self.with_classes(self.classes.without(name)?))
    }

    /// Numbers the bank's classes as `names` does. They are matched by name, in any letter case.
    ///
    /// ```
    /// use bgmix::{prelude::*, synthetic::Bags};
    ///
    /// // Knife, Gun, Wrench and Scissors.
    /// let bank = Bank::new(Bags::new(8, [200, 160], Seed::new(1))?);
    /// let ours = ["wrench", "firearm", "knife"];
    /// assert!(bank.clone().for_classes(&ours).is_err());
    ///
    /// let bank = bank.with_renamed([("Gun", "firearm")])?.with_excluded("Scissors")?;
    /// assert_eq!(bank.for_classes(&ours)?.class_names(), ours);
    /// # Ok::<(), bgmix::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a class that has objects matches no name and is not excluded, or the bank has no names.
    pub fn for_classes(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        Ok(self.with_classes(self.classes.matched(names, &*self.source)?))
    }

    /// The bank for a run over `samples`: [`for_classes`](Self::for_classes) with their names.
    /// Samples without names and objects, such as threat-free bags, take the bank's classes. If the
    /// bank is a library, transforms that need whole scans take them from `samples`.
    ///
    /// # Errors
    ///
    /// Those of `for_classes`, or if only one of the two names its classes.
    pub fn for_samples(self, samples: &Self) -> Result<Self> {
        let mut bank = self.for_source(samples.source())?;
        bank.scans = bank.shelf.as_ref().map(|_| Arc::new(samples.clone()));
        Ok(bank)
    }

    fn for_source(self, source: &dyn Source) -> Result<Self> {
        if !source.class_names().is_empty() {
            return self.for_classes(source.class_names());
        }
        if !self.class_names().is_empty() && classes::any_object(source, |_| true).is_some() {
            let cause = format!(
                "its classes are {:?}, but the source's have no names to match them with; name them",
                self.class_names()
            );
            return Err(Error::invalid("bank", cause));
        }
        Ok(self)
    }

    /// The bank that whole donor images come from.
    pub(crate) fn scans(&self) -> &Self {
        self.scans.as_deref().unwrap_or(self)
    }

    /// Whether whole donor images come from the same source as `other`'s.
    #[cfg(feature = "loader")]
    pub(crate) fn has_scans_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.scans().source, &other.source)
    }

    fn with_classes(&self, classes: ClassMap) -> Self {
        let mut bank = self.clone();
        if !classes.numbers_as(&self.classes) {
            bank.catalogue = Arc::default();
        }
        bank.classes = classes;
        bank
    }

    /// Whether it is a library of items, which has no whole scans to give.
    pub fn is_library(&self) -> bool {
        self.shelf.is_some()
    }

    /// The names that the classes of its donors and items index.
    pub fn class_names(&self) -> &[String] {
        self.classes.names()
    }

    /// The samples, with their own class numbers.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// The key of a sample, each as likely as the others.
    ///
    /// # Errors
    ///
    /// If the bank is empty.
    pub fn draw_key(&self, draws: &mut Draws<'_>) -> Result<String> {
        match self.source.len() {
            0 => Err(Error::invalid("bank", "it has no images")),
            len => Ok(self.source.key(draws.below(len as u64) as usize)),
        }
    }

    /// The sample with this key, with its classes as the bank maps them.
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be read.
    pub fn load(&self, key: &str) -> Result<Sample> {
        self.donor(key)
    }

    pub(crate) fn donor(&self, key: &str) -> Result<Sample> {
        self.to_donor(key, self.source.load(self.index(key)?)?)
    }

    /// Marks where a sample's objects come from, and maps their classes. An excluded object loses
    /// its label, so its place counts as remains.
    pub(crate) fn to_donor(&self, key: &str, mut sample: Sample) -> Result<Sample> {
        let refuse = |error| Error::invalid(format_args!("donor image {key:?}"), error);
        refuse_normalised([], &sample.objects, sample.image.size()).map_err(refuse)?;
        let image: Arc<str> = key.into();
        let mut excluded = Vec::new();
        for (index, object) in sample.objects.iter_mut().enumerate() {
            object.origin = Origin::Donor {
                image: Arc::clone(&image),
                object: index,
            };
            match self.classes.map(object.class).map_err(refuse)? {
                Some(class) => object.class = class,
                None => excluded.push(index),
            }
        }
        for index in excluded.into_iter().rev() {
            sample.image.remains.push(sample.objects.remove(index).bbox);
        }
        Ok(sample)
    }

    /// The index in the source of the first image with this key.
    pub(crate) fn index(&self, key: &str) -> Result<usize> {
        let found = match &*self.indices.load() {
            Some(indices) => indices.get(key).copied(),
            None => {
                let indices = Arc::new(self.index_keys()?);
                self.indices.store(Some(Arc::clone(&indices)));
                indices.get(key).copied()
            }
        };
        found.ok_or_else(|| Error::invalid("bank", format!("it has no image {key:?}")))
    }

    /// A source may list an image twice, to weight it. Two different ones cannot share a key.
    fn index_keys(&self) -> Result<HashMap<String, usize>> {
        let mut indices = HashMap::with_capacity(self.source.len());
        for index in 0..self.source.len() {
            let first = *indices.entry(self.source.key(index)).or_insert(index);
            if first != index
                && let (Ok(earlier), Ok(later)) =
                    (self.source.objects(first), self.source.objects(index))
                && earlier != later
            {
                let cause = format!(
                    "two different images have the key {:?}",
                    self.source.key(index)
                );
                return Err(Error::invalid("bank", cause));
            }
        }
        Ok(indices)
    }
}

impl std::fmt::Debug for Bank {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bank")
            .field("images", &self.source.len())
            .field("classes", &self.class_names())
            .finish_non_exhaustive()
    }
}
