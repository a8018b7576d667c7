//! The block against `examples/mmdetection/sdanet.py`, on the same weights and inputs.
//!
//! Both sides make those by one formula. `python/tests/test_sdanet.py` holds the PyTorch neck to
//! the same file of outputs.

use super::*;

const OUTPUTS: &str = include_str!("outputs.json");
const SIZES: [[usize; 2]; 3] = [[8, 12], [4, 6], [2, 3]];
/// The file has every so many values of the outputs. A prime visits all channels and places.
const STRIDE: usize = 97;

/// Irregular values from -0.5 to 0.5, which depend on the tensor's name.
fn values(name: &str, len: usize) -> Vec<f64> {
    let phase: usize = (1..)
        .zip(name.bytes())
        .map(|(at, byte)| at * usize::from(byte))
        .sum();
    build(len, |index| ((phase + index * index) as f64).sin() / 2.0)
}

/// Sets every trained weight by its path.
#[derive(Default)]
struct SetByName(Vec<String>);

impl ModuleMapper for SetByName {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.0.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.0.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let path = self.0.join(".");
        let name = path.replace("gamma", "weight").replace("beta", "bias");
        param.map(|old| {
            if !old.is_require_grad() {
                return old;
            }
            let new = values(&name, old.shape().num_elements());
            tensor(&new, old.dims(), &old.device()).require_grad()
        })
    }
}

#[test]
fn the_output_is_that_of_the_pytorch_neck() {
    let device = Device::flex().autodiff();
    let block = SdaNet::new(SIZES.len(), CHANNELS, &[], &device).map(&mut SetByName::default());
    let levels = build(SIZES.len(), |level| {
        let [height, width] = SIZES[level];
        let input = values(
            &format!("level.{level}"),
            IMAGES * CHANNELS * height * width,
        );
        tensor(&input, [IMAGES, CHANNELS, height, width], &device)
    });
    let outputs = block.forward(&levels).into_iter().flat_map(numbers);
    let ours = Vec::from_iter(outputs.step_by(STRIDE));
    let theirs: Vec<f64> = serde_json::from_str(OUTPUTS).unwrap();
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.into_iter().zip(theirs) {
        assert!((ours - theirs).abs() < 1e-4, "{ours} is not {theirs}");
    }
}
