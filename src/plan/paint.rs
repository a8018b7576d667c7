//! The one executor: each operation's effect on pixels and labels.

use super::op::inside;
use super::{DropReason, Figure, Op, Scene, labels};
use crate::geometry::{Affine, Rect, Size, span};
use crate::kernel::{self, Blend, Mix, RowOrder};
use crate::pixels::{Color, View};
use crate::sample::Sample;
use crate::{Error, Result};

impl Scene<'_> {
    /// Paints an operation that has passed [`Scene::check`].
    pub(super) fn paint_checked(&mut self, op: &Op) -> Result<()> {
        let white = self.white();
        match *op {
            Op::SelfPatch {
                from,
                to,
                alpha,
                blend,
                image: None,
                ..
            } => Mix {
                blend,
                alpha,
                white,
            }
            .within(self.canvas(), from, to),
            Op::SelfPatch {
                from,
                to,
                alpha,
                blend,
                image: Some(ref key),
                ..
            } => {
                let second = self.second(key)?.image;
                inside("from", from, second.size())
                    .map_err(|cause| Error::invalid(format_args!("patch of {key:?}"), cause))?;
                Mix {
                    blend,
                    alpha,
                    white,
                }
                .over(self.canvas(), second.view().crop(from), to);
            }
            Op::ColorPatch {
                to,
                color,
                alpha,
                blend,
            } => self.tint(
                Mix {
                    blend,
                    alpha,
                    white,
                },
                color,
                to,
            ),
            Op::Erase {
                ref rects,
                fill,
                min_visible,
            } => self.erase(rects, fill, min_visible)?,
            Op::Mixup {
                ref image,
                size,
                flip,
                from,
                alpha,
                fill,
            } => {
                let second = self.second(image)?;
                self.mix_up(
                    second,
                    size,
                    flip,
                    from,
                    Mix {
                        blend: Blend::Alpha,
                        alpha,
                        white,
                    },
                    fill,
                )?;
            }
            Op::Paste {
                ref image,
                object,
                shift,
                min_visible,
            } => self.paste(image, object, shift, min_visible)?,
            Op::Project {
                ref image,
                object,
                flip,
                angle,
                scale,
                center,
                power,
            } => {
                let item = self.bank()?.item(image, object)?;
                self.project(&item, super::pose(flip, angle, scale), center, power)?;
            }
            _ => self.reshape(op)?,
        }
        Ok(())
    }

    fn tint(&mut self, mix: Mix, color: Color, to: Rect) {
        let format = self.format();
        let row = self.format().row_of(color, mix.white, to.width);
        mix.over(self.canvas(), View::repeating(&row, to.height, format), to);
    }

    fn reshape(&mut self, op: &Op) -> Result<()> {
        let size = self.size();
        let white = self.white();
        let (figure, objects) = self.owned()?;
        match *op {
            Op::HorizontalFlip {} => figure.mirror(0),
            Op::VerticalFlip {} => figure.mirror(1),
            Op::QuarterTurn { turns } => figure.turn(turns),
            Op::Resize { size } => figure.resize(size),
            Op::Pad { size, at, fill } => figure.pad(size, at, fill, white),
            Op::Crop { rect, min_visible } => {
                figure.crop(rect);
                let dropped = labels::crop(
                    objects,
                    size,
                    [rect.x.into(), rect.y.into()],
                    rect.size(),
                    min_visible,
                );
                self.record(dropped);
                return Ok(());
            }
            _ => {}
        }
        if let Some((map, size)) = labels::motion(op, size) {
            objects
                .iter_mut()
                .for_each(|object| *object = object.mapped(map, size));
        }
        Ok(())
    }

    fn erase(&mut self, rects: &[Rect], fill: Color, min_visible: f32) -> Result<()> {
        let size = self.size();
        let format = self.format();
        let row = format.row_of(
            fill,
            self.white(),
            rects.iter().map(|rect| rect.width).max().unwrap_or(0),
        );
        let (figure, objects) = self.owned()?;
        for &rect in rects {
            kernel::copy(
                figure.canvas(),
                View::repeating(
                    &row[..rect.width as usize * format.bytes()],
                    rect.height,
                    format,
                ),
                rect,
            );
        }
        let holes = labels::spans_near(rects, objects, size);
        let dropped = labels::hide(objects, size, &holes, min_visible, DropReason::Erased);
        self.record(dropped);
        Ok(())
    }

    fn mix_up(
        &mut self,
        second: Sample,
        scaled: Size,
        flip: bool,
        from: Rect,
        mix: Mix,
        fill: Color,
    ) -> Result<()> {
        crate::geometry::check_size(second.image.size())
            .map_err(|cause| Error::invalid("second image", cause))?;
        let [width, height] = self.size();
        let format = self.format();
        let mut map = Affine::resize(second.image.size(), scaled);
        let mut figure = Figure::new(second.image);
        figure.resize(scaled);
        if flip {
            figure.mirror(0);
            map = map.then(Affine::mirror(scaled, 0));
        }
        figure.crop(from);
        let mut canvas = self.canvas();
        figure.rows(RowOrder::unchanged(format.channels()), &mut |y, row| {
            mix.over(
                canvas.reborrow(),
                View::repeating(row, 1, format),
                Rect::new(0, y, from.width, 1),
            );
        });
        let margins = [
            Rect::between(from.width, 0, width, from.height),
            Rect::between(0, from.height, width, height),
        ];
        margins
            .into_iter()
            .flatten()
            .for_each(|margin| self.tint(mix, fill, margin));

        let mut added = second
            .objects
            .iter()
            .map(|object| object.mapped(map, scaled))
            .collect();
        let dropped = labels::crop(
            &mut added,
            scaled,
            [from.x.into(), from.y.into()],
            from.size(),
            0.0,
        );
        self.record(dropped);
        self.owned()?.1.append(&mut added);
        Ok(())
    }

    fn paste(&mut self, key: &str, index: usize, shift: [i32; 2], min_visible: f32) -> Result<()> {
        let size = self.size();
        let second = self.second(key)?;
        let shift = shift.map(i64::from);
        let object = second.objects.get(index).ok_or_else(|| {
            Error::invalid("bank", format!("image {key:?} has no object {index}"))
        })?;
        let covered = span::shift(&object.spans(second.image.size()), shift, size);
        let (figure, objects) = self.owned()?;
        let mut canvas = figure.canvas();
        for to in covered.iter().map(|span| span.rect()) {
            let from = Rect {
                x: (i64::from(to.x) - shift[0]) as u32,
                y: (i64::from(to.y) - shift[1]) as u32,
                ..to
            };
            kernel::copy(canvas.reborrow(), second.image.view().crop(from), to);
        }
        let mut dropped = labels::hide(objects, size, &covered, min_visible, DropReason::Covered);
        let mut added = vec![object.clone()];
        dropped.extend(labels::crop(
            &mut added,
            second.image.size(),
            shift.map(|step| -step),
            size,
            0.0,
        ));
        objects.append(&mut added);
        self.record(dropped);
        Ok(())
    }
}
