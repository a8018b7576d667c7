//! The block against a reference in plain `f64` loops, and its gradients against that reference's
//! finite differences. `pytorch` compares it with the neck of `examples/mmdetection`.

mod pytorch;

use std::collections::BTreeMap;

use bgmix::{Draws, Seed};
use burn::module::{ModuleMapper, ModuleVisitor, Param};

use super::*;

const IMAGES: usize = 3;
const CHANNELS: usize = 48;
const SIDES: [usize; 3] = [4, 2, 1];

/// Weights by their path in the module, and inputs as `level.N`.
type Values = BTreeMap<String, Vec<f64>>;

/// Values by image, channel, and position in a square.
type Map = Vec<Vec<Vec<f64>>>;

fn build<T>(len: usize, item: impl FnMut(usize) -> T) -> Vec<T> {
    (0..len).map(item).collect()
}

fn total(len: usize, term: impl FnMut(usize) -> f64) -> f64 {
    (0..len).map(term).sum()
}

fn softmax_of(logits: Vec<f64>) -> Vec<f64> {
    logits
        .iter()
        .map(|logit| logit.exp() / logits.iter().map(|other| other.exp()).sum::<f64>())
        .collect()
}

fn standardised(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let variance = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / values.len() as f64;
    values
        .iter()
        .map(|value| (value - mean) / (variance + 1e-5).sqrt())
        .collect()
}

/// A level at another side: the largest of the cells that each new cell covers.
fn level_at(values: &Values, level: usize, side: usize) -> Map {
    let own = SIDES[level];
    let flat = &values[&format!("level.{level}")];
    let covered = |index: usize| index * own / side..((index + 1) * own).div_ceil(side);
    let cell = |plane: usize, at: usize| {
        covered(at / side)
            .flat_map(|y| covered(at % side).map(move |x| flat[(plane * own + y) * own + x]))
            .fold(f64::MIN, f64::max)
    };
    build(IMAGES, |image| {
        build(CHANNELS, |channel| {
            build(side * side, |at| cell(image * CHANNELS + channel, at))
        })
    })
}

fn reference(values: &Values, level: usize, without: &[Part]) -> Vec<f64> {
    let side = SIDES[level];
    let cells = SIDES[level].pow(2);
    let has = |part| !without.contains(&part);
    let get = |name: &str| values.get(&format!("blocks.{level}.{name}"));
    let linear = |name: &str, input: &[f64]| {
        let weights = get(&format!("{name}.weight")).unwrap();
        let bias = get(&format!("{name}.bias"));
        build(weights.len() / input.len(), |row| {
            total(input.len(), |column| {
                weights[row * input.len() + column] * input[column]
            }) + bias.map_or(0.0, |bias| bias[row])
        })
    };
    let activate = |norm: &str, index: usize, value: f64| {
        (value * get(&format!("{norm}.gamma")).unwrap()[index]
            + get(&format!("{norm}.beta")).unwrap()[index])
            .max(0.0)
    };
    let levels = build(SIDES.len(), |other| level_at(values, other, side));
    let all = |image: usize, channel: usize, at: usize| {
        total(levels.len(), |other| levels[other][image][channel][at])
    };

    let mut mixed = vec![vec![vec![0.0; cells]; CHANNELS]; IMAGES];
    let mut add = |image: usize, channel: usize, at: usize, weights: &[f64]| {
        mixed[image][channel][at] += total(levels.len(), |other| {
            weights[other] * levels[other][image][channel][at]
        })
    };
    if has(Part::Channel) {
        let squeezed = build(IMAGES, |image| {
            linear(
                "channel.squeeze.conv",
                &build(CHANNELS, |channel| {
                    total(cells, |at| all(image, channel, at)) / cells as f64
                }),
            )
        });
        for image in 0..IMAGES {
            let hidden = build(CHANNELS / 2, |unit| {
                activate(
                    "channel.squeeze.norm",
                    unit,
                    standardised(build(IMAGES, |other| squeezed[other][unit]))[image],
                )
            });
            let logits = build(levels.len(), |other| {
                linear(&format!("channel.per_level.{other}"), &hidden)
            });
            for channel in 0..CHANNELS {
                (0..cells).for_each(|at| {
                    add(
                        image,
                        channel,
                        at,
                        &softmax_of(logits.iter().map(|logits| logits[channel]).collect()),
                    )
                });
            }
        }
    }
    for (image, at) in (0..IMAGES * cells)
        .map(|index| (index / cells, index % cells))
        .filter(|_| has(Part::Spatial))
    {
        let window = build(2 * 49, |tap| {
            let y = (at / side + tap % 49 / 7).wrapping_sub(3);
            let x = (at % side + tap % 7).wrapping_sub(3);
            let column = (0..CHANNELS).map(|channel| {
                if x < side && y < side {
                    all(image, channel, y * side + x)
                } else {
                    0.0
                }
            });
            if tap < 49 {
                column.sum::<f64>() / CHANNELS as f64
            } else {
                column.fold(f64::MIN, f64::max)
            }
        });
        let weights = softmax_of(linear("spatial.per_level", &window));
        (0..CHANNELS).for_each(|channel| add(image, channel, at, &weights));
    }

    let contexts = build(IMAGES, |image| {
        if !has(Part::Refinement) {
            return vec![0.0; CHANNELS];
        }
        let features = if has(Part::Channel) || has(Part::Spatial) {
            &mixed[image]
        } else {
            &levels[level][image]
        };
        let weights = softmax_of(build(cells, |at| {
            linear(
                "refinement.attend",
                &build(CHANNELS, |channel| features[channel][at]),
            )[0]
        }));
        let reduced = standardised(linear(
            "refinement.reduce",
            &build(CHANNELS, |channel| {
                total(cells, |at| weights[at] * features[channel][at])
            }),
        ));
        linear(
            "refinement.expand",
            &build(reduced.len(), |unit| {
                activate("refinement.norm", unit, reduced[unit])
            }),
        )
    });
    build(IMAGES, |image| {
        build(CHANNELS, |channel| {
            build(cells, |at| {
                levels[level][image][channel][at]
                    + mixed[image][channel][at]
                    + contexts[image][channel]
            })
        })
        .concat()
    })
    .concat()
}

