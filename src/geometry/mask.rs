//! The pixels of one object.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::span::Runs;
use super::{Affine, BBox, Rect, Size, Span, outline, raster, span};
use crate::{Error, Result};

/// The corners of a closed shape, as `[x, y]` in pixels.
pub type Polygon = Vec<[f32; 2]>;

/// The pixels of one object.
///
/// Polygons stay polygons under flips, turns and resizing, and become pixels only once something
/// cuts them. A pixel belongs to a polygon when its centre does. A mask serialises as
/// `{"polygons": [[[x, y], ...], ...]}` or `{"runs": [[y, left, right], ...]}`.
///
/// ```
/// let mask = bgmix::Mask::from_polygons(vec![vec![[1.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0]]])?;
/// assert_eq!(mask.to_bitmap([3, 2]), [0, 1, 1, 0, 0, 0]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Shape")]
pub struct Mask(Shape);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Polygons(Vec<Polygon>),
    Runs(Runs),
}

impl TryFrom<Shape> for Mask {
    type Error = Error;

    fn try_from(shape: Shape) -> Result<Self> {
        match shape {
            Shape::Polygons(polygons) => Self::from_polygons(polygons),
            Shape::Runs(_) => Ok(Self(shape)),
        }
    }
}

impl Mask {
    /// The union of polygons.
    ///
    /// # Errors
    ///
    /// Unless each has three or more corners, all finite.
    pub fn from_polygons(polygons: Vec<Polygon>) -> Result<Self> {
        if let Some(short) = polygons.iter().find(|polygon| polygon.len() < 3) {
            return Err(Error::invalid(
                format_args!("polygon {short:?}"),
                "it has fewer than three corners",
            ));
        }
        if let Some(corner) = polygons
            .iter()
            .flatten()
            .find(|corner| !corner.iter().all(|value| value.is_finite()))
        {
            return Err(Error::invalid(
                format_args!("polygon corner {corner:?}"),
                "it is not finite",
            ));
        }
        Ok(Self(Shape::Polygons(polygons)))
    }

    /// From one byte per pixel of the image, row by row; anything but 0 is inside.
    ///
    /// # Errors
    ///
    /// Unless there are as many bytes as pixels.
    pub fn from_bitmap(bitmap: &[u8], [width, height]: Size) -> Result<Self> {
        let whole = Rect::whole([width, height]);
        if bitmap.len() as u64 != whole.area() {
            return Err(Error::invalid(
                "mask",
                format!("{} bytes are not {width}×{height} pixels", bitmap.len()),
            ));
        }
        Ok(Self::from_spans(span::select(whole, |x, y| {
            bitmap[y as usize * width as usize + x as usize] != 0
        })))
    }

    /// The inside of an outline under `map`.
    pub(crate) fn from_outline(outline: &[[f32; 2]], map: Affine) -> Self {
        let corners = outline.iter().map(|&corner| map.point(corner));
        Self(Shape::Polygons(vec![corners.collect()]))
    }

    pub(crate) fn from_spans(spans: Vec<Span>) -> Self {
        Self(Shape::Runs(Runs(spans)))
    }

    /// Whether the mask is held as pixels, and has none.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(&self.0, Shape::Runs(Runs(spans)) if spans.is_empty())
    }

    /// The polygons, unless the mask is held as pixels.
    pub fn polygons(&self) -> Option<&[Polygon]> {
        match &self.0 {
            Shape::Polygons(polygons) => Some(polygons),
            Shape::Runs(_) => None,
        }
    }

    /// One byte per pixel of an image of this size, row by row: 1 inside, 0 outside.
    pub fn to_bitmap(&self, size: Size) -> Vec<u8> {
        span::bitmap(&self.spans(size), Rect::whole(size))
    }

    /// The number of the mask's pixels in an image of this size.
    pub fn area(&self, size: Size) -> u64 {
        span::area(&self.spans(size))
    }

    /// The tight box, unless the mask is empty.
    pub fn bounds(&self) -> Option<BBox> {
        match &self.0 {
            Shape::Polygons(polygons) => BBox::around(polygons.iter().flatten().copied()),
            Shape::Runs(Runs(spans)) => span::bounds(spans).map(BBox::from),
        }
    }

    /// One polygon with the same pixels in an image of this size. Separate parts and holes are
    /// joined by bridges of no width.
    pub fn outline(&self, size: Size) -> Polygon {
        if let Some([only]) = self.polygons() {
            return only.clone();
        }
        outline::of(&self.spans(size))
    }

    /// The mask once its image has been resized `from` one size `to` another. A new pixel is in it
    /// if its centre is, or the point `margin` old pixels to its left or right, above or below.
    #[must_use]
    pub fn resized(&self, from: Size, to: Size, margin: f32) -> Self {
        let resize = Affine::resize(from, to);
        if margin == 0.0 {
            return self.mapped(resize, to);
        }
        let step = f64::from(margin);
        let shifts = [
            [0.0, 0.0],
            [step, 0.0],
            [-step, 0.0],
            [0.0, step],
            [0.0, -step],
        ];
        let shifted = |[x, y]: [f64; 2]| {
            let map = Affine::translate(x, y).then(resize);
            self.mapped(map, to).spans(to).into_owned()
        };
        Self::from_spans(span::union(shifts.into_iter().flat_map(shifted).collect()))
    }

    pub(crate) fn spans(&self, size: Size) -> Cow<'_, [Span]> {
        match &self.0 {
            Shape::Polygons(polygons) => span::union(
                polygons
                    .iter()
                    .flat_map(|polygon| raster::fill(polygon, size))
                    .collect(),
            )
            .into(),
            Shape::Runs(Runs(spans)) if span::bounds(spans).is_none_or(|rect| rect.fits(size)) => {
                spans.into()
            }
            Shape::Runs(Runs(spans)) => span::shift(spans, [0, 0], size).into(),
        }
    }

    /// The mask under `map`, in an image of this size. Pixels are resampled by nearest neighbour.
    pub(crate) fn mapped(&self, map: Affine, size: Size) -> Self {
        Self(match &self.0 {
            Shape::Polygons(polygons) => Shape::Polygons(
                polygons
                    .iter()
                    .map(|polygon| polygon.iter().map(|&corner| map.point(corner)).collect())
                    .collect(),
            ),
            Shape::Runs(Runs(spans)) => Shape::Runs(Runs(raster::mapped(spans, map, size))),
        })
    }
}
