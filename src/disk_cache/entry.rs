//! One scan in a file: a checksum, a header, and the pixels as they lie in memory.

use std::fs::File;
use std::io::{self, Read, Write};

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use crate::pixels::{Depth, PixelFormat, Scan};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Start {
    checksum: u64,
    header: Header,
    /// Copying from the page cache is fastest from the start of a cache line.
    padding: [u32; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    size: [u32; 2],
    channel_bytes: u32,
    channels: u32,
    has_alpha: u32,
    /// 0 unless it is stated.
    white_level: f32,
}

impl Header {
    fn of(scan: &Scan) -> Self {
        let format = scan.format();
        Self {
            size: scan.size(),
            channel_bytes: format.depth().bytes() as u32,
            channels: format.channels() as u32,
            has_alpha: format.has_alpha().into(),
            white_level: scan.white_level().unwrap_or(0.0),
        }
    }

    fn format(self) -> Option<PixelFormat> {
        let mut depths = [Depth::U8, Depth::U16, Depth::F32].into_iter();
        let depth = depths.find(|depth| depth.bytes() == self.channel_bytes as usize)?;
        let format = PixelFormat::new(depth, self.channels as usize).ok()?;
        Some(format.with_alpha(self.has_alpha != 0))
    }

    fn checksum(self, scan: &Scan, origin: u64) -> u64 {
        let seed = XxHash3_64::oneshot_with_seed(origin, bytemuck::bytes_of(&self));
        XxHash3_64::oneshot_with_seed(seed, scan.bytes())
    }
}

pub(super) fn len(scan: &Scan) -> u64 {
    (size_of::<Start>() + scan.bytes().len()) as u64
}

/// `origin` is the hash of what the scan was decoded from.
pub(super) fn write(mut file: File, scan: &Scan, origin: u64) -> io::Result<()> {
    let header = Header::of(scan);
    let start = Start {
        checksum: header.checksum(scan, origin),
        header,
        ..Start::zeroed()
    };
    file.write_all(bytemuck::bytes_of(&start))?;
    file.write_all(scan.bytes())
}

/// `None` unless the entry is whole, and of this origin.
pub(super) fn read(mut file: File, origin: u64) -> Option<Scan> {
    let mut start = Start::zeroed();
    file.read_exact(bytemuck::bytes_of_mut(&mut start)).ok()?;
    let header = start.header;
    let format = header.format()?;
    // A damaged size must not be allocated.
    let [width, height] = header.size.map(u128::from);
    let expected = size_of::<Start>() as u128 + width * height * format.bytes() as u128;
    if u128::from(file.metadata().ok()?.len()) != expected {
        return None;
    }

    let mut scan = Scan::scratch(header.size, format);
    file.read_exact(scan.bytes_mut()).ok()?;
    scan.set_white_level(Some(header.white_level).filter(|&level| level != 0.0));
    (header.checksum(&scan, origin) == start.checksum).then_some(scan)
}
