//! The one executor: it checks, paints and records operations.

use std::sync::Arc;

use super::check::Check;
use super::donor::Nearby;
use super::labels::Labels;
use super::lower::Step;
use super::paste::PasteRun;
use super::project::Colouring;
use super::tone::RowTone;
use super::{Dropped, LazyScan, Needs, Op, Plan};
use crate::geometry::{BBox, Size};
use crate::kernel::Collage;

use crate::pixels::{AsCanvas, Canvas, PixelFormat, View};
use crate::sample::item::Item;
use crate::sample::{Bank, Object, Origin, Palette, Sample, refuse_normalised};
use crate::{Error, Result};

/// One image while transforms work on it.
///
/// A [`Transform`](crate::Transform) reads the scene as earlier steps left it, and adds its own
/// operations with [`paint`](Self::paint).
#[derive(Debug)]
pub struct Scene<'a> {
    pixels: Pixels<'a>,
    pub(super) labels: Labels,
    pub(super) plan: Plan,
    /// The plan that is being replayed, if one is.
    pub(super) replayed: Option<&'a Plan>,
    bank: Option<&'a Bank>,
    pub(super) white_checked: bool,
    /// Drawing and painting both need a donor, so the last few are kept, with their keys.
    pub(super) last_donors: Vec<(String, Arc<Sample>)>,
    /// Scans that are cheap to load, since other samples need them too.
    pub(super) nearby: Option<Nearby<'a>>,
    pub(super) last_mosaic: Option<Collage>,
    /// Whether a transform may still ask for the air. Neither a replay nor a batch's padding does.
    pub(crate) may_draw: bool,
    pub(super) known_air: Option<Vec<f32>>,
    /// For each of the caller's bare boxes, the contrast that capped transforms have taken.
    pub(super) bare_occlusion: Vec<f32>,
    /// How much the scan has been magnified, in this call and earlier ones.
    pub(crate) zoom: f32,
    /// The scan's palette before anything was painted. Known only where a bank is used.
    pub(crate) palette: Palette,
    /// The item of the projection that is being painted.
    pub(super) drawn_item: Option<(Arc<Item>, Colouring)>,
    pub(super) paste_run: Option<Box<PasteRun>>,
}

#[derive(Debug)]
enum Pixels<'a> {
    /// The caller's own, with boxes that cannot change.
    Borrowed(Canvas<'a>, &'a [BBox]),
    Owned(LazyScan),
}

impl<'a> Scene<'a> {
    /// Runs `work` on a scene over the caller's own pixels.
    #[inline]
    pub(crate) fn in_place<R>(
        image: &'a mut (impl AsCanvas + ?Sized),
        boxes: &'a [BBox],
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let white_level = image.as_scan().and_then(|scan| scan.white_level());
        let remains = image.as_scan().map(|scan| scan.remains.clone());
        let labels = Labels::new(Vec::new(), remains.unwrap_or_default());
        let pixels = Pixels::Borrowed(image.as_canvas()?, boxes);
        work(&mut Self::new(pixels, labels, white_level, None))
    }

    pub(crate) fn owning(sample: Sample, bank: Option<&'a Bank>) -> Self {
        let Sample {
            mut image,
            mut objects,
        } = sample;
        for (index, object) in objects.iter_mut().enumerate() {
            object.origin = Origin::Input(index);
        }
        let white_level = image.white_level();
        let labels = Labels::new(objects, std::mem::take(&mut image.remains));
        let zoom = image.zoom;
        let mut scene = Self::new(
            Pixels::Owned(LazyScan::new(image)),
            labels,
            white_level,
            bank,
        );
        scene.zoom = zoom;
        scene
    }

