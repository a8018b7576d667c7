//! Image files to pixels.

mod jpeg;
mod tiff;

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

pub(super) use self::jpeg::add_end_marker;
use super::{AnyError, MAX_IMAGE_BYTES};
#[cfg(feature = "loader")]
use crate::disk_cache::DiskCache;
use crate::geometry::check_size;
use crate::plan::LazyScan;
use crate::{Depth, Error, PixelFormat, Result, Scan, Size};

/// A file or its bytes. With one type for both, each decoder is compiled once.
type Input<'a> = Box<dyn Readable + 'a>;

trait Readable: BufRead + Seek {}

impl<R: BufRead + Seek> Readable for R {}

/// Decodes a PNG, JPEG, TIFF, BMP or WebP file by its content, upright as its EXIF orientation
/// says.
///
/// # Errors
///
/// If the file cannot be read, or is truncated. One past [`MAX_PIXELS`](crate::MAX_PIXELS) is
/// refused before its pixels are allocated.
pub fn read_image(path: impl AsRef<Path>) -> Result<Scan> {
    read_sized(path.as_ref(), None)
}

/// Decodes an image whose labels may state its size.
pub(super) fn read_sized(path: &Path, stated: Option<Size>) -> Result<Scan> {
    decode_file(
        path,
        &crate::text::read_bytes(path, MAX_IMAGE_BYTES)?,
        stated,
    )
}

/// [`read_image`], with the decoded scan kept in `cache`.
///
/// # Errors
///
/// Those of `read_image`.
#[cfg(feature = "loader")]
pub fn read_image_cached(path: impl AsRef<Path>, cache: &DiskCache) -> Result<Scan> {
    read_cached(path.as_ref(), None, cache)
}

#[cfg(feature = "loader")]
pub(super) fn read_cached(path: &Path, stated: Option<Size>, cache: &DiskCache) -> Result<Scan> {
    let bytes = crate::text::read_bytes(path, MAX_IMAGE_BYTES)?;
    let inputs = [&bytes[..], bytemuck::cast_slice(stated.as_slice())];
    cache.decoded(path, &inputs, || decode_file(path, &bytes, stated))
}

fn decode_file(path: &Path, bytes: &[u8], stated: Option<Size>) -> Result<Scan> {
    let decode = || -> Result<Scan, AnyError> {
        let (scan, orientation) = if bytes.starts_with(jpeg::MAGIC) {
            jpeg::decode(bytes)?
        } else {
            match decode_other(bytes) {
                Err(error) if is_rare_tiff(&error, bytes) => tiff::decode(bytes)?,
                decoded => decoded?,
            }
        };
        let (orientation, _) = settle(scan.size(), orientation, stated)?;
        Ok(orient(scan, orientation))
    };
    decode().map_err(|cause| Error::file_caused_by(path, cause))
}

/// The size that [`read_sized`] would give, from the header alone.
pub(super) fn read_size(path: &Path, stated: Option<Size>) -> Result<Size> {
    let read = || -> Result<Size, AnyError> {
        let mut file = BufReader::new(File::open(path)?);
        let start = file.fill_buf()?;
        let (size, orientation) = if start.starts_with(jpeg::MAGIC) {
            let (_, size, orientation) = jpeg::open(file)?;
            (size, orientation)
        } else if is_tiff(start) {
            let (_, size, orientation) = tiff::open(Box::new(file))?;
            (size, orientation)
        } else {
            let (decoder, orientation) = open_other(Box::new(file))?;
            (decoder.dimensions().into(), orientation)
        };
        Ok(settle(size, orientation, stated)?.1)
    };
    read().map_err(|cause| Error::file_caused_by(path, cause))
}

fn is_tiff(start: &[u8]) -> bool {
    // `image` does not know BigTIFF by its first bytes.
    let is_big = start.starts_with(b"II+\0") || start.starts_with(b"MM\0+");
    is_big || image::guess_format(start).is_ok_and(|format| format == ImageFormat::Tiff)
}

fn is_rare_tiff(error: &AnyError, bytes: &[u8]) -> bool {
    is_tiff(bytes) && matches!(error.downcast_ref(), Some(ImageError::Unsupported(_)))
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

fn open_other<'a>(
    mut reader: Input<'a>,
) -> Result<(impl ImageDecoder + 'a, Orientation), AnyError> {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_IMAGE_BYTES);
    let is_tiff = is_tiff(reader.fill_buf()?);
    let mut reader = ImageReader::new(reader).with_guessed_format()?;
    if is_tiff {
        reader.set_format(ImageFormat::Tiff);
    }
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    check_size(decoder.dimensions().into())?;
    let orientation = decoder.orientation()?;
    Ok((decoder, orientation))
}

fn decode_other(bytes: &[u8]) -> Result<(Scan, Orientation), AnyError> {
    let (decoder, orientation) = open_other(Box::new(Cursor::new(bytes)))?;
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
