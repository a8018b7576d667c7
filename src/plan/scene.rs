use super::{Dropped, Figure, Needs, Op, Plan};
use crate::geometry::{BBox, Size};
use crate::pixels::{Canvas, Depth, PixelFormat, View};
use crate::sample::{Bank, Object, Sample};
use crate::{Error, Result};

/// One image while transforms work on it.
///
/// A [`Transform`](crate::Transform) reads the scene as earlier steps left it, and adds its own
/// operations with [`paint`](Self::paint).
#[derive(Debug)]
pub struct Scene<'a> {
    pub(super) target: Target<'a>,
    pub(super) plan: Plan,
    bank: Option<&'a Bank>,
    /// The last second image, since drawing and painting both need it.
    second: Option<(String, Sample)>,
}

#[derive(Debug)]
pub(super) enum Target<'a> {
    InPlace(Canvas<'a>, &'a [BBox]),
    Owned(Figure, Vec<Object>),
}

impl<'a> Scene<'a> {
    pub(crate) fn in_place(canvas: Canvas<'a>, boxes: &'a [BBox]) -> Self {
        Self {
            plan: Plan::new(canvas.view().size(), Vec::new()),
            target: Target::InPlace(canvas, boxes),
            bank: None,
            second: None,
        }
    }

    pub(crate) fn owning(sample: Sample, bank: Option<&'a Bank>) -> Self {
        let plan = Plan::new(sample.image.size(), Vec::new());
        Self {
            plan,
            target: Target::Owned(Figure::new(sample.image), sample.objects),
            bank,
            second: None,
        }
    }

    pub(crate) fn into_plan(self) -> Plan {
        self.plan
    }

    /// What an owning scene holds, its last geometry still unpainted.
    pub(crate) fn into_parts(self) -> Result<(Figure, Vec<Object>, Plan)> {
        match self.target {
            Target::InPlace(..) => Err(Error::invalid("transform", lacking(Needs::Sample))),
            Target::Owned(figure, objects) => Ok((figure, objects, self.plan)),
        }
    }

    pub(crate) fn finish_into(self, sample: &mut Sample) -> Result<Plan> {
        let (figure, objects, plan) = self.into_parts()?;
        *sample = Sample {
            image: figure.into_scan(),
            objects,
        };
        Ok(plan)
    }

    /// The image's width and height now.
    pub fn size(&self) -> Size {
        match &self.target {
            Target::InPlace(canvas, _) => canvas.view().size(),
            Target::Owned(figure, _) => figure.size(),
        }
    }

    /// The image's pixel type.
    pub fn format(&self) -> PixelFormat {
        match &self.target {
            Target::InPlace(canvas, _) => canvas.view().format(),
            Target::Owned(figure, _) => figure.format(),
        }
    }

    /// The value of white: the stated level, or the pixel type's.
    pub fn white(&self) -> f32 {
        self.plan
            .white_level
            .unwrap_or(self.format().depth().white())
    }

