mod augmenting;
mod cases;
mod images;
mod reading;
mod real;
mod splits;
mod writing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bgmix::dataset::{Dataset, Split};
use image::ImageFormat;

/// A temporary folder to lay a dataset out in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// Names without contents get an image of 100×50 if they look like one.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for &(name, text) in files {
            let is_image = text.is_empty() && ImageFormat::from_path(name).is_ok();
            folder.write(
                name,
                if is_image {
                    encode(&image::RgbImage::new(100, 50).into(), ImageFormat::Png)
                } else {
                    text.into()
                },
            );
        }
        folder
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn open(&self) -> bgmix::Result<Dataset> {
        Dataset::open(self.path())
    }
}

pub fn encode(image: &image::DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Each object as `split image class [box]`.
pub fn labels(dataset: &Dataset) -> Vec<String> {
    let records = dataset.splits().iter().flat_map(|split| {
        split
            .records()
            .iter()
            .map(move |record| (split.name(), record))
    });
    let objects = records.flat_map(|(split, record)| {
        record
            .objects
            .iter()
            .map(move |object| (split, &record.key, object))
    });
    objects
        .map(|(split, key, object)| {
            format!(
                "{split} {key} {} {:.0?}",
                dataset.classes()[object.class as usize].name,
                object.bbox.xyxy()
            )
        })
        .collect()
}

/// Each split as its name and its images' stems: `train: a b`.
pub fn members(splits: &[Split]) -> Vec<String> {
    let describe = |split: &Split| {
        let stems = split
            .records()
            .iter()
            .map(|record| record.path.file_stem().unwrap().to_str().unwrap());
        let mut stems = Vec::from_iter(stems);
        stems.sort();
        format!("{}: {}", split.name(), stems.join(" "))
    };
    splits.iter().map(describe).collect()
}

/// One of the small, made-up datasets of `tests/data/cases`.
pub fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/cases")
        .join(name)
}

/// The bytes of every file below `root`.
pub fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(root).unwrap().to_owned();
        (name, std::fs::read(entry.path()).unwrap())
    };
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(read)
        .collect()
}

pub const YOLO_GUN: &str = "0 0.2 0.6 0.2 0.4";

pub fn coco(images: &str, annotations: &str) -> String {
    format!(
        "{{\"info\": \"\", \"categories\": [{{\"id\": 7, \"name\": \"Gun\"}}, {{\"id\": \"3\", \"name\": \"刀 <&\\\">: #\"}}],\n\"images\": [{images}],\n\"annotations\": [\n{annotations}]}}"
    )
}

pub fn voc(size: [u32; 2], objects: &str) -> String {
    format!(
        "<annotation><filename>stale.jpg</filename><owner><name>x</name></owner>\n<size><width>{}</width><height>{}</height></size>\n{objects}</annotation>",
        size[0], size[1]
    )
}

pub const VOC_GUN: &str = "<object><name> Gun </name><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>30.0</xmax><ymax>40</ymax></bndbox></object>";
