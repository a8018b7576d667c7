//! What a bank has found out about its images so far. All of it follows from the source alone, so
//! the order in which it is found changes nothing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;

use super::Bank;
use crate::pixels::PixelFormat;
use crate::sample::Object;
use crate::sample::item::{CutItem, Donor, Rejection, ShowThrough};
use crate::{Error, Result};

/// Memory for items that are kept once cut: some 20,000 of the usual size. Others are cut again at
/// each use.
const ITEM_BYTES: usize = 1 << 30;

/// A source of up to this many images is indexed even if that means loading them all.
const SMALL_SOURCE: usize = 64;

/// A value that any thread may work out, with no lock for a fork to leave held.
type Memo<T> = ArcSwapOption<T>;

fn memoised<T>(memo: &Memo<T>, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
    if let Some(known) = memo.load_full() {
        return Ok(known);
    }
    let made = Arc::new(make()?);
    memo.store(Some(Arc::clone(&made)));
    Ok(made)
}

pub(super) struct Catalogue {
    images: Vec<Image>,
    /// Whether listing every label would mean loading every image.
    pub is_slow_to_index: bool,
    index: Memo<Index>,
    show_through: Memo<Option<ShowThrough>>,
    item_bytes: AtomicUsize,
}

#[derive(Default)]
struct Image {
    candidates: Memo<Vec<Candidate>>,
    /// Its objects as cut for pictures, for two energies and for four.
    verdicts: [Memo<Vec<Verdict>>; 3],
}

/// An object that may make an item.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub class: u32,
    pub image: usize,
    pub object: usize,
}

/// An object's index in its image, and its item.
pub(crate) type Verdict = (usize, Result<CutItem, Rejection>);

/// Every candidate, by class.
pub(super) struct Index {
    candidates: Vec<Candidate>,
    classes: Vec<(u32, Range<usize>)>,
    /// Images whose labels could not be read.
    unread: Vec<usize>,
    uses: AtomicUsize,
}

/// Why an image gave no items.
pub(super) enum Failure {
    /// It cannot be read, at least for now.
    Unread(Error),
    /// The bank is set up wrongly.
    Fatal(Error),
}

impl Index {
    pub fn classes(&self) -> impl Iterator<Item = (u32, &[Candidate])> {
        self.classes
            .iter()
            .map(|(class, range)| (*class, &self.candidates[range.clone()]))
    }
}

impl Bank {
    pub(super) fn catalogue(&self) -> Result<Arc<Catalogue>> {
        memoised(&self.catalogue, || {
            let len = self.source.len();
            let holds_labels = || {
                let mut readable =
                    (0..len.min(SMALL_SOURCE)).filter_map(|image| self.source.objects(image).ok());
                matches!(readable.next(), Some(Cow::Borrowed(_)))
            };
            Ok(Catalogue {
                images: std::iter::repeat_with(Image::default).take(len).collect(),
                is_slow_to_index: len > SMALL_SOURCE && !holds_labels(),
                index: Memo::default(),
                show_through: Memo::default(),
                item_bytes: AtomicUsize::new(0),
            })
        })
    }

    /// How this bank's scanner shows a bag through metal, measured on scans from all over the
    /// source.
    pub(crate) fn show_through(&self) -> Result<Option<ShowThrough>> {
        if let Some(shelf) = &self.shelf {
            return Ok(shelf.show_through);
        }
        let fit = || {
            let len = self.source.len();
            let images = (0..len).step_by(len.div_ceil(ShowThrough::SCANS).max(1));
            let scans = images.filter_map(|image| self.source.load(image).ok());
            let edges = Vec::from_iter(scans.map(|scan| ShowThrough::edges(scan.image.view())));
            Ok(ShowThrough::fit(&edges))
        };
        Ok(*memoised(&self.catalogue()?.show_through, fit)?)
    }

