//! Pixels to image files.

use std::io::{Seek, Write};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::ExtraSamples;

use super::files::create;
use super::layout::Layout;
use crate::dataset::{AnyError, decode};
use crate::{Channel, Depth, Error, PixelFormat, Result, Scan};

/// Ultralytics passes over an image with a shorter side.
const MIN_YOLO_SIDE: u32 = 10;

#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub layout: Layout,
    pub jpeg_quality: Option<u8>,
}

impl Encoding {
    pub fn lossless(self) -> Self {
        Self {
            jpeg_quality: None,
            ..self
        }
    }

    /// Whether the image has to become 16-bit, since Ultralytics loads no floats.
    pub fn narrows(self, scan: &Scan) -> bool {
        self.layout == Layout::Yolo && scan.format().depth() == Depth::F32
    }

    /// Copies the file that holds `scan`, and returns its extension.
    pub fn copy(self, file: &Path, scan: &Scan, folder: &Path, stem: &str) -> Result<String> {
        self.check(scan)?;
        let mut extension = file.extension().unwrap_or_default().to_string_lossy();
        // Few tools look for this one.
        if extension.eq_ignore_ascii_case("jfif") {
            extension = "jpg".into();
        }
        let mut bytes = std::fs::read(file).map_err(|cause| Error::file_caused_by(file, cause))?;
        if self.layout == Layout::Yolo {
            // Ultralytics takes a JPEG without one for truncated.
            decode::add_end_marker(&mut bytes);
        }
        create(&folder.join(format!("{stem}.{extension}")), |copy| {
            Ok(copy.write_all(&bytes)?)
        })?;
        Ok(extension.into_owned())
    }

    /// Writes an image at its own depth if the format allows, and returns the extension that this
    /// took.
    pub fn write(self, scan: Scan, folder: &Path, stem: &str) -> Result<String> {
        self.check(&scan)?;
        let scan = if self.narrows(&scan) {
            to_16_bits(&scan)?
        } else {
            scan
        };
        let format = scan.format();
        let extension = match self.jpeg_quality {
            Some(_) if format.depth() == Depth::U8 && matches!(format.channels(), 1 | 3) => "jpg",
            Some(_) => {
                let cause = format!(
                    "it holds only 8-bit grey or RGB, and this image has {}",
                    describe(&scan)
                );
                return Err(Error::invalid("JPEG", cause));
            }
            None if format.depth() == Depth::F32 || format.energies().is_some() => "tiff",
            None => "png",
        };
        create(&folder.join(format!("{stem}.{extension}")), |file| {
            if let Some(quality) = self.jpeg_quality {
                let encoder = JpegEncoder::new_with_quality(file, quality);
                Ok(scan.into_dynamic()?.write_with_encoder(encoder)?)
            } else if extension == "png" {
                let encoder =
                    PngEncoder::new_with_quality(file, CompressionType::Fast, FilterType::Adaptive);
                Ok(scan.into_dynamic()?.write_with_encoder(encoder)?)
            } else {
                write_tiff(scan, file)
            }
        })?;
        Ok(extension.to_owned())
    }

    /// Ultralytics would train without such an image, and say so only in its log.
    fn check(self, scan: &Scan) -> Result<()> {
        let format = scan.format();
        let [width, height] = scan.size();
        let what = if self.layout != Layout::Yolo {
            return Ok(());
        } else if width.min(height) < MIN_YOLO_SIDE {
            format!("{width}×{height} pixels")
        } else if format.energies().is_some() {
            describe(scan)
        } else {
            return Ok(());
        };
        let cause = format!("Ultralytics cannot load an image of {what}; write coco or voc");
        Err(Error::invalid("format", cause))
    }
}

fn to_16_bits(scan: &Scan) -> Result<Scan> {
    /// Noise lifts some air above white, and is clipped. More than this is another scale.
    const MAX_OVERSHOOT: f32 = 2.0;
    let white = scan.white();
    if let Some([_, highest]) = scan
        .range()
        .filter(|[_, highest]| *highest > MAX_OVERSHOOT * white)
    {
        let cause =
            format!("it is {white}, but the image has values up to {highest}; state the level");
        return Err(Error::invalid("white level", cause));
    }
    Ok(scan.converted(PixelFormat::new(Depth::U16, scan.format().colors())?))
}

fn describe(scan: &Scan) -> String {
    let format = scan.format();
    format!("{} channel(s) of {:?}", format.channels(), format.depth())
}

fn write_tiff(scan: Scan, file: &mut (impl Write + Seek)) -> Result<(), AnyError> {
    // Only floats and energies are written as TIFF.
    match (scan.format().depth(), scan.format().colors()) {
        (Depth::F32, 3) => write_bands::<colortype::RGB32Float>(&scan, file),
        (Depth::U8, _) => write_bands::<colortype::Gray8>(&scan, file),
        (Depth::U16, _) => write_bands::<colortype::Gray16>(&scan, file),
        (Depth::F32, _) => write_bands::<colortype::Gray32Float>(&scan, file),
    }
}

/// The bands of `C`, and any further ones. The file says if one is alpha.
fn write_bands<C>(scan: &Scan, file: &mut (impl Write + Seek)) -> Result<(), AnyError>
where
    C: ColorType<Inner: Channel>,
    [C::Inner]: TiffValue,
{
    let format = scan.format();
    let [width, height] = scan.size();
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.new_image::<C>(width, height)?;
    let mut extras = vec![ExtraSamples::Unspecified; format.colors() - C::BITS_PER_SAMPLE.len()];
    extras.extend(
        format
            .has_alpha()
            .then_some(ExtraSamples::UnassociatedAlpha),
    );
    if !extras.is_empty() {
        image.extra_samples(&extras)?;
    }
    Ok(image.write_data(bytemuck::cast_slice(scan.bytes()))?)
}
