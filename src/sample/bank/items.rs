//! Drawing an item from a bank, and finding one again.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Bank;
use super::catalogue::{Candidate, Catalogue, Failure};
use crate::pixels::PixelFormat;
use crate::random::Draws;
use crate::sample::item::{Company, Cutout, Donor, Item, Rejection, ShowThrough};
use crate::{Error, Result};

/// Objects of one class that are tried. Where one in twenty makes a good item, as for SIXray's
/// wrenches, so many find one 99 times in 100.
const TRIES: usize = 96;

/// A bank with fewer objects may well lack a good item by chance.
const MANY_OBJECTS: usize = 100;

/// An item, and where it is from.
pub(crate) struct DrawnItem {
    pub image: String,
    pub object: usize,
    pub item: Arc<Item>,
    pub source: ItemSource,
    pub show_through: Option<ShowThrough>,
    /// Whether it stands in for an object that was drawn first, and made no good item.
    pub is_substitute: bool,
}

/// All that it takes to get an item again, beside its donor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ItemSource {
    Cutout(Arc<Cutout>),
    /// A picture's path in a library.
    Stored(Arc<str>),
}

/// The classes to draw items from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a list of class names, or a map from name to weight"
)]
pub(crate) enum ClassChoice {
    Named(Vec<String>),
    Weighted(BTreeMap<String, f32>),
}

/// What kind of item is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Wish<'a> {
    pub classes: Option<&'a ClassChoice>,
    pub balanced: bool,
    pub format: PixelFormat,
    /// Whether the bag is in colour, where a grey item would give itself away.
    pub in_colour: bool,
}

/// Some candidates, and their chance against others.
struct Pool<'a> {
    weight: f64,
    candidates: Candidates<'a>,
}

#[derive(Clone, Copy)]
enum Candidates<'a> {
    Listed(&'a [Candidate]),
    /// Those of one class or of any, found by drawing images.
    Unlisted(Option<u32>),
}

/// What a draw has met so far.
#[derive(Default)]
struct Search {
    /// An item that touches other objects, for want of one that does not.
    second_best: Option<DrawnItem>,
    rejection: Option<Rejection>,
    met_grey: bool,
    /// Whether an object has been tried already.
    has_tried: bool,
    unread: Vec<(usize, Error)>,
}

impl Bank {
    /// Draws a class, and then one of its good items. One that touches no other object is
    /// preferred. The inner error tells why none was found. `pass_over` is told of images that
    /// cannot be read.
    pub(crate) fn draw_item(
        &self,
        wish: Wish<'_>,
        draws: &mut Draws<'_>,
        mut pass_over: impl FnMut(String),
    ) -> Result<Result<DrawnItem, Rejection>> {
        let catalogue = self.catalogue()?;
        let mut search = Search::default();
        let mut found = None;
        if let Some(pools) = self.unlisted_pools(&catalogue, wish)? {
            found = self.search(&catalogue, pools, wish, draws, &mut search)?;
        }
        // Objects may be so rare that drawing images meets none.
        if found.is_none()
            && search.second_best.is_none()
            && search.rejection.is_none()
            && !search.met_grey
        {
            let index = catalogue.index(self)?;
            let classes = Vec::from_iter(
                index
                    .classes()
                    .map(|(class, listed)| (class, Candidates::Listed(listed))),
            );
            found = self.search(
                &catalogue,
                self.pools(&classes, wish)?,
                wish,
                draws,
                &mut search,
            )?;
        }

        if found.is_none()
            && search.second_best.is_none()
            && !search.met_grey
            && let Some(rejection) = search.rejection
        {
            self.check_has_item(&catalogue, wish.format, rejection)?;
        }

        for (image, error) in &search.unread {
            pass_over(format!(
                "donor image {} is passed over: {error}",
                self.source.key(*image)
            ));
        }
        match (
            found.or(search.second_best),
            search.rejection,
            search.unread.pop(),
        ) {
            (Some(drawn), ..) => Ok(Ok(drawn)),
            _ if search.met_grey => Err(Error::invalid(
                "bank",
                "its items are grey, but the bag is in colour, so a detector would learn that grey \
                 means threat; use items from a colour scanner, or make the bags grey",
            )),
            (None, None, Some((_, error))) => Err(error),
            (None, rejection, _) => Ok(Err(rejection.unwrap_or(Rejection::TooSmall))),
        }
    }