    #[inline(always)]
    fn new(
        pixels: Pixels<'a>,
        labels: Labels,
        white_level: Option<f32>,
        bank: Option<&'a Bank>,
    ) -> Self {
        let mut plan = Plan::new(pixels.size(), Vec::new());
        plan.white_level = white_level;
        Self {
            pixels,
            labels,
            plan,
            replayed: None,
            bank,
            white_checked: false,
            last_donors: Vec::new(),
            nearby: None,
            last_mosaic: None,
            may_draw: true,
            known_air: None,
            bare_occlusion: Vec::new(),
            zoom: 1.0,
            palette: Palette::Unknown,
            drawn_item: None,
            paste_run: None,
        }
    }

    pub(crate) fn take_plan(&mut self) -> Plan {
        std::mem::replace(&mut self.plan, Plan::new([0, 0], Vec::new()))
    }

    /// What an owning scene holds, with its last warps still unpainted.
    pub(crate) fn into_parts(self) -> Result<(LazyScan, Vec<Object>, Plan)> {
        match self.pixels {
            Pixels::Borrowed(..) => Err(Error::invalid("transform", lacking(Needs::Sample))),
            Pixels::Owned(scan) => Ok((scan, self.labels.objects, self.plan)),
        }
    }

    pub(crate) fn finish_into(mut self, sample: &mut Sample) -> Result<Plan> {
        let remains = std::mem::take(&mut self.labels.remains);
        let zoom = self.zoom;
        let (scan, objects, plan) = self.into_parts()?;
        let mut image = scan.into_scan();
        image.set_white_level(plan.white_level);
        image.remains = remains;
        image.zoom = zoom;
        *sample = Sample { image, objects };
        Ok(plan)
    }

    /// The image's width and height now.
    pub fn size(&self) -> Size {
        self.pixels.size()
    }

    /// The image's pixel type.
    pub fn format(&self) -> PixelFormat {
        self.unwarped().format()
    }

    /// The value of white: the stated level, or the pixel type's.
    pub fn white(&self) -> f32 {
        self.plan
            .white_level
            .unwrap_or(self.format().depth().white())
    }

