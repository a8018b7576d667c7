//! Transparent pixels. Their stored colour is arbitrary, and often black, which would read as
//! steel.

use super::{Canvas, Channel, Depth, Scan, View};

/// Whether no pixel is transparent, even in part.
pub(crate) fn is_opaque(scan: &Scan) -> bool {
    fn all_opaque<T: Channel>(bytes: &[u8], channels: usize) -> bool {
        let pixels = bytemuck::cast_slice::<_, T>(bytes).chunks_exact(channels);
        // Without an early exit the loop has no branch.
        pixels.fold(true, |all, pixel| {
            all & (pixel[channels - 1].into() >= T::DEPTH.white())
        })
    }
    let format = scan.format();
    match format.depth() {
        _ if !format.has_alpha() => true,
        Depth::U8 => all_opaque::<u8>(scan.bytes(), format.channels()),
        Depth::U16 => all_opaque::<u16>(scan.bytes(), format.channels()),
        Depth::F32 => all_opaque::<f32>(scan.bytes(), format.channels()),
    }
}

/// Lays the image over white, which leaves it opaque.
pub(crate) fn fill_transparent(mut canvas: Canvas<'_>, white: f32) {
    let format = canvas.view().format();
    let [width, height] = canvas.view().size();
    if !format.has_alpha() || width == 0 {
        return;
    }
    let depth = format.depth();
    let opaque = opaque_level(canvas.view(), white);
    for y in 0..height {
        for pixel in canvas.run_mut(0, y, width).chunks_exact_mut(format.bytes()) {
            let alpha = depth.read(pixel, format.colors());
            if alpha < depth.white() {
                let over_white = |value: f32| white + (value - white) * (alpha / opaque).max(0.0);
                format.write_opaque(pixel, format.read_rgb(pixel).map(over_white));
            }
        }
    }
}

/// The alpha of an opaque pixel. A 12-bit file may hold its alpha in 12 bits too.
fn opaque_level(image: View<'_>, white: f32) -> f32 {
    let format = image.format();
    let mut pixels = (0..image.size()[1]).flat_map(|y| image.row(y).chunks_exact(format.bytes()));
    let full = format.depth().white();
    let shares_scale =
        white < full && pixels.all(|pixel| format.depth().read(pixel, format.colors()) <= white);
    if shares_scale { white } else { full }
}
