//! An object cut out of its scan, as the fraction of radiation that it lets through.

mod company;
mod cutout;
mod cutter;
mod show_through;

use std::sync::Arc;

pub(crate) use self::company::{Company, Neighbour, Part, neighbours, parts};
pub(crate) use self::cutout::Cutout;
pub use self::cutter::Rejection;
pub(crate) use self::show_through::ShowThrough;
use super::{Object, Sample, palette};
use crate::geometry::{Affine, BBox, Polygon, Rect, Size, Span, outline, span};
use crate::kernel::{MAX_ITEM_SIDE, Texel};
use crate::pixels::{PixelFormat, Scan, alpha};

/// The cover of the ring of pixels around an item. It hides the cut; a wider one shows as a halo.
const RIM_COVER: f32 = 0.5;

/// Around the shape lie the rim, and a blank ring for interpolation to end on.
const MARGIN: u32 = 2;

/// Points at which an item is checked for lying on something dense.
const PROBES: usize = 24;

/// An object without its surroundings, on a grid of its own.
#[derive(Debug)]
pub(crate) struct Item {
    pub size: Size,
    /// One for each band of the donor.
    pub bands: Vec<Vec<Texel>>,
    /// The item's own pixels.
    #[cfg_attr(
        not(feature = "items"),
        expect(dead_code, reason = "only a library stores it")
    )]
    pub shape: Vec<Span>,
    /// The shape's convex hull.
    hull: Polygon,
    /// A coarse outline around all that the item changes, however faintly.
    pub reach: Polygon,
    /// Points spread evenly over the shape.
    pub probes: Vec<[f32; 2]>,
    /// The object itself, then any others that show in it.
    pub parts: Vec<Part>,
    pub company: Company,
    /// Whether its scan shows no materials.
    pub is_grey: bool,
    /// How much its scan had been magnified.
    pub zoom: f32,
}

/// An item with the judgements that it rests on.
#[derive(Clone, Debug)]
pub(crate) struct CutItem {
    pub item: Arc<Item>,
    pub cutout: Arc<Cutout>,
}

/// A donor as items are cut from it: with the target's channels, and air where it is transparent.
pub(crate) struct Donor {
    sample: Sample,
    is_grey: bool,
}

impl Donor {
    pub fn new(mut sample: Sample, target: PixelFormat) -> Self {
        let white = sample.image.white();
        if !alpha::is_opaque(&sample.image) {
            alpha::fill_transparent(sample.image.canvas(), white);
        }
        sample.image = with_channels_of(&sample.image, target);
        Self {
            is_grey: !palette::is_in_colour(sample.image.view()),
            sample,
        }
    }

    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    /// Cuts an object out, and judges the cut.
    pub fn cut(
        &self,
        object: &Object,
        show_through: Option<ShowThrough>,
    ) -> Result<CutItem, Rejection> {
        let cutout = Cutout::find(&self.sample, object, show_through)?;
        let item = self.outlined(object, &cutout)?;
        if item.company == Company::Fragments {
            return Err(Rejection::Entangled);
        }
        Ok(CutItem {
            item: Arc::new(item),
            cutout: Arc::new(cutout),
        })
    }

    /// Cuts out all that lies on the belt, as an object of class 0 with a mask.
    #[cfg(feature = "items")]
    pub fn cut_alone(&self) -> Result<Item, Rejection> {
        let image = self.sample.image.view();
        let belt = cutter::unframed(image);
        let shape = cutout::in_window(image, belt, 0, cutter::cut_alone)?;
        let object = Object::new(belt.into(), 0).with_mask(crate::Mask::from_spans(shape));
        self.outlined(&object, &Cutout::find(&self.sample, &object, None)?)
    }

    /// The item that a cutout describes. Stored plans promise their pixels, so this must not
    /// change.
    pub fn outlined(&self, object: &Object, cutout: &Cutout) -> Result<Item, Rejection> {
        let image = self.sample.image.view();
        let shape = span::shift(&cutout.shape.0, [0, 0], image.size());
        let bands = cutout.bands(image).ok_or(Rejection::TooFaint)?;
        let grid = Grid::around(&shape)?;
        let bands = bands.map(|transmission| grid.texels(RIM_COVER, &transmission));
        let bands: Vec<Vec<Texel>> = bands.collect();

        let covered = span::grow(&shape, image.size());
        let (mut parts, company) =
            parts(&self.sample, object, &shape, &covered, &cutout.neighbours);
        parts.iter_mut().for_each(|part| part.shift(grid.shift));
        let is_grey = self.is_grey && !shows_colour(&bands[0]);
        Ok(Item {
            company,
            is_grey,
            zoom: self.sample.image.zoom,
            ..grid.into_item(bands, parts)
        })
    }
}

