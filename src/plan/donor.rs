//! Bringing a donor image to the scene's pixel type and white level.

use std::cell::Cell;
use std::sync::Arc;

use super::Scene;
use crate::pixels::white::Contradiction;
use crate::pixels::{Scan, alpha};
use crate::random::Draws;
use crate::sample::{MAX_DRAWS, Palette, Sample, Source};
use crate::{Error, Result};

/// As many as a mosaic has.
const KEPT_DONORS: usize = 3;

/// A few of a bank's scans.
pub(super) struct Nearby<'a>(Box<dyn Source + 'a>);

impl std::fmt::Debug for Nearby<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Nearby").field(&self.0.len()).finish()
    }
}

/// A donor's key, and the donor as [`Scene::second`] gives it.
pub(crate) type Drawn = (String, Arc<Sample>);

impl<'a> Scene<'a> {
    /// The donor image with this key, in this image's pixel type and white level, and with the
    /// classes that the bank maps it to.
    ///
    /// # Errors
    ///
    /// If there is no such image, it cannot be read, or its white level is in doubt.
    pub fn second(&mut self, key: &str) -> Result<Sample> {
        self.donor(key).map(|donor| Sample::clone(&donor))
    }

    pub(super) fn donor(&mut self, key: &str) -> Result<Arc<Sample>> {
        match self.last_donors.iter().find(|(last, _)| last == key) {
            Some((_, donor)) => Ok(Arc::clone(donor)),
            None => self.adopt(key, self.bank()?.scans().donor(key)?),
        }
    }

    /// Has [`draw_partner`](Self::draw_partner) draw from these of the bank's scans.
    #[cfg(feature = "loader")]
    pub(crate) fn set_nearby(&mut self, scans: impl Source + 'a) {
        self.nearby = Some(Nearby(Box::new(scans)));
    }

