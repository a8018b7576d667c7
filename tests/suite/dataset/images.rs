use bgmix::dataset::read_image;
use bgmix::{Depth, Source};
use image::metadata::Orientation;

use super::*;
use crate::common::{assert_error, noise};

fn picture(depth: Depth, channels: usize) -> image::DynamicImage {
    noise([100, 50], depth, channels, 1).into_dynamic().unwrap()
}

/// A JPEG with an EXIF segment that holds only this orientation.
fn oriented_jpeg(orientation: u8) -> Vec<u8> {
    let exif = [
        &b"\xff\xe1\0\x22Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..],
        &[orientation],
        &[0; 7],
    ]
    .concat();
    let jpeg = encode(&picture(Depth::U8, 3), ImageFormat::Jpeg);
    [&jpeg[..2], &exif, &jpeg[2..]].concat()
}

#[test]
fn files_decode_by_content_and_truncated_ones_are_refused() {
    let folder = Folder::with(&[]);
    for (format, depth, channels) in [
        (ImageFormat::Png, Depth::U16, 2),
        (ImageFormat::Png, Depth::U8, 4),
        (ImageFormat::Jpeg, Depth::U8, 3),
        (ImageFormat::Jpeg, Depth::U8, 1),
        (ImageFormat::Tiff, Depth::U16, 1),
        (ImageFormat::Tiff, Depth::F32, 3),
        (ImageFormat::Bmp, Depth::U8, 3),
    ] {
        let bytes = encode(&picture(depth, channels), format);
        let scan = read_image(folder.write("a.png", &bytes)).unwrap();
        assert_eq!(
            scan.into_dynamic().unwrap(),
            image::load_from_memory(&bytes).unwrap()
        );
        for percent in [0, 1, 30, 60, 97] {
            assert_error(
                read_image(folder.write("cut.png", &bytes[..bytes.len() * percent / 100])),
                &["cut.png"],
            );
        }
    }
}

#[test]
fn harmless_oddities_in_a_jpeg_are_accepted() {
    let folder = Folder::with(&[]);
    let jpeg = oriented_jpeg(1);
    let clean = read_image(folder.write("a.jpg", &jpeg)).unwrap();
    for odd in [
        [&jpeg[..], b"trailing bytes"].concat(),
        [&jpeg[..38], &[0; 9], &jpeg[38..]].concat(),
    ] {
        assert_eq!(read_image(folder.write("a.jpg", odd)).unwrap(), clean);
    }
}

#[test]
fn exif_is_honoured_unless_only_the_stored_size_fits() {
    let folder = Folder::with(&[]);
    let stored = image::load_from_memory(&oriented_jpeg(1)).unwrap();
    for code in 1..=8 {
        let mut upright = stored.clone();
        upright.apply_orientation(Orientation::from_exif(code).unwrap());
        assert_eq!(
            read_image(folder.write("a.jpg", oriented_jpeg(code)))
                .unwrap()
                .bytes(),
            upright.as_bytes(),
            "{code}"
        );
    }
    folder.write("a.jpg", oriented_jpeg(6));
    for (stated, expected) in [
        ([50, 100], stored.rotate90()),
        ([0, 0], stored.rotate90()),
        ([100, 50], stored.clone()),
    ] {
        folder.write("a.xml", voc(stated, VOC_GUN));
        assert_eq!(
            folder.open().unwrap().splits()[0]
                .load(0)
                .unwrap()
                .image
                .bytes(),
            expected.as_bytes()
        );
    }
}

#[test]
fn a_header_past_the_pixel_limit_is_refused() {
    let folder = Folder::with(&[]);
    let mut bmp = encode(&picture(Depth::U8, 3), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice([60_000u32.to_le_bytes(); 2].as_flattened());
    assert_error(
        read_image(folder.write("huge.bmp", bmp)),
        &["huge.bmp", "60000×60000", "limit"],
    );
}

#[test]
fn a_jpeg_may_lack_its_end_marker_but_nothing_more() {
    let folder = Folder::with(&[]);
    let jpeg = oriented_jpeg(1);
    let whole = read_image(folder.write("a.jpg", &jpeg)).unwrap();
    let without = |bytes: usize| read_image(folder.write("a.jpg", &jpeg[..jpeg.len() - bytes]));
    assert_eq!(without(2).unwrap(), whole);
    for bytes in 3..40 {
        assert_error(without(bytes), &["truncated"]);
    }
}
