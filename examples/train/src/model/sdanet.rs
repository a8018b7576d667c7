//! The selective dense attention block of Wang et al. (ICCV 2021, section 4).

use burn::module::Initializer;
use burn::nn::conv::Conv2d;
use burn::nn::{LayerNorm, LayerNormConfig};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use serde::{Deserialize, Serialize};

use super::{ConvNorm, conv, resize};

/// A part of the block that can be switched off, as in the paper's Table 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Part {
    Channel,
    Spatial,
    Refinement,
}

/// One block for each pyramid level. Each reads all the levels as they came in.
#[derive(Module, Debug)]
pub struct SdaNet {
    blocks: Vec<Block>,
}

#[derive(Module, Debug)]
struct Block {
    channel: Option<ChannelAttention>,
    spatial: Option<SpatialAttention>,
    refinement: Option<Refinement>,
}

impl SdaNet {
    pub fn new(levels: usize, channels: usize, without: &[Part], device: &Device) -> Self {
        let has = |part| !without.contains(&part);
        let block = |_| Block {
            channel: has(Part::Channel).then(|| ChannelAttention::new(levels, channels, device)),
            spatial: has(Part::Spatial).then(|| SpatialAttention::new(levels, device)),
            refinement: has(Part::Refinement).then(|| Refinement::new(channels, device)),
        };
        Self {
            blocks: (0..levels).map(block).collect(),
        }
    }

    pub fn forward(&self, levels: &[Tensor<4>]) -> Vec<Tensor<4>> {
        self.blocks
            .iter()
            .zip(levels)
            .map(|(block, own)| block.forward(own, levels))
            .collect()
    }
}

impl Block {
    fn forward(&self, own: &Tensor<4>, levels: &[Tensor<4>]) -> Tensor<4> {
        let [_, _, height, width] = own.dims();
        let levels: Vec<_> = levels
            .iter()
            .map(|level| resize(level.clone(), [height, width]))
            .collect();
        let all = sum(levels.iter().cloned());
        let channel = self
            .channel
            .as_ref()
            .map(|attention| attention.logits(all.clone()));
        let spatial = self.spatial.as_ref().map(|attention| attention.logits(all));
        let attended = channel
            .into_iter()
            .chain(spatial)
            .map(|logits| weigh(&levels, logits))
            .reduce(Tensor::add);
        // Without any attention, refinement pools the level itself.
        let context = self
            .refinement
            .as_ref()
            .map(|refinement| refinement.context(attended.as_ref().unwrap_or(own).clone()));
        attended
            .into_iter()
            .chain(context)
            .fold(own.clone(), Tensor::add)
    }
}

fn sum(tensors: impl Iterator<Item = Tensor<4>>) -> Tensor<4> {
    tensors.reduce(Tensor::add).expect("a pyramid has levels")
}

/// The levels' weighted sum, with weights that are a softmax across levels.
fn weigh(levels: &[Tensor<4>], logits: Vec<Tensor<4>>) -> Tensor<4> {
    let weights = softmax(Tensor::stack::<5>(logits, 0), 0);
    sum(levels
        .iter()
        .zip(weights.iter_dim(0))
        .map(|(level, weight)| level.clone() * weight.squeeze_dim(0)))
}

#[derive(Module, Debug)]
struct ChannelAttention {
    squeeze: ConvNorm,
    per_level: Vec<Conv2d>,
}

impl ChannelAttention {
    fn new(levels: usize, channels: usize, device: &Device) -> Self {
        let per_level = (0..levels)
            .map(|_| conv([channels / 2, channels], 1).init(device))
            .collect();
        Self {
            squeeze: ConvNorm::new(conv([channels, channels / 2], 1), device),
            per_level,
        }
    }

    fn logits(&self, all: Tensor<4>) -> Vec<Tensor<4>> {
        let squeezed = relu(self.squeeze.forward(all.mean_dims(&[2, 3])));
        self.per_level
            .iter()
            .map(|conv| conv.forward(squeezed.clone()))
            .collect()
    }
}

#[derive(Module, Debug)]
struct SpatialAttention {
    /// One output channel for each level.
    per_level: Conv2d,
}

impl SpatialAttention {
    fn new(levels: usize, device: &Device) -> Self {
        Self {
            per_level: conv([2, levels], 7).with_bias(false).init(device),
        }
    }

    fn logits(&self, all: Tensor<4>) -> Vec<Tensor<4>> {
        self.per_level
            .forward(Tensor::cat(
                vec![all.clone().mean_dim(1), all.max_dim(1)],
                1,
            ))
            .iter_dim(1)
            .collect()
    }
}

/// Dependency refinement: one vector of global context, to add at every position.
#[derive(Module, Debug)]
struct Refinement {
    attend: Conv2d,
    reduce: Conv2d,
    norm: LayerNorm,
    expand: Conv2d,
}

impl Refinement {
    fn new(channels: usize, device: &Device) -> Self {
        Self {
            attend: conv([channels, 1], 1).init(device),
            reduce: conv([channels, channels / 16], 1).init(device),
            norm: LayerNormConfig::new(channels / 16).init(device),
            expand: conv([channels / 16, channels], 1)
                .with_initializer(Initializer::Zeros)
                .init(device),
        }
    }

    fn context(&self, features: Tensor<4>) -> Tensor<4> {
        let weights = softmax(self.attend.forward(features.clone()).flatten::<3>(2, 3), 2);
        let pooled = (features.flatten::<3>(2, 3) * weights)
            .sum_dim(2)
            .unsqueeze_dim(3);
        let reduced = self
            .norm
            .forward(self.reduce.forward(pooled).swap_dims(1, 3))
            .swap_dims(1, 3);
        self.expand.forward(relu(reduced))
    }
}

#[cfg(test)]
mod tests;
