//! JPEG. `image` wraps the same decoder, but copies the file, and accepts truncated ones.

use image::metadata::Orientation;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::dataset::AnyError;
use crate::geometry::check_size;
use crate::{Depth, PixelFormat, Scan, Size};

pub(super) const MAGIC: &[u8] = &[0xff, 0xd8];
const END_MARKER: &[u8] = &[0xff, 0xd9];

#[derive(Debug, thiserror::Error)]
#[error("the JPEG is truncated or damaged ({})", .0.to_string().trim())]
struct Damaged(#[source] DecodeErrors);

pub(super) fn open<R: ZByteReaderTrait>(
    reader: R,
) -> Result<(JpegDecoder<R>, Size, Orientation), AnyError> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(reader, options);
    decoder.decode_headers().map_err(Damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = [width as u32, height as u32];
    check_size(size)?;
    let orientation = decoder
        .exif()
        .and_then(|exif| Orientation::from_exif_chunk(exif))
        .unwrap_or(Orientation::NoTransforms);
    Ok((decoder, size, orientation))
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Scan, Orientation), AnyError> {
    match decode_strictly(bytes) {
        Err(error) if !bytes.ends_with(END_MARKER) => decode_without_end(bytes).ok_or(error),
        outcome => outcome,
    }
}

/// Ends a JPEG file that lacks its end marker. Any other file stays as it is.
pub(crate) fn add_end_marker(bytes: &mut Vec<u8>) {
    const SCAN_MARKER: &[u8] = &[0xff, 0xda];
    // Some writers put more bytes after the marker, and a thumbnail has an earlier one.
    let last_marker = || {
        bytes
            .windows(2)
            .rfind(|pair| [END_MARKER, SCAN_MARKER].contains(pair))
    };
    if bytes.starts_with(MAGIC) && last_marker() == Some(SCAN_MARKER) {
        bytes.extend(END_MARKER);
    }
}

/// A file that lacks only its end marker has every pixel, so nothing that follows it changes one.
fn decode_without_end(bytes: &[u8]) -> Option<(Scan, Orientation)> {
    /// More than the decoder reads ahead.
    const PADDING: usize = 16;
    // A progressive one that is cut between two scans would pass for whole.
    let (decoder, ..) = open(ZCursor::new(bytes)).ok()?;
    if decoder.info()?.sof.is_progressive() {
        return None;
    }
    let followed_by = |byte| decode_strictly(&[bytes, &[byte; PADDING], END_MARKER].concat()).ok();
    let first = followed_by(0x00)?;
    (first == followed_by(0xaa)?).then_some(first)
}

fn decode_strictly(bytes: &[u8]) -> Result<(Scan, Orientation), AnyError> {
    let (mut decoder, size, orientation) = open(ZCursor::new(bytes))?;
    let colors = if decoder.input_colorspace() == Some(ColorSpace::Luma) {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    };
    // Strict only from here on: stray bytes among the headers are common and harmless.
    let options = decoder.options().jpeg_set_out_colorspace(colors);
    decoder.set_options(options.set_strict_mode(true));
    let mut scan = Scan::scratch(size, PixelFormat::new(Depth::U8, colors.num_components())?);
    decoder.decode_into(scan.bytes_mut()).map_err(Damaged)?;
    Ok((scan, orientation))
}
