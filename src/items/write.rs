//! Saving a library: its pictures, contact sheets and index.

use std::io::Write;
use std::path::Path;

use image::DynamicImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use rayon::prelude::*;
use serde::Serialize;

use super::index::{Entry, INDEX, Index, LIBRARY_VERSION};
use super::{Library, PICTURES, SHEETS};
use crate::dataset::{Staging, create_file, stem};
use crate::geometry::Affine;
use crate::geometry::span::Runs;
use crate::preview::Sheet;
use crate::sample::bank::shelf::StoredItem;
use crate::sample::item::Item;
use crate::{Error, Object, Result, Sample, Scan, Size};

/// A contact sheet fills about a screen.
const COLUMNS: u32 = 8;
const PER_SHEET: usize = 40;
const PANEL: Size = [220, 220];

/// As many letters as fit over a panel.
const CAPTION_LETTERS: usize = 27;

impl Library {
    /// Writes the library to `out`, which must be new or empty. The index appears last, so a run
    /// that fails or is killed leaves no library.
    ///
    /// # Errors
    ///
    /// If the library has no items, `out` is not usable, or a file cannot be written.
    pub fn save(&self, out: impl AsRef<Path>) -> Result<()> {
        if self.items.is_empty() {
            let example = self
                .rejected
                .first()
                .map(|first| format!("; the first: {}", first.reason));
            let cause = format!(
                "none of {} objects makes an item{}",
                self.rejected.len(),
                example.unwrap_or_default()
            );
            return Err(Error::invalid("library", cause));
        }
        let staging = Staging::new(out.as_ref(), &self.inputs)?;
        let root = staging.path();
        crate::threads::pool(0)?.install(|| {
            self.items
                .par_iter()
                .try_for_each(|stored| write_picture(&root, stored))?;
            self.write_sheets(&root)
        })?;
        create_file(&root.join(INDEX), |file| Ok(self.write_index(file)?))?;
        staging.publish(&[PICTURES, SHEETS, INDEX])
    }

    fn write_sheets(&self, root: &Path) -> Result<()> {
        let mut by_class = vec![Vec::new(); self.classes.len()];
        for stored in &self.items {
            by_class[stored.item.label().map_or(0, |label| label.class as usize)].push(stored);
        }
        by_class
            .par_iter()
            .zip(&self.folders)
            .try_for_each(|(items, folder)| {
                items
                    .par_chunks(PER_SHEET)
                    .enumerate()
                    .try_for_each(|(page, items)| {
                        let sheet = sheet_of(items)?.render();
                        let path = root
                            .join(SHEETS)
                            .join(format!("{folder}-{:03}.jpg", page + 1));
                        create_file(&path, |file| {
                            Ok(sheet.write_with_encoder(JpegEncoder::new(file))?)
                        })
                    })
            })
    }

    fn write_index(&self, file: &mut impl Write) -> serde_json::Result<()> {
        let entry = |stored: &StoredItem| {
            let label = stored.item.label()?;
            Some(Entry {
                picture: stored.name.to_string(),
                class: self.classes[label.class as usize].clone(),
                image: stored.image.clone(),
                object: stored.object,
                has_mask: label.mask.is_some(),
                difficult: label.difficult,
                grey: stored.item.is_grey,
                attributes: label.attributes.clone(),
                size: stored.item.size,
                shape: Runs(stored.item.shape.clone()),
            })
        };
        let index = Index {
            version: LIBRARY_VERSION,
            classes: self.classes.clone(),
            show_through: self.show_through,
            items: self.items.iter().filter_map(entry).collect(),
            rejected: self.rejected.clone(),
        };
        index.serialize(&mut serde_json::Serializer::with_formatter(
            file,
            LineForEachObject,
        ))
    }
}

/// Starts every object on a line of its own. Indenting would give each number of a shape one.
struct LineForEachObject;

impl serde_json::ser::Formatter for LineForEachObject {
    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> std::io::Result<()> {
        writer.write_all(b"\n{")
    }
}

/// The item alone on white. Sixteen bits hold every transmission exactly.
fn picture(item: &Item) -> Result<Scan> {
    let transmissions = item.bands[0].iter().flat_map(|texel| texel.transmission());
    let values = transmissions.map(|passed| (passed * f32::from(u16::MAX) + 0.5) as u16);
    Scan::from_values(values.collect(), item.size, 3)
}

fn write_picture(root: &Path, stored: &StoredItem) -> Result<()> {
    let image: DynamicImage = picture(&stored.item)?.into_dynamic()?;
    create_file(&root.join(&*stored.name), |file| {
        let encoder =
            PngEncoder::new_with_quality(file, CompressionType::Fast, FilterType::Adaptive);
        Ok(image.write_with_encoder(encoder)?)
    })
}

fn sheet_of(items: &[&StoredItem]) -> Result<Sheet> {
    let mut sheet = Sheet::new(COLUMNS).with_panel_size(PANEL);
    for stored in items {
        let label = Object::new(stored.item.bounds(Affine::IDENTITY), 0);
        let caption = String::from_iter(stem(&stored.name).chars().take(CAPTION_LETTERS));
        sheet.add(
            &caption,
            &Sample::new(picture(&stored.item)?, vec![label])?,
            None,
        );
    }
    Ok(sheet)
}