    /// Draws a donor that `suits`, and returns its key and what [`second`](Self::second) gives.
    /// `None` if a number of draws find none.
    ///
    /// A donor that cannot be read is passed over, with a note in the plan, so that one damaged
    /// file does not fail the samples that happen to draw it.
    ///
    /// # Errors
    ///
    /// If the bank is missing or empty, or none of the drawn images can be read.
    pub fn draw_donor(
        &mut self,
        draws: &mut Draws<'_>,
        suits: impl Fn(&Sample) -> bool,
    ) -> Result<Option<(String, Arc<Sample>)>> {
        let bank = self.bank()?.scans();
        let load = |draws: &mut Draws<'_>| {
            let key = bank.draw_key(draws)?;
            let sample = bank.source().load(bank.index(&key)?);
            Ok((key, sample))
        };
        self.draw_from(load, draws, suits)
    }

    /// The same from the scans nearby, if a loader offers any. It avoids those already `taken`,
    /// as far as there are others.
    pub(crate) fn draw_partner(
        &mut self,
        draws: &mut Draws<'_>,
        taken: &[String],
        suits: impl Fn(&Sample) -> bool,
    ) -> Result<Option<Drawn>> {
        let Some(nearby) = self.nearby.take() else {
            return self.draw_donor(draws, suits);
        };
        let Nearby(scans) = &nearby;
        let load = |draws: &mut Draws<'_>| {
            let fresh = (0..scans.len()).filter(|&index| !taken.contains(&scans.key(index)));
            let index = match draws.pick(&Vec::from_iter(fresh)) {
                Some(&index) => index,
                None => draws.below(scans.len() as u64) as usize,
            };
            Ok((scans.key(index), scans.load(index)))
        };
        let drawn = self.draw_from(load, draws, &suits);
        self.nearby = Some(nearby);
        match drawn {
            Ok(Some(drawn)) => Ok(Some(drawn)),
            // The scans nearby are few, and may all be damaged or unsuitable.
            Ok(None) | Err(_) => self.draw_donor(draws, suits),
        }
    }

    /// `load` draws a key, and reads its scan.
    fn draw_from(
        &mut self,
        load: impl Fn(&mut Draws<'_>) -> Result<(String, Result<Sample>)>,
        draws: &mut Draws<'_>,
        suits: impl Fn(&Sample) -> bool,
    ) -> Result<Option<Drawn>> {
        let bank = self.bank()?.scans();
        let mut unread = 0;
        for _ in 0..MAX_DRAWS {
            match load(draws)? {
                (key, Ok(sample)) => {
                    let donor = bank.to_donor(&key, sample)?;
                    if suits(&donor) {
                        let donor = self.adopt(&key, donor)?;
                        return Ok(Some((key, donor)));
                    }
                }
                (key, Err(error)) => {
                    unread += 1;
                    if unread == MAX_DRAWS {
                        return Err(error);
                    }
                    self.skip(format!("donor image {key} is passed over: {error}"));
                }
            }
        }
        Ok(None)
    }

    /// Lets `draw` draw a donor whose objects go into the bag. It is given a test that no grey
    /// donor passes for a colour scan, nor the reverse: a detector would learn that the odd one is
    /// a threat. If it finds none, the plan says so, under the transform's `name`.
    pub(crate) fn draw_alike(
        &mut self,
        name: &str,
        draw: impl FnOnce(&mut Self, &dyn Fn(&Sample) -> bool) -> Result<Option<Drawn>>,
    ) -> Result<Option<Drawn>> {
        let own = self.palette;
        let has_colours = self.format().colors() == 3;
        let any_alike = Cell::new(false);
        let drawn = draw(self, &|donor| {
            let is_alike = !(has_colours && own.clashes(Palette::of(donor.image.view())));
            any_alike.set(any_alike.get() || is_alike);
            is_alike
        })?;
        if !any_alike.get() {
            let cause = "of its images and the scan, one kind is grey and the other in colour, which \
                         would give its objects away; use donors from the same kind of scanner";
            // Among a loader's own scans an odd one is no fault of the set-up, and must not end a run.
            if self.nearby.is_none() {
                return Err(Error::invalid("bank", cause));
            }
            self.skip(format!(
                "{name}: of the scan and its donors, one kind is grey and the other in colour"
            ));
        } else if drawn.is_none() {
            self.skip(format!(
                "{name}: every donor that was drawn shows an object that would get no label"
            ));
        }
        Ok(drawn)
    }

    fn adopt(&mut self, key: &str, mut donor: Sample) -> Result<Arc<Sample>> {
        // If this image's last channel is an energy, so is that of a donor with as many channels.
        let as_energies = donor.image.format().with_alpha(false);
        if as_energies.with_depth(self.format().depth()) == self.format() {
            donor.image = donor.image.with_alpha(false);
        }
        let white = self.donor_white(key, &donor.image)?;
        // Version 1 took the colours under a donor's alpha as they were.
        if self.plan.version > 1 && !alpha::is_opaque(&donor.image) {
            alpha::fill_transparent(donor.image.canvas(), white);
        }
        donor.image = donor.image.rescaled(self.format(), self.white() / white);
        donor.image.set_white_level(self.plan.white_level);
        let donor = Arc::new(donor);
        self.last_donors
            .insert(0, (key.to_owned(), Arc::clone(&donor)));
        self.last_donors.truncate(KEPT_DONORS);
        Ok(donor)
    }

    /// A donor's white is its stated level. Failing that, one of this image's depth is taken to
    /// come from the same scanner, and any other to have the white of its type.
    fn donor_white(&mut self, key: &str, donor: &Scan) -> Result<f32> {
        let same_depth = donor.format().depth() == self.format().depth();
        let unstated = donor.white_level().is_none();
        let white = if unstated && same_depth {
            self.white()
        } else {
            donor.white()
        };
        if self.replayed.is_some() {
            return Ok(white);
        }
        let doubt = Contradiction::find(donor.view(), white).filter(|_| unstated);
        // Between two scans of one scanner the level cancels out, whatever it is.
        let same_scanner = same_depth
            && doubt.is_some_and(|doubt| self.doubt().is_some_and(|own| own.agrees(doubt)));
        if same_scanner {
            return Ok(white);
        }
        self.check_white()?;
        match doubt {
            Some(doubt) => Err(doubt.into_error(format_args!("donor image {key:?}"), "the bank")),
            None => Ok(white),
        }
    }
}