    /// Cuts and judges each object of an image that the source has loaded.
    pub(crate) fn judge(&self, donor: &Donor) -> Result<Vec<Verdict>> {
        let is_picture = donor.sample().image.format().colors() == 3;
        let show_through = if is_picture {
            self.show_through()?
        } else {
            None
        };
        let verdict =
            |object: &Object| Some((object.origin.in_donor()?, donor.cut(object, show_through)));
        Ok(donor.sample().objects.iter().filter_map(verdict).collect())
    }
}

impl Catalogue {
    pub fn index(&self, bank: &Bank) -> Result<Arc<Index>> {
        // Images that could not be read are tried ever more rarely, since most are damaged for
        // good.
        let is_outdated = |index: &Arc<Index>| {
            !index.unread.is_empty()
                && (index.uses.fetch_add(1, Relaxed) + 1).is_power_of_two()
                && index
                    .unread
                    .iter()
                    .any(|&image| self.candidates(bank, image).is_ok())
        };
        if self.index.load().as_ref().is_some_and(is_outdated) {
            self.index.store(None);
        }
        memoised(&self.index, || self.make_index(bank))
    }

    fn make_index(&self, bank: &Bank) -> Result<Index> {
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut unread = Vec::new();
        let mut first_error = None;
        for image in 0..self.images.len() {
            match self.candidates(bank, image) {
                Ok(found) => candidates.extend(found.iter()),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(Failure::Unread(error)) => {
                    unread.push(image);
                    first_error.get_or_insert(error);
                }
            }
        }
        if candidates.is_empty() {
            let none = || Error::invalid("bank", "none of its images has an object to cut out");
            return Err(first_error.unwrap_or_else(none));
        }
        candidates.sort_by_key(|candidate| candidate.class);
        let mut classes = Vec::new();
        let mut start = 0;
        for same in candidates.chunk_by(|a, b| a.class == b.class) {
            classes.push((same[0].class, start..start + same.len()));
            start += same.len();
        }
        Ok(Index {
            candidates,
            classes,
            unread,
            uses: AtomicUsize::new(0),
        })
    }

    pub fn candidates(&self, bank: &Bank, image: usize) -> Result<Arc<Vec<Candidate>>, Failure> {
        let memo = &self.images[image].candidates;
        if let Some(known) = memo.load_full() {
            return Ok(known);
        }
        let objects = bank.source.objects(image).map_err(Failure::Unread)?;
        let list = || {
            let mut candidates = Vec::new();
            for (index, object) in objects.iter().enumerate() {
                let usable = !object.crowd && object.bbox.area() > 0.0;
                let class = bank.classes.map(object.class)?.filter(|_| usable);
                candidates.extend(class.map(|class| Candidate {
                    class,
                    image,
                    object: index,
                }));
            }
            Ok(candidates)
        };
        memoised(memo, list).map_err(Failure::Fatal)
    }

    /// The items of an image, for scans of this format.
    pub fn verdicts(
        &self,
        bank: &Bank,
        image: usize,
        format: PixelFormat,
    ) -> Result<Arc<Vec<Verdict>>, Failure> {
        let memo = &self.images[image].verdicts[format.energies().unwrap_or(0) / 2];
        if let Some(known) = memo.load_full() {
            return Ok(known);
        }
        let key = bank.source.key(image);
        let first_with_key = bank.index(&key).map_err(Failure::Fatal)?;
        let sample = bank.source.load(first_with_key).map_err(Failure::Unread)?;
        let donor = bank.to_donor(&key, sample).map_err(Failure::Fatal)?;
        let verdicts = Arc::new(
            bank.judge(&Donor::new(donor, format))
                .map_err(Failure::Fatal)?,
        );

        let items = verdicts.iter().filter_map(|(_, cut)| cut.as_ref().ok());
        let bytes: usize = items.map(|cut| cut.item.bytes()).sum();
        let fits = |used: usize| Some(used + bytes).filter(|&total| total <= ITEM_BYTES);
        if self.item_bytes.try_update(Relaxed, Relaxed, fits).is_ok() {
            memo.store(Some(Arc::clone(&verdicts)));
        }
        Ok(verdicts)
    }
}
