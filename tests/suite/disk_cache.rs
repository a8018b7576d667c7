//! `cache_dir` never changes a batch.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use bgmix::dataset::{Dataset, Split};
use bgmix::loader::{Batch, DiskCache, Loader, LoaderOptions};
use bgmix::prelude::*;
use bgmix::{Depth, Scan};
use tempfile::{TempDir, tempdir};

use crate::common::*;

const SCANS: usize = 6;

/// A folder of BMP files, whose length does not depend on their pixels.
fn scans() -> (TempDir, Split) {
    let folder = tempdir().unwrap();
    for index in 0..SCANS {
        save(folder.path(), index, index as u64);
        fs::write(
            folder.path().join(format!("{index}.txt")),
            "0 0.5 0.5 0.2 0.2",
        )
        .unwrap();
    }
    let split = Dataset::open(folder.path()).unwrap().splits()[0].clone();
    (folder, split)
}

fn save(folder: &Path, index: usize, seed: u64) {
    let image = noise([40, 30], Depth::U8, 3, seed).to_rgb8();
    image.save(folder.join(format!("{index}.bmp"))).unwrap();
}

fn batches(split: &Split, cache_dir: Option<&Path>, cache_dir_bytes: u64) -> Vec<Batch<u8>> {
    let options = LoaderOptions {
        cache_dir: cache_dir.map(Path::to_owned),
        cache_dir_bytes,
        threads: 2,
        ..LoaderOptions::default()
    };
    let loader = Loader::new(split.clone(), BackgroundMixup::default().ungated(), options).unwrap();
    loader.epoch(0).unwrap().map(Result::unwrap).collect()
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(cache.join("bgmix-scans-1"))
        .unwrap()
        .map(|file| file.unwrap().path());
    files
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "scan")
        })
        .collect()
}

#[test]
fn every_pixel_type_comes_back_without_a_second_decode() {
    let folder = tempdir().unwrap();
    for (depth, channels, alpha) in
        (0..24).map(|index| (DEPTHS[index % 3], index / 3 % 4 + 1, index < 12))
    {
        let mut scan = noise([9, 7], depth, channels, 0).with_alpha(alpha);
        if alpha {
            scan = scan.with_white_level(200.0).unwrap();
        }
        let settings = format!("{scan:?}");
        let decodes = Cell::new(0);
        for _ in 0..2 {
            let cache = DiskCache::open(folder.path(), u64::MAX).unwrap();
            let decode = || {
                decodes.set(decodes.get() + 1);
                Ok(scan.clone())
            };
            let read: Scan = cache
                .decoded("scan", &[settings.as_bytes()], decode)
                .unwrap();
            assert_eq!((&read, read.white_level()), (&scan, scan.white_level()));
        }
        assert_eq!((decodes.get(), entries(folder.path()).len()), (1, 1));
    }
}

#[test]
fn a_source_that_changes_under_the_same_length_and_time_is_decoded_again() {
    let (folder, split) = scans();
    let cache = tempdir().unwrap();
    let before = batches(&split, Some(cache.path()), u64::MAX);
    assert_eq!(before, batches(&split, None, 0));

    let path = folder.path().join("2.bmp");
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    save(folder.path(), 2, 99);
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(time)
        .unwrap();
    let after = batches(&split, Some(cache.path()), u64::MAX);
    assert!(after != before && after == batches(&split, None, 0));
    assert_eq!(entries(cache.path()).len(), SCANS);
}

#[test]
fn damaged_entries_are_mended_and_other_files_left_alone() {
    let (_folder, split) = scans();
    let cache = tempdir().unwrap();
    let expected = batches(&split, Some(cache.path()), u64::MAX);
    let others = ["notes.scan", "bgmix-scans-1/notes.txt"].map(|name| cache.path().join(name));
    others
        .iter()
        .for_each(|path| fs::write(path, "mine").unwrap());

    let paths = entries(cache.path());
    let read_all = || Vec::from_iter(paths.iter().map(|path| fs::read(path).unwrap()));
    let whole = read_all();
    let flipped = |index: usize, at: usize| {
        let mut bytes = whole[index].clone();
        bytes[at] ^= 0x80;
        bytes
    };
    let damaged = [
        Vec::new(),
        whole[1][..500].to_vec(),
        flipped(2, 11),
        flipped(3, 999),
        whole[0].clone(),
        vec![0; whole[5].len()],
    ];
    for (path, bytes) in paths.iter().zip(damaged) {
        fs::write(path, bytes).unwrap();
    }
    fs::write(cache.path().join("bgmix-scans-1/ledger"), [0xff; 8]).unwrap();

    assert_eq!(batches(&split, Some(cache.path()), u64::MAX), expected);
    assert!(read_all() == whole);
    assert!(others.iter().all(|path| fs::read(path).unwrap() == b"mine"));
}

#[test]
fn writers_share_one_budget() {
    let (_folder, split) = scans();
    let expected = batches(&split, None, 0);
    let cache = tempdir().unwrap();
    let room_for_four = 4 * 40 * 30 * 3 + 1000;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope
                .spawn(|| assert_eq!(batches(&split, Some(cache.path()), room_for_four), expected));
        }
    });
    assert_eq!(entries(cache.path()).len(), 4);

    entries(cache.path())
        .iter()
        .for_each(|path| fs::remove_file(path).unwrap());
    batches(&split, Some(cache.path()), room_for_four);
    assert_eq!(entries(cache.path()).len(), 4);
}

#[test]
fn a_folder_that_vanishes_stops_nothing_and_one_that_cannot_be_is_refused() {
    let (folder, split) = scans();
    let options = |name| LoaderOptions {
        cache_dir: Some(folder.path().join(name)),
        ..LoaderOptions::default()
    };
    assert_error(
        Loader::<u8>::new(split.clone(), HorizontalFlip, options("0.bmp")),
        &["0.bmp"],
    );

    let loader = Loader::<u8>::new(split, HorizontalFlip, options("cache")).unwrap();
    fs::remove_dir_all(folder.path().join("cache")).unwrap();
    assert_eq!(
        loader
            .epoch(0)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .items
            .len(),
        SCANS
    );
}
