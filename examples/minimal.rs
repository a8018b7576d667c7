//! The README's snippet.

use std::io::Write;

use bgmix::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A generated bag. Yours would be `image::open("bag.png")?.into_rgb8()`, with boxes
    // such as `BBox::from_xyxy(120.0, 80.0, 180.0, 220.0)?`.
    let bag = bgmix::synthetic::Bags::new(1, [440, 448], Seed::new(1))?.load(0)?;
    let mut image = bag.image.to_rgb8();
    let boxes = bag.boxes();

    let epoch = 0;
    let index = 3;
    let mut rng = Seed::new(42).rng(epoch, index);
    let plan = BackgroundMixup::default().apply(&mut image, &boxes, &mut rng)?;
    writeln!(std::io::stdout(), "{:#?}", plan.ops)?;
    Ok(())
}