impl Item {
    /// From a picture of the item alone on white, whose rim is faded already.
    #[cfg(feature = "items")]
    pub fn from_picture(
        picture: &Scan,
        shape: &[Span],
        label: Object,
        is_grey: bool,
    ) -> Result<Self, Rejection> {
        let shape = span::shift(shape, [0, 0], picture.size());
        let grid = Grid::around(&shape)?;
        let transmission = |x, y| {
            Some(
                picture
                    .view()
                    .rgb(x, y)?
                    .map(|value| (value / picture.white()).clamp(0.0, 1.0)),
            )
        };
        cutout::check_visible(&shape, transmission)?;
        if grid.size != picture.size() {
            return Err(Rejection::DoesNotFillBox);
        }
        let texels = grid.texels(1.0, &transmission);
        let part = Part::new(Some(label), &grid.shape);
        Ok(Self {
            is_grey,
            ..grid.into_item(vec![texels], vec![part])
        })
    }

    /// The label of the object itself.
    pub fn label(&self) -> Option<&Object> {
        self.parts.first()?.label.as_ref()
    }

    #[cfg(feature = "items")]
    pub fn set_class(&mut self, class: u32) {
        let labels = self.parts.iter_mut().filter_map(|part| part.label.as_mut());
        labels.for_each(|label| label.class = class);
    }

    #[cfg(feature = "items")]
    pub fn set_origin(&mut self, image: &str, object: usize) {
        let labels = self.parts.iter_mut().filter_map(|part| part.label.as_mut());
        labels.for_each(|label| {
            label.origin = super::Origin::Donor {
                image: image.into(),
                object,
            }
        });
    }

    /// The item's tight box under `map`.
    pub fn bounds(&self, map: Affine) -> BBox {
        map.around(&self.hull)
    }

    pub fn bytes(&self) -> usize {
        self.bands.iter().map(|band| size_of_val(&band[..])).sum()
    }
}

/// The pixels that hold a shape and its margin.
struct Grid {
    size: Size,
    /// From the scan's pixels to the grid's.
    shift: [i64; 2],
    shape: Vec<Span>,
}

impl Grid {
    fn around(shape: &[Span]) -> Result<Self, Rejection> {
        let bounds = span::bounds(shape).ok_or(Rejection::TooSmall)?;
        let size = bounds.size().map(|side| side + 2 * MARGIN);
        if size.iter().any(|&side| side > MAX_ITEM_SIDE) {
            return Err(Rejection::TooLarge);
        }
        let shift = [bounds.x, bounds.y].map(|start| i64::from(MARGIN) - i64::from(start));
        Ok(Self {
            size,
            shift,
            shape: span::shift(shape, shift, size),
        })
    }

    /// `transmission` is given the scan's pixels, and its loss on the rim is scaled by
    /// `rim_weight`.
    fn texels(
        &self,
        rim_weight: f32,
        transmission: &dyn Fn(u32, u32) -> Option<[f32; 3]>,
    ) -> Vec<Texel> {
        let mut texels = vec![Texel::BLANK; Rect::whole(self.size).area() as usize];
        let rim = span::subtract(&span::grow(&self.shape, self.size), &self.shape);
        for (spans, weight, cover) in [(&self.shape, 1.0, 1.0), (&rim, rim_weight, RIM_COVER)] {
            for [x, y] in span::pixels(spans) {
                // A place left of or above the scan wraps around to one far outside it.
                let [scan_x, scan_y] = [i64::from(x) - self.shift[0], i64::from(y) - self.shift[1]];
                if let Some(passed) = transmission(scan_x as u32, scan_y as u32) {
                    let faded = passed.map(|passed| 1.0 - weight * (1.0 - passed));
                    texels[y as usize * self.size[0] as usize + x as usize] =
                        Texel::new(faded, cover);
                }
            }
        }
        texels
    }

    fn into_item(self, bands: Vec<Vec<Texel>>, parts: Vec<Part>) -> Item {
        let covered = span::grow(&self.shape, self.size);
        let step = (span::area(&self.shape) as usize).div_ceil(PROBES);
        let probes = span::pixels(&self.shape).skip(step / 2).step_by(step);
        Item {
            size: self.size,
            bands,
            hull: outline::hull(&self.shape),
            reach: outline::coarse(&span::grow(&covered, self.size)),
            probes: probes
                .map(|pixel| pixel.map(|at| at as f32 + 0.5))
                .collect(),
            shape: self.shape,
            parts,
            company: Company::Alone,
            is_grey: false,
            zoom: 1.0,
        }
    }
}

/// Whether a noticeable part of the item has a colour.
fn shows_colour(texels: &[Texel]) -> bool {
    /// One texel in this many. Compression leaves a few coloured specks in grey.
    const NOTICEABLE: usize = 20;
    let own = || texels.iter().filter(|&&texel| texel != Texel::BLANK);
    let coloured = own().filter(|texel| palette::is_tinted(texel.transmission(), 1.0));
    coloured.count() * NOTICEABLE > own().count()
}

/// The image as a picture, or with as many energies as `format` has.
pub(crate) fn with_channels_of(image: &Scan, format: PixelFormat) -> Scan {
    if image.format().energies() == format.energies() {
        return image.clone();
    }
    image.rescaled(format.with_depth(image.format().depth()), 1.0)
}