    /// Refuses a bank that has many objects, and no good item among them. A training run would
    /// otherwise go by without a single projection.
    fn check_has_item(
        &self,
        catalogue: &Catalogue,
        format: PixelFormat,
        example: Rejection,
    ) -> Result<()> {
        let index = catalogue.index(self)?;
        let candidates = || index.classes().flat_map(|(_, listed)| listed);
        let count = candidates().count();
        if count < MANY_OBJECTS {
            return Ok(());
        }
        let mut search = Search::default();
        for &candidate in candidates() {
            if self
                .item_of(catalogue, candidate, format, &mut search)?
                .is_some()
            {
                return Ok(());
            }
        }
        let cause = format!(
            "none of its {count} objects makes a good item (one of them: {example}); give them masks, \
             or take a library of items as the bank"
        );
        Err(Error::invalid("bank", cause))
    }

    /// The pools of a source that is better not indexed, unless the wish needs the index.
    fn unlisted_pools(
        &self,
        catalogue: &Catalogue,
        wish: Wish<'_>,
    ) -> Result<Option<Vec<Pool<'static>>>> {
        let by_class = wish.balanced || wish.classes.is_some();
        if !catalogue.is_slow_to_index || (by_class && self.class_names().is_empty()) {
            return Ok(None);
        }
        if !by_class {
            return Ok(Some(vec![Pool {
                weight: 1.0,
                candidates: Candidates::Unlisted(None),
            }]));
        }
        let classes = (0..self.class_names().len() as u32)
            .map(|class| (class, Candidates::Unlisted(Some(class))));
        self.pools(&Vec::from_iter(classes), wish).map(Some)
    }

    /// One pool for each wanted class. By default a class is as likely as it is among the labels,
    /// however few of those make good items.
    fn pools<'a>(
        &self,
        classes: &[(u32, Candidates<'a>)],
        wish: Wish<'_>,
    ) -> Result<Vec<Pool<'a>>> {
        let pool = |candidates: Candidates<'a>, stated: Option<f32>| {
            let usual = match candidates {
                Candidates::Listed(listed) if !wish.balanced => listed.len() as f64,
                Candidates::Listed(_) | Candidates::Unlisted(_) => 1.0,
            };
            Pool {
                weight: stated.map_or(usual, f64::from),
                candidates,
            }
        };
        let named = |name: &String, stated: Option<f32>| {
            let wanted = self.classes.number_of(name)?;
            let found = classes.iter().find(|(class, _)| *class == wanted);
            let none = || Error::invalid("bank", format!("it has no object of class {name:?}"));
            Ok(pool(found.ok_or_else(none)?.1, stated))
        };
        match wish.classes {
            None => Ok(classes
                .iter()
                .map(|&(_, candidates)| pool(candidates, None))
                .collect()),
            Some(ClassChoice::Named(names)) => names.iter().map(|name| named(name, None)).collect(),
            Some(ClassChoice::Weighted(weights)) => {
                let wanted = weights.iter().filter(|&(_, &weight)| weight > 0.0);
                wanted
                    .map(|(name, &weight)| named(name, Some(weight)))
                    .collect()
            }
        }
    }

    /// Tries the pools in a weighted random order, until one gives an item that lies alone.
    fn search(
        &self,
        catalogue: &Catalogue,
        mut pools: Vec<Pool<'_>>,
        wish: Wish<'_>,
        draws: &mut Draws<'_>,
        search: &mut Search,
    ) -> Result<Option<DrawnItem>> {
        while !pools.is_empty() {
            let mut point = draws.unit() * pools.iter().map(|pool| pool.weight).sum::<f64>();
            let chosen = pools.iter().position(|pool| {
                point -= pool.weight;
                point < 0.0
            });
            let pool = pools.remove(chosen.unwrap_or(0));
            for _ in 0..TRIES {
                let Some(candidate) =
                    self.draw_candidate(catalogue, pool.candidates, draws, search)?
                else {
                    continue;
                };
                let Some(drawn) = self.item_of(catalogue, candidate, wish.format, search)? else {
                    continue;
                };
                if wish.in_colour && drawn.item.is_grey {
                    search.met_grey = true;
                } else if drawn.item.company == Company::Alone {
                    return Ok(Some(drawn));
                } else {
                    search.second_best.get_or_insert(drawn);
                }
            }
        }
        Ok(None)
    }

    fn draw_candidate(
        &self,
        catalogue: &Catalogue,
        candidates: Candidates<'_>,
        draws: &mut Draws<'_>,
        search: &mut Search,
    ) -> Result<Option<Candidate>> {
        let class = match candidates {
            Candidates::Listed(listed) => return Ok(draws.pick(listed).copied()),
            Candidates::Unlisted(class) => class,
        };
        let image = draws.below(self.source.len() as u64) as usize;
        let found = search
            .read(image, || catalogue.candidates(self, image))?
            .unwrap_or_default();
        let wanted = found
            .iter()
            .filter(|found| class.is_none_or(|class| class == found.class));
        Ok(draws.pick(&Vec::from_iter(wanted.copied())).copied())
    }

    fn item_of(
        &self,
        catalogue: &Catalogue,
        candidate: Candidate,
        format: PixelFormat,
        search: &mut Search,
    ) -> Result<Option<DrawnItem>> {
        let Candidate { image, object, .. } = candidate;
        let is_substitute = std::mem::replace(&mut search.has_tried, true);
        if let Some(shelf) = &self.shelf {
            let stored = &shelf.items[image];
            return Ok(Some(DrawnItem {
                image: stored.image.clone(),
                object: stored.object,
                item: Arc::clone(&stored.item),
                source: ItemSource::Stored(Arc::clone(&stored.name)),
                show_through: shelf.show_through,
                is_substitute,
            }));
        }
        let verdicts = search
            .read(image, || catalogue.verdicts(self, image, format))?
            .unwrap_or_default();
        match verdicts.iter().find(|(index, _)| *index == object) {
            Some((_, Ok(cut))) => Ok(Some(DrawnItem {
                image: self.source.key(image),
                object,
                item: Arc::clone(&cut.item),
                source: ItemSource::Cutout(Arc::clone(&cut.cutout)),
                show_through: if cut.cutout.is_weighted() {
                    self.show_through()?
                } else {
                    None
                },
                is_substitute,
            })),
            Some((_, Err(rejection))) => {
                search.rejection = Some(*rejection);
                Ok(None)
            }
            None => Ok(None),
        }
    }

    /// The item that a plan names.
    pub(crate) fn item(
        &self,
        key: &str,
        object: usize,
        source: &ItemSource,
        format: PixelFormat,
    ) -> Result<Arc<Item>> {
        match source {
            ItemSource::Stored(name) => {
                let stored = self
                    .shelf
                    .as_ref()
                    .and_then(|shelf| Some(&shelf.items[*shelf.indices.get(name)?]));
                let none = || {
                    Error::invalid(
                        "bank",
                        format!("it is not a library that has the item {name:?}"),
                    )
                };
                Ok(Arc::clone(&stored.ok_or_else(none)?.item))
            }
            ItemSource::Cutout(cutout) => {
                let donor = Donor::new(self.donor(key)?, format);
                let item = donor.outlined(donor.sample().donated(key, object)?, cutout);
                item.map(Arc::new).map_err(|_| {
                    let cause =
                        format!("its outline of object {object} does not fit image {key:?}");
                    Error::invalid("plan", cause)
                })
            }
        }
    }

    /// The class that the label of a painted item gets. A library's items have the library's own.
    pub(crate) fn class_of_item(&self, class: u32) -> Result<u32> {
        if self.shelf.is_none() {
            return Ok(class);
        }
        let excluded = || Error::invalid("bank", format!("the item's class {class} is excluded"));
        self.classes.map(class)?.ok_or_else(excluded)
    }
}

impl Search {
    /// What `read` gives, or `None` for an image that cannot be read. That is tried only once.
    fn read<T>(
        &mut self,
        image: usize,
        read: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        if self.unread.iter().any(|(unread, _)| *unread == image) {
            return Ok(None);
        }
        match read() {
            Ok(found) => Ok(Some(found)),
            Err(Failure::Fatal(error)) => Err(error),
            Err(Failure::Unread(error)) => {
                self.unread.push((image, error));
                Ok(None)
            }
        }
    }
}