fn random(len: usize, stream: u64) -> Vec<f64> {
    let mut rng = Seed::new(1).rng(len as u64, stream);
    build(len, |_| Draws::new(&mut rng).real(-0.5, 0.5).into())
}

fn tensor<const D: usize>(values: &[f64], shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(
        TensorData::new(values.iter().map(|&value| value as f32).collect(), shape),
        device,
    )
}

fn numbers<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.try_into_vec_as().unwrap()
}

/// Gives every trained weight random values, since some start at zero.
struct Randomise(u64);

impl ModuleMapper for Randomise {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.0 += 1;
        param.map(|old| {
            if old.is_require_grad() {
                tensor(
                    &random(old.shape().num_elements(), self.0),
                    old.dims(),
                    &old.device(),
                )
                .require_grad()
            } else {
                old
            }
        })
    }
}

/// Collects the trained weights by path, or their gradients.
#[derive(Default)]
struct Collect<'a> {
    path: Vec<String>,
    gradients: Option<&'a burn::tensor::Gradients>,
    found: Values,
}

impl ModuleVisitor for Collect<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if param.is_require_grad() {
            self.found.insert(
                self.path.join("."),
                numbers(
                    self.gradients
                        .map_or(param.val(), |gradients| param.grad(gradients).unwrap()),
                ),
            );
        }
    }
}

fn collect(block: &SdaNet, gradients: Option<&burn::tensor::Gradients>) -> Values {
    let mut visitor = Collect {
        gradients,
        ..Collect::default()
    };
    block.visit(&mut visitor);
    visitor.found
}

#[test]
fn five_levels_of_256_channels_have_the_papers_parameter_count() {
    let block = SdaNet::new(5, 256, &[], &Device::flex().autodiff());
    assert_eq!(
        collect(&block, None).values().map(Vec::len).sum::<usize>(),
        1_036_935
    );
}

#[test]
fn forward_and_backward_agree_with_the_reference_for_every_switch() {
    let device = Device::flex().autodiff();
    for switches in 0..8 {
        let without: Vec<Part> = [Part::Channel, Part::Spatial, Part::Refinement]
            .into_iter()
            .filter(|&part| switches >> part as u8 & 1 == 1)
            .collect();
        let block = SdaNet::new(SIDES.len(), CHANNELS, &without, &device).map(&mut Randomise(0));
        let shaped = |level: usize, stream| {
            tensor(
                &random(IMAGES * CHANNELS * SIDES[level].pow(2), stream),
                [IMAGES, CHANNELS, SIDES[level], SIDES[level]],
                &device,
            )
        };
        let inputs = build(SIDES.len(), |level| shaped(level, 1000).require_grad());
        let mut values = collect(&block, None);
        values.extend(build(SIDES.len(), |level| {
            (format!("level.{level}"), numbers(inputs[level].clone()))
        }));

        let outputs = block.forward(&inputs);
        for (level, output) in outputs.iter().enumerate() {
            let worst = numbers(output.clone())
                .iter()
                .zip(reference(&values, level, &without))
                .map(|(ours, exact)| (ours - exact).abs())
                .fold(0.0, f64::max);
            assert!(
                worst < 1e-4,
                "level {level} without {without:?} is off by {worst}"
            );
        }

        // The loss is a random weighting of the outputs.
        let loss = build(SIDES.len(), |level| {
            (outputs[level].clone() * shaped(level, 2000)).sum()
        })
        .into_iter()
        .reduce(Tensor::add)
        .unwrap();
        let exact_loss = |values: &Values| {
            total(SIDES.len(), |level| {
                reference(values, level, &without)
                    .iter()
                    .zip(numbers(shaped(level, 2000)))
                    .map(|(a, b)| a * b)
                    .sum()
            })
        };
        let gradients = loss.backward();
        let unmoved = exact_loss(&values);
        let mut found = collect(&block, Some(&gradients));
        found.extend(build(SIDES.len(), |level| {
            (
                format!("level.{level}"),
                numbers(inputs[level].grad(&gradients).unwrap()),
            )
        }));
        for (name, gradient) in found {
            let direction = random(gradient.len(), 3000);
            let mut moved = values.clone();
            moved
                .get_mut(&name)
                .unwrap()
                .iter_mut()
                .zip(&direction)
                .for_each(|(value, step)| *value += 1e-7 * step);
            let ours = total(gradient.len(), |index| gradient[index] * direction[index]);
            let exact = (exact_loss(&moved) - unmoved) / 1e-7;
            assert!(
                (ours - exact).abs() < 2e-3 * (1.0 + exact.abs()),
                "{name} without {without:?}: {ours} is not {exact}"
            );
        }
    }
}
