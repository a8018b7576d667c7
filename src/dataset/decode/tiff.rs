//! The kinds of TIFF that `image` refuses: palettes, grey floats, and several energies.

use std::io::Cursor;

use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, ExtraSamples, PhotometricInterpretation, Tag};

use super::Input;
use crate::dataset::AnyError;
use crate::geometry::check_size;
use crate::{Channel, Scan, Size};

pub(super) fn open(reader: Input<'_>) -> Result<(Decoder<Input<'_>>, Size, Orientation), AnyError> {
    let mut decoder = Decoder::new(reader)?;
    let size: Size = decoder.dimensions()?.into();
    check_size(size)?;
    let orientation = decoder
        .find_tag_unsigned(Tag::Orientation)?
        .and_then(Orientation::from_exif)
        .unwrap_or(Orientation::NoTransforms);
    let mut limits = Limits::default();
    limits.decoding_buffer_size =
        usize::try_from(crate::dataset::MAX_IMAGE_BYTES).unwrap_or(usize::MAX);
    Ok((decoder.with_limits(limits), size, orientation))
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Scan, Orientation), AnyError> {
    let (mut decoder, size, orientation) = open(Box::new(Cursor::new(bytes)))?;
    let interpretation = decoder.get_tag_unsigned(Tag::PhotometricInterpretation)?;
    let scan = if PhotometricInterpretation::from_u16(interpretation)
        == Some(PhotometricInterpretation::RGBPalette)
    {
        decode_palette(bytes, decoder, size)?
    } else {
        decode_bands(decoder, size)?
    };
    Ok((scan, orientation))
}

/// Grey, or two to four bands. They are energies unless the file calls the last one alpha.
fn decode_bands(mut decoder: Decoder<Input<'_>>, size: Size) -> Result<Scan, AnyError> {
    let color = decoder.colortype()?;
    let unsupported = || format!("a TIFF of the kind {color:?} is not supported").into();
    let bands = match color {
        tiff::ColorType::Gray(8 | 16 | 32 | 64) => 1,
        tiff::ColorType::Multiband {
            bit_depth: 8 | 16 | 32 | 64,
            num_samples: bands @ 2..=4,
        } => usize::from(bands),
        _ => return Err(unsupported()),
    };
    let extras: Vec<u16> = decoder
        .find_tag_unsigned_vec(Tag::ExtraSamples)?
        .unwrap_or_default();
    let has_alpha = extras
        .last()
        .is_some_and(|&last| last != ExtraSamples::Unspecified.to_u16());

    let mut values = DecodingResult::U8(Vec::new());
    let is_planar = decoder.read_image_to_buffer(&mut values)?.planes > 1;
    let scan = match values {
        DecodingResult::U8(values) => to_scan(values, size, bands, is_planar)?,
        DecodingResult::U16(values) => to_scan(values, size, bands, is_planar)?,
        DecodingResult::F32(values) => to_scan(values, size, bands, is_planar)?,
        DecodingResult::F64(values) => {
            let narrowed = values.into_iter().map(|value| value as f32);
            to_scan(narrowed.collect(), size, bands, is_planar)?
        }
        _ => return Err("a TIFF of signed or 32-bit integers is not supported".into()),
    };
    Ok(scan.with_alpha(has_alpha))
}

fn to_scan<T: Channel>(
    mut values: Vec<T>,
    size: Size,
    bands: usize,
    is_planar: bool,
) -> crate::Result<Scan> {
    if is_planar {
        let plane = values.len() / bands;
        let interleaved = (0..values.len()).map(|at| values[at % bands * plane + at / bands]);
        values = interleaved.collect();
    }
    Scan::from_values(values, size, bands)
}

/// `tiff` decodes no palette image, but it does decode the same indices as shades of grey.
fn decode_palette(
    bytes: &[u8],
    mut decoder: Decoder<Input<'_>>,
    size: Size,
) -> Result<Scan, AnyError> {
    let bits: usize = decoder.find_tag_unsigned(Tag::BitsPerSample)?.unwrap_or(1);
    let colors = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    if !matches!(bits, 1 | 2 | 4 | 8) || colors.len() != 3 << bits {
        let count = colors.len();
        return Err(format!("a palette of {count} values for {bits} bits is not supported").into());
    }
    let as_grey = relabel_as_grey(bytes, &mut decoder)?;
    let DecodingResult::U8(indices) = open(Box::new(Cursor::new(as_grey)))?.0.read_image()? else {
        return Err("its palette indices are not unsigned".into());
    };

    let width = size[0] as usize;
    let mut pixels = Vec::with_capacity(3 * width * size[1] as usize);
    for row in indices.chunks_exact((width * bits).div_ceil(8)) {
        for bit in (0..width).map(|x| x * bits) {
            let index = usize::from(row[bit / 8] << (bit % 8) >> (8 - bits));
            // All reds come first, then the greens and the blues, each in 16 bits.
            pixels.extend([0, 1, 2].map(|channel| (colors[(channel << bits) + index] >> 8) as u8));
        }
    }
    Ok(Scan::from_values(pixels, size, 3)?)
}

/// A copy of the file whose first image claims to be grey.
fn relabel_as_grey(bytes: &[u8], decoder: &mut Decoder<Input<'_>>) -> Result<Vec<u8>, AnyError> {
    const BIG_TIFF_VERSION: u16 = 43;
    let encode = match decoder.byte_order() {
        ByteOrder::LittleEndian => u16::to_le_bytes,
        ByteOrder::BigEndian => u16::to_be_bytes,
    };
    // A directory is a count of entries, each a tag, a type, a count and a value.
    let (count_bytes, entry_bytes, value_offset) = if bytes[2..4] == encode(BIG_TIFF_VERSION) {
        (8, 20, 12)
    } else {
        (2, 12, 8)
    };
    let directory = decoder
        .ifd_pointer()
        .map_or(0, |pointer| pointer.0 as usize);
    let tag = encode(Tag::PhotometricInterpretation.to_u16());
    let mut copy = bytes.to_vec();
    let entries = copy.get_mut(directory + count_bytes..).unwrap_or_default();
    let entry = entries
        .chunks_exact_mut(entry_bytes)
        .find(|entry| entry.starts_with(&tag))
        .ok_or("its directory is damaged")?;
    entry[value_offset..][..2]
        .copy_from_slice(&encode(PhotometricInterpretation::BlackIsZero.to_u16()));
    Ok(copy)
}