    /// The pixels now.
    pub fn view(&mut self) -> View<'_> {
        match &mut self.target {
            Target::InPlace(canvas, _) => canvas.view(),
            Target::Owned(figure, _) => figure.scan().view(),
        }
    }

    /// The ground-truth boxes now.
    pub fn boxes(&self) -> impl Iterator<Item = BBox> {
        let bare = if let Target::InPlace(_, boxes) = self.target {
            boxes
        } else {
            &[]
        };
        bare.iter().copied().chain(
            self.objects()
                .unwrap_or_default()
                .iter()
                .map(|object| object.bbox),
        )
    }

    /// The objects now, unless the caller gave only boxes.
    pub fn objects(&self) -> Option<&[Object]> {
        if let Target::Owned(_, objects) = &self.target {
            Some(objects)
        } else {
            None
        }
    }

    /// The second images.
    pub fn bank(&self) -> Result<&'a Bank> {
        self.bank
            .ok_or_else(|| Error::invalid("transform", lacking(Needs::Bank)))
    }

    /// A second image, in this image's pixel type.
    pub fn second(&mut self, key: &str) -> Result<Sample> {
        if let Some((_, sample)) = self.second.as_ref().filter(|(last, _)| last == key) {
            return Ok(sample.clone());
        }
        let mut sample = self.bank()?.load(key)?;
        let own = self.format();
        let other = sample.image.format().depth();
        // At the same depth, take it to come from the same scanner and share the white level.
        sample.image = sample.image.rescaled(
            own,
            if other == own.depth() {
                1.0
            } else {
                self.white() / other.white()
            },
        );
        self.second = Some((key.to_owned(), sample.clone()));
        Ok(sample)
    }

    /// Checks an operation, paints it and records it.
    pub fn paint(&mut self, op: Op) -> Result<()> {
        self.check(&op, self.plan.ops.len())?;
        self.paint_checked(&op)?;
        self.plan.ops.push(op);
        Ok(())
    }

    /// Lets you change the pixels yourself, and records `name` and `params` as an [`Op::Custom`].
    pub fn paint_custom(
        &mut self,
        name: &str,
        params: serde_json::Value,
        paint: impl FnOnce(Canvas<'_>) -> Result<()>,
    ) -> Result<()> {
        paint(self.canvas())?;
        self.plan.ops.push(Op::Custom {
            name: name.to_owned(),
            params,
        });
        Ok(())
    }

    /// Records why something that was drawn is left out.
    pub fn skip(&mut self, reason: impl Into<String>) {
        self.plan.skipped.push(reason.into());
    }

    pub(crate) fn set_white_level(&mut self, level: f32) -> Result<()> {
        let depth = self.format().depth();
        let refuse = |cause: &str| Err(Error::invalid(format_args!("white level {level}"), cause));
        check_white_level(level)?;
        if depth != Depth::F32 && (level > depth.white() || level.fract() != 0.0) {
            refuse(&format!(
                "it is not a value of this image's {depth:?} channels"
            ))
        } else if level != self.white() && !self.plan.ops.is_empty() {
            refuse("earlier steps have painted with another one; state it on the whole pipeline")
        } else {
            self.plan.white_level = Some(level);
            Ok(())
        }
    }

    /// An error unless the scene offers what is needed.
    pub(crate) fn require(&self, needs: Needs) -> Result<(), &'static str> {
        let offered = match (&self.target, self.bank) {
            (Target::InPlace(..), _) => Needs::Pixels,
            (_, None) => Needs::Sample,
            (_, Some(_)) => Needs::Bank,
        };
        if needs <= offered {
            Ok(())
        } else {
            Err(lacking(needs))
        }
    }

    pub(super) fn check(&self, op: &Op, index: usize) -> Result<()> {
        let checked = self
            .require(op.needs())
            .map_err(String::from)
            .and_then(|()| op.check(self.size()));
        checked.map_err(|cause| Error::invalid(format_args!("plan operation {index}"), cause))
    }

    pub(super) fn canvas(&mut self) -> Canvas<'_> {
        match &mut self.target {
            Target::InPlace(canvas, _) => canvas.reborrow(),
            Target::Owned(figure, _) => figure.canvas(),
        }
    }

    pub(super) fn owned(&mut self) -> Result<(&mut Figure, &mut Vec<Object>)> {
        match &mut self.target {
            Target::InPlace(..) => Err(Error::invalid("transform", lacking(Needs::Sample))),
            Target::Owned(figure, objects) => Ok((figure, objects)),
        }
    }

    pub(super) fn record(&mut self, dropped: Vec<Dropped>) {
        let op = self.plan.ops.len();
        self.plan
            .dropped
            .extend(dropped.into_iter().map(|dropped| Dropped { op, ..dropped }));
    }
}

pub(crate) fn check_white_level(level: f32) -> Result<()> {
    if level.is_normal() && level > 0.0 {
        Ok(())
    } else {
        Err(Error::invalid(
            "white_level",
            format!("{level} is not a positive, finite number"),
        ))
    }
}

fn lacking(needs: Needs) -> &'static str {
    match needs {
        Needs::Bank => "it takes second images, so it needs a sample and a bank of them",
        _ => "it changes the image's size or labels, so it cannot work in place and needs a sample",
    }
}
