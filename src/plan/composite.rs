//! Steps that put something over the image.
//!
//! Each brings the labels of all that its source region holds, and cuts those that it hides.

use super::air::lowest;
use super::labels::Labels;
use super::warp::Warp;
use super::{DropReason, LazyScan, Needs, PowerFusion, Scene};
use crate::geometry::{Mask, Rect, Size, check_size};
use crate::kernel::{self, Blend, Feather, Gain, Mix};
use crate::pixels::{Color, View};
use crate::sample::Sample;
use crate::{Error, Result};

pub(super) enum Composite<'a> {
    /// Blends a layer into a rectangle.
    Mix {
        layer: Layer<'a>,
        to: Rect,
        blend: Blend,
        alpha: f32,
        /// The width of its soft edges.
        feather: Option<f32>,
    },
    /// Attenuates the image by a shape of its own background.
    Shadow {
        shape: &'a Mask,
        shift: [i32; 2],
        ground: &'a [f32],
        alpha: f32,
    },
    /// Replaces rectangles with a colour.
    Fill {
        rects: &'a [Rect],
        fill: Color,
        min_visible: f32,
    },
    /// Replaces pixels with those of a donor's object.
    Paste {
        key: &'a str,
        object: usize,
        shift: [i32; 2],
        min_visible: f32,
    },
    /// Attenuates the image by an item.
    Project(Projection<'a>),
}

/// What is blended in.
pub(super) enum Layer<'a> {
    /// A part of the image itself. The paper's method gives such copies no labels, so a transform
    /// that wants true labels takes them from the background.
    Own(Rect),
    Color(Color),
    Donor(DonorPart<'a>),
}

/// A donor image, perhaps resized and flipped, and then cropped to `from`.
#[derive(Clone, Copy)]
pub(super) struct DonorPart<'a> {
    pub key: &'a str,
    pub resize: Option<Size>,
    pub flip: bool,
    pub from: Rect,
    /// What is blended into the rest of the image.
    pub surround: Option<Color>,
    /// The value in each channel that lets all through, if it is not white.
    pub air: Option<&'a [f32]>,
}

/// A donor's object as an item, flipped, turned and scaled.
#[derive(Clone, Copy)]
pub(super) struct Projection<'a> {
    pub key: &'a str,
    pub object: usize,
    pub flip: bool,
    pub angle: f32,
    pub scale: f32,
    pub center: [f32; 2],
    pub power: Option<PowerFusion>,
}

impl<'a> DonorPart<'a> {
    pub fn patch(key: &'a str, from: Rect) -> Self {
        Self {
            key,
            resize: None,
            flip: false,
            from,
            surround: None,
            air: None,
        }
    }
}

impl Composite<'_> {
    pub fn needs(&self) -> Needs {
        match self {
            Self::Mix {
                layer: Layer::Own(_) | Layer::Color(_),
                ..
            }
            | Self::Shadow { .. } => Needs::Pixels,
            Self::Fill { .. } => Needs::Sample,
            Self::Mix {
                layer: Layer::Donor(_),
                ..
            }
            | Self::Paste { .. }
            | Self::Project(_) => Needs::Bank,
        }
    }

    /// A patch's source within the image, and its destination.
    #[cfg(feature = "preview")]
    pub fn patch(&self) -> [Option<Rect>; 2] {
        let Self::Mix { layer, to, .. } = self else {
            return [None; 2];
        };
        match layer {
            Layer::Own(from) => [Some(*from), Some(*to)],
            Layer::Color(_) => [None, Some(*to)],
            Layer::Donor(part) => [None, part.resize.is_none().then_some(*to)],
        }
    }

    /// Whether the result depends on the white level. Donors are seen to as they are loaded.
    pub fn uses_white(&self) -> bool {
        match self {
            Self::Mix {
                layer: Layer::Donor(DonorPart { air: Some(_), .. }),
                ..
            } => false,
            Self::Mix {
                blend: Blend::Transmit,
                ..
            } => true,
            Self::Mix { layer, .. } => match layer {
                Layer::Own(_) => false,
                Layer::Color(_) => true,
                Layer::Donor(part) => part.surround.is_some(),
            },
            Self::Fill { fill, .. } => *fill != [0; 3],
            Self::Paste { .. } | Self::Shadow { .. } => false,
            Self::Project(projection) => projection.power.is_some(),
        }
    }
}

