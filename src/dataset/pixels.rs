//! What only decoding a dataset's images can tell.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use super::{Dataset, Split};
use crate::{PixelFormat, Result, Source};

/// What a dataset's pixels are like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PixelSurvey<'a> {
    /// One for each pixel format that occurs.
    pub ranges: Vec<PixelRange>,
    /// Groups of images with identical pixels, each as its split and its index there. A group
    /// that spans splits leaks training images into a test.
    pub duplicates: Vec<Vec<(&'a Split, usize)>>,
}

/// The values of all images of one pixel format.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PixelRange {
    /// The format.
    pub format: PixelFormat,
    /// How many images have it.
    pub images: usize,
    /// The lowest value of any channel but alpha.
    pub lowest: f32,
    /// The highest, which is usually the white level.
    pub highest: f32,
}

impl Dataset {
    /// Decodes every image of the splits, to find their pixel formats, ranges and duplicates.
    ///
    /// # Errors
    ///
    /// If an image cannot be decoded.
    pub fn survey_pixels(&self) -> Result<PixelSurvey<'_>> {
        let images: Vec<(&Split, usize)> = (self.splits.iter())
            .flat_map(|split| (0..split.len()).map(move |index| (split, index)))
            .collect();
        let examine = |&(split, index): &(&Split, usize)| {
            let image = split.records()[index].image()?;
            let mut hasher = DefaultHasher::new();
            image.bytes().hash(&mut hasher);
            let [lowest, highest] = image.range().unwrap_or_default();
            let range = PixelRange {
                format: image.format(),
                images: 1,
                lowest,
                highest,
            };
            Ok((range, (image.size(), hasher.finish())))
        };
        let examined: Result<Vec<_>> =
            crate::threads::pool(0)?.install(|| images.par_iter().map(examine).collect());

        let mut ranges: Vec<PixelRange> = Vec::new();
        let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, (range, fingerprint)) in examined?.into_iter().enumerate() {
            groups.entry(fingerprint).or_default().push(position);
            match ranges.iter_mut().find(|known| known.format == range.format) {
                None => ranges.push(range),
                Some(known) => {
                    known.images += 1;
                    known.lowest = known.lowest.min(range.lowest);
                    known.highest = known.highest.max(range.highest);
                }
            }
        }
        let mut groups = Vec::from_iter(groups.into_values().filter(|group| group.len() > 1));
        groups.sort();
        let members =
            |group: Vec<usize>| group.into_iter().map(|position| images[position]).collect();
        Ok(PixelSurvey {
            ranges,
            duplicates: groups.into_iter().map(members).collect(),
        })
    }

    /// The [`duplicates`](PixelSurvey::duplicates) of [`survey_pixels`](Self::survey_pixels).
    ///
    /// # Errors
    ///
    /// If an image cannot be decoded.
    pub fn duplicates(&self) -> Result<Vec<Vec<(&Split, usize)>>> {
        Ok(self.survey_pixels()?.duplicates)
    }
}
