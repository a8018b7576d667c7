//! Turning an image by a quarter.

use crate::pixels::Scan;

/// Output rows written together, so that each cache line of the input is fetched once.
const BAND: usize = 16;

/// The scan turned by 90°.
pub(crate) fn quarter_turn(scan: &Scan, clockwise: bool) -> Scan {
    let [width, height] = scan.size();
    let mut turned = Scan::scratch([height, width], scan.format());
    let turn = match scan.format().bytes() {
        1 => turn::<1>,
        2 => turn::<2>,
        3 => turn::<3>,
        4 => turn::<4>,
        6 => turn::<6>,
        8 => turn::<8>,
        12 => turn::<12>,
        _ => turn::<16>,
    };
    turn(scan.bytes(), turned.bytes_mut(), width as usize, height as usize, clockwise);
    turned
}

fn turn<const PIXEL: usize>(input: &[u8], output: &mut [u8], width: usize, height: usize, clockwise: bool) {
    let (input, output) = (input.as_chunks::<PIXEL>().0, output.as_chunks_mut::<PIXEL>().0);
    for left in (0..width).step_by(BAND) {
        for (y, row) in input.chunks_exact(width).enumerate() {
            for (x, pixel) in (left..).zip(&row[left..width.min(left + BAND)]) {
                let (to_x, to_y) = if clockwise { (height - 1 - y, x) } else { (y, width - 1 - x) };
                output[to_y * height + to_x] = *pixel;
            }
        }
    }
}