impl Scene<'_> {
    #[inline(always)]
    pub(super) fn composite(&mut self, composite: &Composite<'_>) -> Result<()> {
        match *composite {
            Composite::Mix {
                ref layer,
                to,
                blend,
                alpha,
                feather,
            } => {
                let feather = feather.map(|width| Feather::before(self.view(), to, width));
                let white = self.white();
                let mix = Mix {
                    blend,
                    alpha,
                    white,
                };
                match *layer {
                    Layer::Own(from) => mix.within(self.canvas(), from, to),
                    Layer::Color(color) => self.mix_color(mix, color, to),
                    Layer::Donor(part) => self.mix_donor(mix, part, to, feather.is_some())?,
                }
                if let Some(feather) = feather {
                    feather.fade(self.canvas());
                }
            }
            Composite::Shadow {
                shape,
                shift,
                ground,
                alpha,
            } => {
                self.check_channels("ground", ground)?;
                let pixels = shape.spans(self.size());
                kernel::shadow(self.canvas(), &pixels, shift.map(i64::from), ground, alpha);
            }
            Composite::Fill {
                rects,
                fill,
                min_visible,
            } => self.fill(rects, fill, min_visible),
            Composite::Paste {
                key,
                object,
                shift,
                min_visible,
            } => self.paste(key, object, shift, min_visible)?,
            Composite::Project(projection) => self.project(projection)?,
        }
        Ok(())
    }

    fn mix_color(&mut self, mix: Mix, color: Color, to: Rect) {
        let format = self.format();
        let row = format.row_of(color, mix.white, to.width);
        mix.over(self.canvas(), View::repeating(&row, to.height, format), to);
    }

    fn mix_donor(
        &mut self,
        mut mix: Mix,
        part: DonorPart<'_>,
        to: Rect,
        is_soft: bool,
    ) -> Result<()> {
        if let Some(air) = part.air {
            self.check_channels("air", air)?;
            mix.white = self.format().depth().hold(lowest(air));
        }
        let size = self.size();
        let donor = self.donor(part.key)?;
        let refuse = |cause| Error::invalid(format_args!("donor image {:?}", part.key), cause);
        check_size(donor.image.size()).map_err(refuse)?;
        let scaled = part.resize.unwrap_or(donor.image.size());
        part.from.check_inside("from", scaled).map_err(refuse)?;

        let mut brought = if part.resize.is_some() || part.flip {
            self.mix_warped(mix, &donor, part, to)
        } else {
            mix.over(self.canvas(), donor.image.view().crop(part.from), to);
            labels_in(&donor, part.from)
        };
        let into_place = [to.x, to.y].map(i64::from);
        brought.trim(to.size());
        if into_place != [0, 0] {
            brought.shift(into_place, to.size(), size, 0.0);
        }

        if let Some(color) = part.surround {
            self.known_air = None;
            for rect in to.complement(size) {
                self.mix_color(mix, color, rect);
            }
        }
        if mix.blend == Blend::Alpha && mix.alpha == 1.0 && !is_soft {
            let painted = part.surround.map_or(to, |_| Rect::whole(size));
            self.labels
                .cover_rects(&[painted], size, 0.0, DropReason::Covered);
        }
        if mix.alpha > 0.0 {
            self.labels.append(brought);
        }
        Ok(())
    }

    /// Warps the donor and blends it in row by row. Returns its labels within `part.from`.
    fn mix_warped(&mut self, mix: Mix, donor: &Sample, part: DonorPart<'_>, to: Rect) -> Labels {
        let scaled = part.resize.unwrap_or(donor.image.size());
        let resize = Warp::resize(donor.image.size(), scaled);
        let flip = part.flip.then(|| Warp::mirror(scaled, 0));
        let crop = Warp::crop(scaled, part.from, 0.0);

        let mut labels = Labels::new(donor.objects.clone(), donor.image.remains.clone());
        labels.warp(
            flip.map_or(resize.map, |flip| resize.map.then(flip.map)),
            scaled,
        );
        crop.move_labels(&mut labels);

        let mut pixels = LazyScan::new(donor.image.clone());
        for warp in [Some(resize), flip, Some(crop)].into_iter().flatten() {
            warp.move_pixels(&mut pixels, mix.white);
        }
        let format = self.format();
        let evening = part
            .air
            .and_then(|air| Gain::between(air, &vec![mix.white; air.len()], format));
        let mut evened = Vec::new();
        let mut canvas = self.canvas();
        pixels.rows(format.channel_indices(), &mut |y, row| {
            let mut row = row;
            if let Some(gain) = &evening {
                row.clone_into(&mut evened);
                gain.apply(&mut evened);
                row = &evened;
            }
            let place = Rect::new(to.x, to.y + y, to.width, 1);
            mix.over(canvas.reborrow(), View::repeating(row, 1, format), place);
        });
        labels
    }

    fn fill(&mut self, rects: &[Rect], fill: Color, min_visible: f32) {
        let format = self.format();
        let widest = rects.iter().map(|rect| rect.width).max().unwrap_or(0);
        let row = format.row_of(fill, self.white(), widest);
        for &rect in rects {
            let row = &row[..rect.width as usize * format.bytes()];
            kernel::copy(
                self.canvas(),
                View::repeating(row, rect.height, format),
                rect,
            );
        }
        let size = self.size();
        self.labels
            .cover_rects(rects, size, min_visible, DropReason::Erased);
    }
}

/// The labels that a rectangle of a donor holds, as if it were cropped out.
fn labels_in(donor: &Sample, rect: Rect) -> Labels {
    let mut labels = Labels::near(donor, rect, |_| true);
    let to_corner = [rect.x, rect.y].map(|start| -i64::from(start));
    labels.shift(to_corner, donor.image.size(), rect.size(), 0.0);
    labels.dropped.clear();
    labels
}
