//! The detector: a ResNet, a feature pyramid, the SDANet block and a dense anchor-free head.

mod resnet;
mod sdanet;

use burn::module::{Initializer, Param};
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{BatchNorm, BatchNormConfig, GroupNorm, GroupNormConfig, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::interpolate;
use burn::tensor::ops::{InterpolateMode, InterpolateOptions};

pub use resnet::ResNet;
pub use sdanet::Part;
use sdanet::SdaNet;

/// The pyramid's strides. An input's sides must be multiples of the last.
pub const STRIDES: [usize; 3] = [8, 16, 32];
const CHANNELS: usize = 64;

/// A convolution that keeps the size.
fn conv(channels: [usize; 2], kernel: usize) -> Conv2dConfig {
    let margin = kernel / 2;
    Conv2dConfig::new(channels, [kernel; 2])
        .with_padding(PaddingConfig2d::Explicit(margin, margin, margin, margin))
}

/// Max pooling down, or nearest neighbour up, by a whole factor.
fn resize(level: Tensor<4>, size: [usize; 2]) -> Tensor<4> {
    match level.dims()[2] / size[0] {
        0 => interpolate(
            level,
            InterpolateOptions::new(InterpolateMode::Nearest).with_output_size(size),
        ),
        1 => level,
        factor => MaxPool2dConfig::new([factor; 2])
            .with_strides([factor; 2])
            .init()
            .forward(level),
    }
}

#[derive(Module, Debug)]
struct ConvNorm {
    conv: Conv2d,
    norm: BatchNorm,
}

impl ConvNorm {
    fn new(conv: Conv2dConfig, device: &Device) -> Self {
        Self {
            norm: BatchNormConfig::new(conv.channels[1]).init(device),
            conv: conv.with_bias(false).init(device),
        }
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.norm.forward(self.conv.forward(input))
    }
}

#[derive(Module, Debug)]
struct Pyramid {
    fine: ConvNorm,
    middle: ConvNorm,
    coarse: ConvNorm,
}

impl Pyramid {
    fn new(width: usize, device: &Device) -> Self {
        Self {
            fine: ConvNorm::new(conv([2 * width, CHANNELS], 1), device),
            middle: ConvNorm::new(conv([4 * width, CHANNELS], 1), device),
            coarse: ConvNorm::new(conv([4 * width, CHANNELS], 3).with_stride([2; 2]), device),
        }
    }

    /// Each level is its own features plus the next coarser level.
    fn forward(&self, [fine, middle]: [Tensor<4>; 2]) -> [Tensor<4>; 3] {
        let with_coarser = |own: Tensor<4>, coarser: &Tensor<4>| {
            resize(coarser.clone(), [own.dims()[2], own.dims()[3]]) + own
        };
        let coarse = self.coarse.forward(middle.clone());
        let middle = with_coarser(self.middle.forward(middle), &coarse);
        [
            with_coarser(self.fine.forward(fine), &middle),
            middle,
            coarse,
        ]
    }
}

/// Shared by all levels: class logits, then the logarithms of the distances to a box's sides.
#[derive(Module, Debug)]
struct Head {
    tower: Conv2d,
    norm: GroupNorm,
    output: Conv2d,
}

impl Head {
    fn new(classes: usize, device: &Device) -> Self {
        let mut output = conv([CHANNELS, classes + 4], 3)
            .with_initializer(Initializer::Normal {
                mean: 0.0,
                std: 0.01,
            })
            .init(device);
        // Nearly every cell is background, so scores start low.
        let bias = [vec![-4.0f32; classes], vec![0.5; 4]].concat();
        output.bias = Some(Param::from_tensor(Tensor::from_floats(&bias[..], device)));
        Self {
            tower: conv([CHANNELS; 2], 3).init(device),
            norm: GroupNormConfig::new(8, CHANNELS).init(device),
            output,
        }
    }

    fn forward(&self, level: Tensor<4>) -> Tensor<3> {
        self.output
            .forward(relu(self.norm.forward(self.tower.forward(level))))
            .flatten(2, 3)
    }
}

/// One place on one level.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub center: [f32; 2],
    pub stride: f32,
}

/// What the detector says of every cell of every image.
pub struct Predictions {
    pub cells: Vec<Cell>,
    /// Images × cells × classes.
    pub logits: Tensor<3>,
    /// Images × cells × `[x1, y1, x2, y2]`.
    pub boxes: Tensor<3>,
}

#[derive(Module, Debug)]
pub struct Detector {
    backbone: ResNet,
    pyramid: Pyramid,
    attention: SdaNet,
    head: Head,
}

impl Detector {
    /// `width` is that of the backbone's first stage.
    pub fn new(
        backbone: ResNet,
        width: usize,
        classes: usize,
        without: &[Part],
        device: &Device,
    ) -> Self {
        Self {
            backbone,
            pyramid: Pyramid::new(width, device),
            attention: SdaNet::new(STRIDES.len(), CHANNELS, without, device),
            head: Head::new(classes, device),
        }
    }

    pub fn forward(&self, images: Tensor<4>) -> Predictions {
        let cells = cells([images.dims()[3], images.dims()[2]]);
        let device = images.device();
        let levels = self
            .attention
            .forward(&self.pyramid.forward(self.backbone.forward(images)));
        let outputs = Tensor::cat(
            levels
                .into_iter()
                .map(|level| self.head.forward(level))
                .collect(),
            2,
        )
        .swap_dims(1, 2);
        let classes = outputs.dims()[2] - 4;

        let per_cell = |values: fn(&Cell) -> [f32; 4]| {
            Tensor::<3>::from_data(
                TensorData::new(cells.iter().flat_map(values).collect(), [1, cells.len(), 4]),
                &device,
            )
        };
        let centers = per_cell(|cell| {
            [
                cell.center[0],
                cell.center[1],
                cell.center[0],
                cell.center[1],
            ]
        });
        let outwards = per_cell(|cell| [-cell.stride, -cell.stride, cell.stride, cell.stride]);
        let boxes = centers + outwards * outputs.clone().narrow(2, classes, 4).clamp_max(4.0).exp();
        Predictions {
            cells,
            logits: outputs.narrow(2, 0, classes),
            boxes,
        }
    }
}

/// The cells of an input of this width and height, in the order of the predictions.
pub fn cells([width, height]: [usize; 2]) -> Vec<Cell> {
    let level = |stride: usize| {
        let places =
            (0..height / stride).flat_map(move |y| (0..width / stride).map(move |x| [x, y]));
        places.map(move |place| Cell {
            center: place.map(|index| (index as f32 + 0.5) * stride as f32),
            stride: stride as f32,
        })
    };
    STRIDES.into_iter().flat_map(level).collect()
}
