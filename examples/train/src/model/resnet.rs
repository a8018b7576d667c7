//! ResNet-18 up to its third stage. Field names are timm's, so that its weights load as they are.

use std::path::Path;

use anyhow::{Context, Result};
use burn::nn::conv::Conv2d;
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{BatchNorm, BatchNormConfig, PaddingConfig2d};
use burn::prelude::*;
use burn::store::{ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn::tensor::activation::relu;

use super::{ConvNorm, conv};

#[derive(Module, Debug)]
pub struct ResNet {
    conv1: Conv2d,
    bn1: BatchNorm,
    layer1: Vec<Block>,
    layer2: Vec<Block>,
    layer3: Vec<Block>,
}

#[derive(Module, Debug)]
struct Block {
    conv1: Conv2d,
    bn1: BatchNorm,
    conv2: Conv2d,
    bn2: BatchNorm,
    downsample: Option<ConvNorm>,
}

impl Block {
    fn new(inputs: usize, outputs: usize, device: &Device) -> Self {
        let stride = outputs / inputs;
        Self {
            conv1: conv([inputs, outputs], 3)
                .with_stride([stride; 2])
                .with_bias(false)
                .init(device),
            bn1: BatchNormConfig::new(outputs).init(device),
            conv2: conv([outputs; 2], 3).with_bias(false).init(device),
            bn2: BatchNormConfig::new(outputs).init(device),
            downsample: (stride > 1).then(|| {
                ConvNorm::new(conv([inputs, outputs], 1).with_stride([stride; 2]), device)
            }),
        }
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let residual = self.bn2.forward(
            self.conv2
                .forward(relu(self.bn1.forward(self.conv1.forward(input.clone())))),
        );
        relu(
            residual
                + self
                    .downsample
                    .as_ref()
                    .map_or(input.clone(), |shortcut| shortcut.forward(input)),
        )
    }
}

impl ResNet {
    /// `width` is the first stage's; it doubles with each stage, and is 64 in ResNet-18.
    pub fn new(width: usize, device: &Device) -> Self {
        let stage = |inputs, outputs| {
            vec![
                Block::new(inputs, outputs, device),
                Block::new(outputs, outputs, device),
            ]
        };
        Self {
            conv1: conv([3, width], 7)
                .with_stride([2; 2])
                .with_bias(false)
                .init(device),
            bn1: BatchNormConfig::new(width).init(device),
            layer1: stage(width, width),
            layer2: stage(width, 2 * width),
            layer3: stage(2 * width, 4 * width),
        }
    }

    /// Takes a timm ResNet-18's weights.
    pub fn load(&mut self, weights: &Path) -> Result<()> {
        let mut store = SafetensorsStore::from_file(weights)
            .with_from_adapter(PyTorchToBurnAdapter)
            .with_key_remapping(r"downsample\.0", "downsample.conv")
            .with_key_remapping(r"downsample\.1", "downsample.norm");
        self.load_from(&mut store)
            .map(drop)
            .with_context(|| format!("{} is not a ResNet-18 in timm's layout", weights.display()))
    }

    /// Stops training the stem and the first stage, as is usual with pretrained weights.
    pub fn freeze_first_stage(self) -> Self {
        Self {
            conv1: self.conv1.freeze(),
            bn1: self.bn1.freeze(),
            layer1: self.layer1.freeze(),
            ..self
        }
    }

    /// The features at strides 8 and 16.
    pub fn forward(&self, images: Tensor<4>) -> [Tensor<4>; 2] {
        let stage = |blocks: &[Block], input| {
            blocks
                .iter()
                .fold(input, |features, block| block.forward(features))
        };
        let pool = MaxPool2dConfig::new([3; 2])
            .with_strides([2; 2])
            .with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1))
            .init();
        let stem = relu(pool.forward(self.bn1.forward(self.conv1.forward(images))));
        let fine = stage(&self.layer2, stage(&self.layer1, stem));
        [fine.clone(), stage(&self.layer3, fine)]
    }
}
