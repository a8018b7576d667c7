//! Finding an item within its box, by how much of the beam it takes.

use crate::geometry::{Rect, Size, Span, span};

/// Below this loss a pixel is noise, whatever else is in the box.
const FAINTEST: f32 = 0.05;

/// The threshold rises in this many steps of this size, which takes it to nearly opaque.
const THRESHOLD_STEPS: u32 = 20;
const THRESHOLD_STEP: f32 = 0.04;

/// The two-means threshold has settled after this many rounds.
const THRESHOLD_ROUNDS: u32 = 8;

/// A part belongs to the item unless the largest is more than this many times its size.
const PART_RATIO: usize = 4;

/// The item has fallen apart once all parts together are this many times the largest.
const SCATTER_RATIO: usize = 2;

/// Or once the largest spans fewer than this many tenths of what it did at first.
const EXTENT_TENTHS: u32 = 7;

/// The item is free of clutter once it takes no more than one pixel in this many of the margin.
const MARGIN_RATIO: usize = 12;

/// A window around a label. Pixels are named by their index in it.
pub(super) struct Density<'a> {
    loss: Vec<f32>,
    inside: &'a [u8],
    size: Size,
}

impl<'a> Density<'a> {
    /// `inside` is not 0 within the label.
    pub fn new(transmission: &[[f32; 3]], inside: &'a [u8], size: Size) -> Self {
        Self {
            loss: transmission
                .iter()
                .map(|rgb| 1.0 - rgb.iter().sum::<f32>() / 3.0)
                .collect(),
            inside,
            size,
        }
    }

    /// Whether anything in the label is darker than its surroundings.
    pub fn is_visible(&self) -> bool {
        self.loss
            .iter()
            .zip(self.inside)
            .any(|(&loss, &inside)| inside != 0 && loss > FAINTEST)
    }

    /// The item's pixels within the label, and those with all that is as dense and touches them.
    ///
    /// The item is the large connected parts that are clearly denser than the rest. While they run
    /// on outside the label, they are clutter too, and the threshold rises. `None` if the item
    /// falls apart first: cutting it would show its box, or put a label on fragments.
    pub fn isolate(&self) -> Option<(Vec<Span>, Vec<Span>)> {
        let extent =
            |pixels: &[usize]| span::bounds(&self.spans(pixels)).unwrap_or_default().size();
        let margin = self.inside.iter().filter(|&&inside| inside == 0).count();
        let lowest = self.two_means_threshold().max(FAINTEST);
        let mut full = None;
        for threshold in (0..THRESHOLD_STEPS).map(|step| lowest + step as f32 * THRESHOLD_STEP) {
            let parts = self.parts(threshold);
            let largest = parts.first()?;
            let item = Vec::from_iter(
                parts
                    .iter()
                    .filter(|part| PART_RATIO * part.len() >= largest.len())
                    .flatten()
                    .copied(),
            );
            let full = *full.get_or_insert_with(|| extent(largest));
            if SCATTER_RATIO * largest.len() < item.len()
                || extent(largest)
                    .iter()
                    .zip(full)
                    .any(|(&kept, full)| 10 * kept < EXTENT_TENTHS * full)
            {
                return None;
            }
            let body = self.flood(
                &item,
                &mut Vec::from_iter(self.loss.iter().map(|&loss| loss > threshold)),
            );
            if MARGIN_RATIO * body.iter().filter(|&&at| self.inside[at] == 0).count() <= margin {
                return Some((self.spans(&item), self.spans(&body)));
            }
        }
        None
    }

    /// The value midway between the means of the losses below and above it (Ridler and Calvard).
    fn two_means_threshold(&self) -> f32 {
        (0..THRESHOLD_ROUNDS).fold(FAINTEST, |threshold, _| {
            let mut sides = [(0.0f64, 0u32); 2];
            for &loss in &self.loss {
                let (sum, count) = &mut sides[usize::from(loss > threshold)];
                (*sum, *count) = (*sum + f64::from(loss), *count + 1);
            }
            sides
                .iter()
                .map(|&(sum, count)| (sum / f64::from(count.max(1))) as f32)
                .sum::<f32>()
                / 2.0
        })
    }

    /// The connected parts of the label above a loss, largest first.
    fn parts(&self, threshold: f32) -> Vec<Vec<usize>> {
        let mut unvisited: Vec<bool> = self
            .loss
            .iter()
            .zip(self.inside)
            .map(|(&loss, &inside)| inside != 0 && loss > threshold)
            .collect();
        let mut parts = Vec::from_iter(
            (0..unvisited.len())
                .map(|seed| self.flood(&[seed], &mut unvisited))
                .filter(|part| !part.is_empty()),
        );
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        parts
    }

    /// Takes from `unvisited` all that is connected to the seeds, diagonally too.
    fn flood(&self, seeds: &[usize], unvisited: &mut [bool]) -> Vec<usize> {
        let [width, height] = self.size.map(|side| side as usize);
        let near = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
        let mut found = Vec::from_iter(
            seeds
                .iter()
                .copied()
                .filter(|&at| std::mem::take(&mut unvisited[at])),
        );
        let mut next = 0;
        while let Some(&at) = found.get(next) {
            let neighbours = near(at / width, height)
                .flat_map(|y| near(at % width, width).map(move |x| y * width + x));
            found.extend(neighbours.filter(|&at| std::mem::take(&mut unvisited[at])));
            next += 1;
        }
        found
    }

    fn spans(&self, pixels: &[usize]) -> Vec<Span> {
        let mut chosen = vec![false; self.loss.len()];
        pixels.iter().for_each(|&at| chosen[at] = true);
        span::select(Rect::whole(self.size), |x, y| {
            chosen[y as usize * self.size[0] as usize + x as usize]
        })
    }
}