    /// The pixels now.
    pub fn view(&mut self) -> View<'_> {
        match &mut self.pixels {
            Pixels::Borrowed(canvas, _) => canvas.view(),
            Pixels::Owned(scan) => scan.painted().view(),
        }
    }

    /// Looks at the scan before a colour patch can make a grey one seem coloured.
    pub(crate) fn note_colour(&mut self) {
        self.palette = Palette::of(self.view());
    }

    /// The ground-truth boxes now.
    pub fn boxes(&self) -> impl Iterator<Item = BBox> {
        let labelled = self.labels.objects.iter().map(|object| object.bbox);
        self.bare_boxes().iter().copied().chain(labelled)
    }

    fn bare_boxes(&self) -> &[BBox] {
        match self.pixels {
            Pixels::Borrowed(_, boxes) => boxes,
            Pixels::Owned(_) => &[],
        }
    }

    /// The objects now, unless the caller gave only boxes.
    pub fn objects(&self) -> Option<&[Object]> {
        matches!(self.pixels, Pixels::Owned(_)).then_some(&self.labels.objects)
    }

    /// Boxes around what is left of dropped objects. Do not copy pixels from there: the copy would
    /// be a threat without a label.
    pub fn remains(&self) -> &[BBox] {
        &self.labels.remains
    }

    /// The donor images.
    ///
    /// # Errors
    ///
    /// If the caller gave none.
    pub fn bank(&self) -> Result<&'a Bank> {
        self.bank
            .ok_or_else(|| Error::invalid("transform", lacking(Needs::Bank)))
    }

    /// Checks an operation, paints it and records it.
    ///
    /// # Errors
    ///
    /// If the operation does not fit the image, or needs more than the scene has.
    pub fn paint(&mut self, op: Op) -> Result<()> {
        self.with_step(&op, self.plan.ops.len(), Self::run)?;
        if !self.labels.dropped.is_empty() {
            let index = self.plan.ops.len();
            let dropped = self.labels.dropped.drain(..);
            self.plan.dropped.extend(dropped.map(|dropped| Dropped {
                op: index,
                ..dropped
            }));
        }
        self.plan.ops.push(op);
        Ok(())
    }

    /// Lets you change the pixels yourself, and records `name` and `params` as an [`Op::Custom`].
    /// The plan replays once [`register_operation`](crate::register_operation) knows that name.
    ///
    /// # Errors
    ///
    /// Those of `paint`.
    pub fn paint_custom(
        &mut self,
        name: &str,
        params: serde_json::Value,
        paint: impl FnOnce(Canvas<'_>) -> Result<()>,
    ) -> Result<()> {
        paint(self.canvas())?;
        self.known_air = None;
        self.plan.ops.push(Op::Custom {
            name: name.to_owned(),
            params,
        });
        Ok(())
    }

    /// Adds a label, for something that you have painted, and records it as an [`Op::AddObject`].
    ///
    /// # Errors
    ///
    /// If the scene has only boxes, or the object lies wholly outside the image.
    pub fn add_object(&mut self, object: Object) -> Result<()> {
        let Object {
            bbox,
            class,
            mask,
            crowd,
            difficult,
            attributes,
            ..
        } = object;
        self.paint(Op::AddObject {
            bbox,
            class,
            mask,
            crowd,
            difficult,
            attributes,
        })
    }

    /// Drops the label with this index in [`objects`](Self::objects), and records it as an
    /// [`Op::DropObject`]. Later objects move up by one.
    ///
    /// # Errors
    ///
    /// If the scene has only boxes, or no such object.
    pub fn drop_object(&mut self, object: usize) -> Result<()> {
        self.paint(Op::DropObject { object })
    }

    /// Records why something that was drawn is left out.
    pub fn skip(&mut self, reason: impl Into<String>) {
        self.plan.skipped.push(reason.into());
    }

    /// Calls `work` with the step of the plan's `index`th operation, if this scene can paint it.
    /// The step is lent rather than returned, since moving it costs a tenth of a small patch's
    /// time.
    #[inline(always)]
    pub(super) fn with_step(
        &mut self,
        op: &Op,
        index: usize,
        work: impl FnOnce(&mut Self, &Step<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut check = Check::default();
        let step = op.lower(self.size(), &mut check);
        match check.fault.as_deref().or(self.require(step.needs()).err()) {
            Some(cause) => Err(Error::invalid(
                format_args!("plan operation {index}"),
                cause,
            )),
            None => work(self, &step),
        }
    }

    #[inline(always)]
    pub(super) fn run(&mut self, step: &Step<'_>) -> Result<()> {
        let white = self.white();
        match step {
            Step::Warp(warp) => {
                if warp.fills() {
                    self.check_white()?;
                }
                if warp.pads() && self.may_draw {
                    self.air();
                }
                warp.move_pixels(self.scan()?, white);
                warp.move_labels(&mut self.labels);
                self.zoom *= warp.map.zoom();
            }
            Step::Resample(resampling) => self.resample(resampling)?,
            Step::Mosaic(mosaic) => self.mosaic(mosaic)?,
            Step::Tone(tone) => self.tone(tone)?,
            Step::Composite(composite) => {
                if composite.uses_white() {
                    self.check_white()?;
                }
                self.composite(composite)?;
            }
            Step::Label(object) => self.labels.objects.push(Object::clone(object)),
            &Step::Unlabel(index) => {
                let count = self.labels.objects.len();
                if index >= count {
                    let cause = format!("it cannot be dropped, as there are only {count}");
                    return Err(Error::invalid(format_args!("object {index}"), cause));
                }
                self.labels.remove(index);
            }
        }
        Ok(())
    }

    /// Makes this the replay of `plan`, whose white level is then beyond doubt.
    pub(super) fn replay(&mut self, plan: &'a Plan) -> Result<()> {
        self.replayed = Some(plan);
        self.may_draw = false;
        self.plan.version = plan.version;
        self.white_checked = true;
        plan.white_level
            .map_or(Ok(()), |level| self.set_white_level(level))
    }

    /// An error if the boxes are plainly fractions of the image.
    pub(crate) fn check_boxes(&self) -> Result<()> {
        let bare = self.bare_boxes().iter().copied();
        refuse_normalised(bare, &self.labels.objects, self.size())
    }

    /// Readies a sample for a batch: transparent pixels become air, and boxes end at the image's
    /// edge. Both are operations, so that the plan replays and tells what was dropped.
    #[cfg(feature = "loader")]
    pub(crate) fn tidy(&mut self) -> Result<()> {
        if let Pixels::Owned(scan) = &mut self.pixels
            && !crate::pixels::alpha::is_opaque(scan.painted())
        {
            self.paint(Op::FillTransparent {})?;
        }
        self.clip_labels()
    }

    #[cfg(feature = "loader")]
    pub(crate) fn clip_labels(&mut self) -> Result<()> {
        if self.labels.stick_out(self.size()) {
            let rect = crate::Rect::whole(self.size());
            self.paint(Op::Crop {
                rect,
                min_visible: 0.0,
            })?;
        }
        Ok(())
    }

    /// An error unless the scene offers what is needed.
    pub(crate) fn require(&self, needs: Needs) -> Result<(), &'static str> {
        let offered = match (&self.pixels, self.bank) {
            (Pixels::Borrowed(..), _) => Needs::Pixels,
            (Pixels::Owned(_), None) => Needs::Sample,
            (Pixels::Owned(_), Some(_)) => Needs::Bank,
        };
        if needs <= offered {
            Ok(())
        } else {
            Err(lacking(needs))
        }
    }

    /// The pixels without the warps that are still to be painted.
    #[inline]
    pub(super) fn unwarped(&self) -> View<'_> {
        match &self.pixels {
            Pixels::Borrowed(canvas, _) => canvas.view(),
            Pixels::Owned(scan) => scan.unwarped(),
        }
    }

    pub(super) fn scan(&mut self) -> Result<&mut LazyScan> {
        match &mut self.pixels {
            Pixels::Borrowed(..) => Err(Error::invalid("transform", lacking(Needs::Sample))),
            Pixels::Owned(scan) => Ok(scan),
        }
    }

    pub(super) fn tone_rows(&mut self, tone: RowTone) {
        match &mut self.pixels {
            Pixels::Borrowed(canvas, _) => tone.paint(canvas.reborrow()),
            Pixels::Owned(scan) => scan.tone(tone),
        }
    }

    /// An error unless there is a finite value for each channel but alpha.
    pub(super) fn check_channels(&self, name: &str, values: &[f32]) -> Result<()> {
        let count = self.format().colors();
        if values.len() == count && values.iter().all(|value| value.is_finite()) {
            return Ok(());
        }
        let cause =
            format!("{name} {values:?} is not one finite value for each of {count} channels");
        Err(Error::invalid(
            format_args!("plan operation {}", self.plan.ops.len()),
            cause,
        ))
    }

    pub(super) fn canvas(&mut self) -> Canvas<'_> {
        match &mut self.pixels {
            Pixels::Borrowed(canvas, _) => canvas.reborrow(),
            Pixels::Owned(scan) => scan.painted().canvas(),
        }
    }
}

impl Pixels<'_> {
    #[inline]
    fn size(&self) -> Size {
        match self {
            Self::Borrowed(canvas, _) => canvas.view().size(),
            Self::Owned(scan) => scan.size(),
        }
    }
}

fn lacking(needs: Needs) -> &'static str {
    if needs == Needs::Bank {
        "it takes second images as donors, so it needs a sample and a bank of them"
    } else {
        "it changes the image's size or labels, so it cannot work in place and needs a sample"
    }
}
