//! How boxes and masks follow the pixels.

use super::{DropReason, Dropped, Op};
use crate::geometry::{Affine, BBox, Mask, Rect, Size, Span, span};
use crate::sample::Object;

/// Where an operation moves the points of an image of this size, and the size that it leaves.
pub(super) fn motion(op: &Op, size: Size) -> Option<(Affine, Size)> {
    Some(match *op {
        Op::HorizontalFlip {} => (Affine::mirror(size, 0), size),
        Op::VerticalFlip {} => (Affine::mirror(size, 1), size),
        Op::QuarterTurn { turns } => {
            (0..turns % 4).fold((Affine::IDENTITY, size), |(map, [width, height]), _| {
                (
                    map.then(Affine([[0.0, 1.0, 0.0], [-1.0, 0.0, width.into()]])),
                    [height, width],
                )
            })
        }
        Op::Resize { size: resized } => (Affine::resize(size, resized), resized),
        Op::Crop { rect, .. } => (
            Affine::translate(-f64::from(rect.x), -f64::from(rect.y)),
            rect.size(),
        ),
        Op::Pad {
            size: padded, at, ..
        } => (Affine::translate(at[0].into(), at[1].into()), padded),
        _ => return None,
    })
}

/// Removes the objects that `cut` leaves too little of. `cut` returns the share that is left, or
/// `None` for an object that it does not touch.
fn keep_visible(
    objects: &mut Vec<Object>,
    min_visible: f32,
    reason: DropReason,
    mut cut: impl FnMut(&mut Object) -> Option<f32>,
) -> Vec<Dropped> {
    let mut dropped = Vec::new();
    objects.retain_mut(|object| {
        let class = object.class;
        let bbox = object.bbox;
        let too_little = cut(object).filter(|&visible| visible < 1.0 && visible <= min_visible);
        dropped.extend(too_little.map(|visible| Dropped {
            op: 0,
            class,
            bbox,
            reason,
            visible,
        }));
        too_little.is_none()
    });
    dropped
}

fn share(part: &[Span], whole: &[Span]) -> f32 {
    (span::area(part) as f64 / span::area(whole).max(1) as f64) as f32
}

/// Moves objects from an image of this size into a window on it, and clips them to the window.
/// The window's corner may lie anywhere.
pub(super) fn crop(
    objects: &mut Vec<Object>,
    size: Size,
    corner: [i64; 2],
    window: Size,
    min_visible: f32,
) -> Vec<Dropped> {
    let map = Affine::translate(-corner[0] as f64, -corner[1] as f64);
    keep_visible(objects, min_visible, DropReason::Cropped, |object| {
        let moved = map.bbox(object.bbox);
        let Some(clipped) = moved.clipped(window) else {
            return Some(0.0);
        };
        let pixels = object
            .mask
            .as_ref()
            .filter(|_| clipped != moved)
            .map(|mask| mask.spans(size).into_owned());
        if let Some(before) = pixels.filter(|pixels| !pixels.is_empty()) {
            let after = span::shift(&before, corner.map(|start| -start), window);
            let visible = share(&after, &before);
            *object = Object {
                bbox: span::bounds(&after).map_or(clipped, BBox::from),
                mask: Some(Mask::from_spans(after)),
                stated_area: None,
                ..object.clone()
            };
            return Some(visible);
        }
        *object = Object {
            bbox: clipped,
            ..object.mapped(map, window)
        };
        (moved.area() > 0.0).then(|| clipped.area() / moved.area())
    })
}

/// Cuts `holes` out of the objects. Covered objects get tight new boxes; erased ones keep theirs.
pub(super) fn hide(
    objects: &mut Vec<Object>,
    size: Size,
    holes: &[Span],
    min_visible: f32,
    reason: DropReason,
) -> Vec<Dropped> {
    let reach = span::bounds(holes).unwrap_or_default();
    keep_visible(objects, min_visible, reason, |object| {
        object.bbox.pixels(size)?.intersection(reach)?;
        let before = object.spans(size);
        let after = span::subtract(&before, holes);
        if after[..] == before[..] {
            return None;
        }
        let visible = share(&after, &before);
        let tight = span::bounds(&after);
        if reason == DropReason::Covered && tight != span::bounds(&before) {
            object.bbox = tight.map_or(object.bbox, BBox::from);
        }
        object.mask = object.mask.is_some().then(|| Mask::from_spans(after));
        object.stated_area = None;
        Some(visible)
    })
}

/// The pixels of `rects` within the bounds of all objects: all that [`hide`] needs of them.
pub(super) fn spans_near(rects: &[Rect], objects: &[Object], size: Size) -> Vec<Span> {
    let corners = objects
        .iter()
        .map(|object| object.bbox.xyxy())
        .flat_map(|[x1, y1, x2, y2]| [[x1, y1], [x2, y2]]);
    let near = BBox::around(corners)
        .and_then(|all| all.pixels(size))
        .unwrap_or_default();
    span::union(
        rects
            .iter()
            .filter_map(|rect| rect.intersection(near))
            .flat_map(span::of_rect)
            .collect(),
    )
}
