//! A bank's objects by class, and the items that have been cut from them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;

use super::{Bank, MAX_DRAWS};
use crate::pixels::PixelFormat;
use crate::random::Draws;
use crate::sample::item::{Company, Item};
use crate::{Error, Result};

/// Memory for items that are kept once cut. Others are cut again at each use.
const ITEM_BYTES: usize = 256 << 20;

pub(super) struct Catalogue {
    /// Sorted by class.
    entries: Vec<Entry>,
    /// Where each class that has entries ends.
    class_ends: Vec<usize>,
    /// Images whose labels could not be read.
    unread: Vec<usize>,
    uses: AtomicUsize,
    item_bytes: AtomicUsize,
}

/// An object that may make an item.
struct Entry {
    class: u32,
    image: usize,
    object: usize,
    /// The outcome of cutting it for pictures, for two energies and for four.
    items: [ArcSwapOption<Option<Arc<Item>>>; 3],
}

/// An item, and where it is from.
pub(crate) struct DrawnItem {
    pub key: String,
    pub object: usize,
    pub item: Arc<Item>,
}

impl Catalogue {
    fn of(bank: &Bank) -> Result<Self> {
        let mut entries = Vec::new();
        let mut unread = Vec::new();
        let mut first_error = None;
        for image in 0..bank.source.len() {
            let objects = match bank.source.objects(image) {
                Ok(objects) => objects,
                Err(error) => {
                    unread.push(image);
                    first_error.get_or_insert(error);
                    continue;
                }
            };
            for (index, object) in objects.iter().enumerate() {
                let usable = !object.crowd && object.bbox.area() > 0.0;
                if let Some(class) = bank.classes.map(object.class)?.filter(|_| usable) {
                    entries.push(Entry {
                        class,
                        image,
                        object: index,
                        items: Default::default(),
                    });
                }
            }
        }
        if entries.is_empty() {
            let none = || Error::invalid("bank", "none of its images has an object to cut out");
            return Err(first_error.unwrap_or_else(none));
        }
        entries.sort_by_key(|entry| entry.class);
        let is_end = |&end: &usize| {
            entries
                .get(end)
                .is_none_or(|next| next.class != entries[end - 1].class)
        };
        let class_ends = (1..=entries.len()).filter(is_end).collect();
        Ok(Self {
            entries,
            class_ends,
            unread,
            uses: AtomicUsize::new(0),
            item_bytes: AtomicUsize::new(0),
        })
    }

    /// Whether an image that could not be read now can. They are tried ever more rarely, since most
    /// are damaged for good.
    fn is_outdated(&self, bank: &Bank) -> bool {
        !self.unread.is_empty()
            && (self.uses.fetch_add(1, Relaxed) + 1).is_power_of_two()
            && self
                .unread
                .iter()
                .any(|&image| bank.source.objects(image).is_ok())
    }

    /// All entries, or those of one class, each as likely as the others.
    fn draw_entries(&self, balanced: bool, draws: &mut Draws<'_>) -> &[Entry] {
        if !balanced {
            return &self.entries;
        }
        let class = draws.below(self.class_ends.len() as u64) as usize;
        let start = class
            .checked_sub(1)
            .map_or(0, |before| self.class_ends[before]);
        &self.entries[start..self.class_ends[class]]
    }
}

impl Bank {
    /// An item for an image of this format: uniform over the objects that can be cut out, or over
    /// classes first. One that touches no other object is preferred, and one that would bring a
    /// fragment of another is never used. `None` if none is found.
    ///
    /// `pass_over` is told of each image that cannot be read.
    pub(crate) fn draw_item(
        &self,
        balanced: bool,
        format: PixelFormat,
        draws: &mut Draws<'_>,
        mut pass_over: impl FnMut(String),
    ) -> Result<Option<DrawnItem>> {
        let catalogue = self.catalogue()?;
        let entries = catalogue.draw_entries(balanced, draws);
        let mut second_best = None;
        let mut unread = 0;
        for _ in 0..MAX_DRAWS {
            let entry = &entries[draws.below(entries.len() as u64) as usize];
            let key = self.source.key(entry.image);
            let slot = &entry.items[format.energies().unwrap_or(0) / 2];
            let known = slot.load().as_deref().cloned();
            let item = match known {
                Some(item) => item,
                None => match self.source.load(self.index(&key)?) {
                    Ok(sample) => {
                        let donor = self.to_donor(&key, sample)?;
                        let object = donor.donated(&key, entry.object)?;
                        let item = Item::cut(&donor, object, format).map(Arc::new);
                        catalogue.keep(slot, &item);
                        item
                    }
                    Err(error) if unread + 1 == MAX_DRAWS => return Err(error),
                    Err(error) => {
                        unread += 1;
                        pass_over(format!("donor image {key} is passed over: {error}"));
                        continue;
                    }
                },
            };
            let Some(item) = item else { continue };
            let drawn = DrawnItem {
                key,
                object: entry.object,
                item,
            };
            match drawn.item.company {
                Company::Alone => return Ok(Some(drawn)),
                Company::Whole => second_best = second_best.or(Some(drawn)),
                Company::Fragments => {}
            }
        }
        Ok(second_best)
    }

    fn catalogue(&self) -> Result<Arc<Catalogue>> {
        let known = self.catalogue.load_full();
        if let Some(catalogue) = known.filter(|catalogue| !catalogue.is_outdated(self)) {
            return Ok(catalogue);
        }
        let catalogue = Arc::new(Catalogue::of(self)?);
        self.catalogue.store(Some(Arc::clone(&catalogue)));
        Ok(catalogue)
    }
}

impl Catalogue {
    fn keep(&self, slot: &ArcSwapOption<Option<Arc<Item>>>, item: &Option<Arc<Item>>) {
        let bytes = item.as_ref().map_or(0, |item| item.bytes());
        let fits = |used: usize| Some(used + bytes).filter(|&total| total <= ITEM_BYTES);
        if self.item_bytes.fetch_update(Relaxed, Relaxed, fits).is_ok() {
            slot.store(Some(Arc::new(item.clone())));
        }
    }
}
