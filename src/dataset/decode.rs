//! Image files to pixels.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use image::metadata::Orientation;
use image::{ImageDecoder, ImageReader, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::geometry::check_size;
use crate::plan::LazyScan;
use crate::{Depth, Error, MAX_PIXELS, PixelFormat, Result, Scan, Size};

/// The largest image as four `f32` channels, with as much again for a decoder's own use.
const MAX_BYTES: u64 = MAX_PIXELS * 32;

const JPEG_MAGIC: &[u8] = &[0xff, 0xd8];

type Cause = Box<dyn std::error::Error>;

/// Decodes a PNG, JPEG, TIFF or BMP file by its content, upright as its EXIF orientation says.
///
/// A truncated file is an error, and so is one past [`MAX_PIXELS`], before its pixels are allocated.
pub fn read_image(path: impl AsRef<Path>) -> Result<Scan> {
    read_sized(path.as_ref(), None)
}

/// Decodes an image whose labels may state its size.
pub(super) fn read_sized(path: &Path, stated: Option<Size>) -> Result<Scan> {
    let bytes = crate::text::read_bytes(path, MAX_BYTES)?;
    let decode = || -> Result<Scan, Cause> {
        let (scan, orientation) = if bytes.starts_with(JPEG_MAGIC) {
            decode_jpeg(&bytes)?
        } else {
            decode_other(&bytes)?
        };
        let (orientation, _) = settle(scan.size(), orientation, stated)?;
        Ok(orient(scan, orientation))
    };
    decode().map_err(|cause| Error::file(path, describe(cause)))
}

/// The size that [`read_sized`] would give, from the header alone.
pub(super) fn read_size(path: &Path, stated: Option<Size>) -> Result<Size> {
    let read = || -> Result<Size, Cause> {
        let mut file = BufReader::new(File::open(path)?);
        let (size, orientation) = if file.fill_buf()?.starts_with(JPEG_MAGIC) {
            let (_, size, orientation) = open_jpeg(file)?;
            (size, orientation)
        } else {
            let (decoder, orientation) = open_other(file)?;
            (decoder.dimensions().into(), orientation)
        };
        Ok(settle(size, orientation, stated)?.1)
    };
    read().map_err(|cause| Error::file(path, describe(cause)))
}

fn describe(cause: Cause) -> String {
    match cause.downcast_ref::<zune_jpeg::errors::DecodeErrors>() {
        Some(_) => format!(
            "the JPEG is truncated or damaged ({})",
            cause.to_string().trim()
        ),
        None => cause.to_string(),
    }
}

/// The orientation to apply and the size that results: EXIF's, unless only the stored one fits.
fn settle(
    stored: Size,
    orientation: Orientation,
    stated: Option<Size>,
) -> Result<(Orientation, Size), String> {
    let upright = if steps(orientation).0 % 2 == 1 {
        [stored[1], stored[0]]
    } else {
        stored
    };
    match stated.unwrap_or(upright) {
        size if size == upright => Ok((orientation, size)),
        size if size == stored => Ok((Orientation::NoTransforms, size)),
        [width, height] => Err(format!(
            "the image is {}×{}, but its labels state {width}×{height}",
            upright[0], upright[1]
        )),
    }
}

/// Anticlockwise quarter turns, and whether a horizontal flip follows.
fn steps(orientation: Orientation) -> (u32, bool) {
    match orientation {
        Orientation::NoTransforms => (0, false),
        Orientation::Rotate270 => (1, false),
        Orientation::Rotate180 => (2, false),
        Orientation::Rotate90 => (3, false),
        Orientation::FlipHorizontal => (0, true),
        Orientation::Rotate270FlipH => (1, true),
        Orientation::FlipVertical => (2, true),
        Orientation::Rotate90FlipH => (3, true),
    }
}

fn orient(scan: Scan, orientation: Orientation) -> Scan {
    let (turns, flip) = steps(orientation);
    let mut upright = LazyScan::new(scan);
    upright.turn(turns);
    if flip {
        upright.mirror(0);
    }
    upright.into_scan()
}

/// `image` wraps the same decoder, but copies the file, and accepts truncated ones.
fn open_jpeg<R: ZByteReaderTrait>(reader: R) -> Result<(JpegDecoder<R>, Size, Orientation), Cause> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(reader, options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = [width as u32, height as u32];
    check_size(size)?;
    let orientation = decoder
        .exif()
        .and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((
        decoder,
        size,
        orientation.unwrap_or(Orientation::NoTransforms),
    ))
}

fn decode_jpeg(bytes: &[u8]) -> Result<(Scan, Orientation), Cause> {
    let (mut decoder, size, orientation) = open_jpeg(ZCursor::new(bytes))?;
    let colors = if decoder.input_colorspace() == Some(ColorSpace::Luma) {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    };
    // Strict only from here on: stray bytes among the headers are common and harmless.
    decoder.set_options(
        decoder
            .options()
            .jpeg_set_out_colorspace(colors)
            .set_strict_mode(true),
    );
    let mut scan = Scan::scratch(size, PixelFormat::new(Depth::U8, colors.num_components())?);
    decoder.decode_into(scan.bytes_mut())?;
    Ok((scan, orientation))
}

fn open_other<'a>(
    reader: impl BufRead + Seek + 'a,
) -> Result<(impl ImageDecoder + 'a, Orientation), Cause> {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_BYTES);
    let mut reader = ImageReader::new(reader).with_guessed_format()?;
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    check_size(decoder.dimensions().into())?;
    let orientation = decoder.orientation()?;
    Ok((decoder, orientation))
}

fn decode_other(bytes: &[u8]) -> Result<(Scan, Orientation), Cause> {
    let (decoder, orientation) = open_other(Cursor::new(bytes))?;
    let color = decoder.color_type();
    let depth = match color.bytes_per_pixel() / color.channel_count() {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32,
    };
    let mut scan = Scan::scratch(
        decoder.dimensions().into(),
        PixelFormat::new(depth, color.channel_count().into())?,
    );
    // Some decoders leave pixels that the file does not mention.
    scan.bytes_mut().fill(0);
    decoder.read_image(scan.bytes_mut())?;
    Ok((scan, orientation))
}
