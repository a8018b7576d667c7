//! Bringing a donor image to the scene's pixel type and white level.

use std::cell::Cell;
use std::sync::Arc;

use super::Scene;
use crate::pixels::white::Contradiction;
use crate::pixels::{Scan, alpha};
use crate::random::Draws;
use crate::sample::{MAX_DRAWS, Palette, Sample};
use crate::{Error, Result};

impl Scene<'_> {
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
        match &self.last_donor {
            Some((last, donor)) if last == key => Ok(Arc::clone(donor)),
            _ => self.adopt(key, self.bank()?.donor(key)?),
        }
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
        let bank = self.bank()?;
        let mut unread = 0;
        for _ in 0..MAX_DRAWS {
            let key = bank.draw_key(draws)?;
            match bank.source().load(bank.index(&key)?) {
                Ok(sample) => {
                    let donor = bank.to_donor(&key, sample)?;
                    if suits(&donor) {
                        let donor = self.adopt(&key, donor)?;
                        return Ok(Some((key, donor)));
                    }
                }
                Err(error) => {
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

    /// [`draw_donor`](Self::draw_donor) for a transform that brings labels. It takes no grey donor
    /// for a colour scan, nor the reverse, since a detector would learn that the odd one is a threat.
    pub(crate) fn draw_donor_alike(
        &mut self,
        draws: &mut Draws<'_>,
        suits: impl Fn(&Sample) -> bool,
    ) -> Result<Option<(String, Arc<Sample>)>> {
        let own = self.palette;
        let has_colours = self.format().colors() == 3;
        let clashes = Cell::new(0);
        let drawn = self.draw_donor(draws, |donor| {
            let clash = has_colours && own.clashes(Palette::of(donor.image.view()));
            clashes.set(clashes.get() + usize::from(clash));
            !clash && suits(donor)
        })?;
        if clashes.get() == MAX_DRAWS {
            let cause = "one of it and the scan is grey and the other in colour, which would give \
                         its objects away; use donors from the same kind of scanner";
            return Err(Error::invalid("bank", cause));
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
        self.last_donor = Some((key.to_owned(), Arc::clone(&donor)));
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
