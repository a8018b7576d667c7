mod images;
mod reading;
mod real;
mod writing;

use std::path::{Path, PathBuf};

use bgmix::dataset::Dataset;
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
