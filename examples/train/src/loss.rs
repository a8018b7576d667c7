//! Which cells answer for which object, and how wrong they are.

use bgmix::loader::Item;
use bgmix::{BBox, Object};
use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};

use crate::model::{Cell, Predictions, STRIDES};

/// Whether a cell lies near a box's centre, on the finest level where the box spans at most six
/// cells.
fn answers_for(cell: Cell, bbox: BBox) -> bool {
    let [x, y, width, height] = bbox.xywh();
    let stride = STRIDES
        .into_iter()
        .find(|&stride| width.max(height) <= 6.0 * stride as f32)
        .unwrap_or(STRIDES[STRIDES.len() - 1]) as f32;
    // Reaching at least half a cell gives even the smallest box one.
    let near = |center: f32, start: f32, extent: f32| {
        (center - start - extent / 2.0).abs() <= (extent / 2.0).clamp(stride / 2.0, 1.5 * stride)
    };
    cell.stride == stride && near(cell.center[0], x, width) && near(cell.center[1], y, height)
}

/// The smallest object that a cell answers for.
fn owner(cell: Cell, objects: &[Object]) -> Option<&Object> {
    objects
        .iter()
        .filter(|object| !object.crowd && answers_for(cell, object.bbox))
        .min_by(|a, b| a.bbox.area().total_cmp(&b.bbox.area()))
}

/// The IoU and the generalised IoU of pairs of boxes.
fn overlaps(a: Tensor<2>, b: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
    let [(a_low, a_high), (b_low, b_high)] =
        [a, b].map(|boxes| (boxes.clone().narrow(1, 0, 2), boxes.narrow(1, 2, 2)));
    let area = |low: Tensor<2>, high: Tensor<2>| {
        let sides = (high - low).clamp_min(0.0);
        sides.clone().narrow(1, 0, 1) * sides.narrow(1, 1, 1)
    };
    let shared = area(
        a_low.clone().max_pair(b_low.clone()),
        a_high.clone().min_pair(b_high.clone()),
    );
    let hull = area(
        a_low.clone().min_pair(b_low.clone()),
        a_high.clone().max_pair(b_high.clone()),
    ) + 1e-6;
    let union = area(a_low, a_high) + area(b_low, b_high) - shared.clone() + 1e-6;
    let iou = shared / union.clone();
    (iou.clone(), iou - 1.0 + union / hull)
}

/// GIoU loss on boxes, and quality focal loss on scores, whose target is the box's IoU.
pub fn loss(
    Predictions {
        cells,
        logits,
        boxes,
    }: Predictions,
    items: &[Item],
) -> anyhow::Result<Tensor<1>> {
    let shape @ [_, _, classes] = logits.dims();
    let device = logits.device();
    let owners = items
        .iter()
        .flat_map(|item| cells.iter().map(|&cell| owner(cell, &item.objects)));
    let positives: Vec<(usize, &Object)> = owners
        .enumerate()
        .filter_map(|(row, object)| Some((row, object?)))
        .collect();

    let mut targets = vec![0.0f32; shape.iter().product()];
    let mut box_loss = Tensor::zeros([1], &device);
    if !positives.is_empty() {
        let rows = Tensor::from_data(
            TensorData::new(
                positives.iter().map(|&(row, _)| row as i32).collect(),
                [positives.len()],
            ),
            &device,
        );
        let truth = TensorData::new(
            positives
                .iter()
                .flat_map(|(_, object)| object.bbox.xyxy())
                .collect(),
            [positives.len(), 4],
        );
        let (iou, giou) = overlaps(
            boxes.flatten(0, 1).select(0, rows),
            Tensor::from_data(truth, &device),
        );
        for (&(row, object), quality) in positives.iter().zip(iou.try_into_vec_as::<f32>()?) {
            targets[row * classes + object.class as usize] = quality;
        }
        box_loss = (-giou + 1.0).sum();
    }
    let targets = Tensor::<3>::from_data(TensorData::new(targets, shape), &device);
    let cross_entropy = (-targets.clone() + 1.0) * logits.clone() - log_sigmoid(logits.clone());
    let score_loss = (cross_entropy * (sigmoid(logits) - targets).square()).sum();
    Ok((score_loss + box_loss * 2.0) / positives.len().max(1) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_box_has_cells_on_exactly_one_level() {
        let cells = crate::model::cells([160, 96]);
        for (corners, stride) in [
            ([3.0, 3.0, 4.0, 4.0], 8.0),
            ([10.0, 10.0, 80.0, 12.0], 16.0),
            ([0.0, 0.0, 160.0, 96.0], 32.0),
        ] {
            let own: Vec<_> = cells
                .iter()
                .filter(|&&cell| answers_for(cell, corners.try_into().unwrap()))
                .collect();
            assert!(!own.is_empty() && own.iter().all(|cell| cell.stride == stride));
        }
    }

    #[test]
    fn overlaps_are_those_worked_by_hand() {
        let boxes = |rows: [[f32; 4]; 2]| Tensor::from_floats(rows, &Device::flex());
        let (iou, giou) = overlaps(
            boxes([[0.0, 0.0, 2.0, 2.0]; 2]),
            boxes([[1.0, 1.0, 3.0, 3.0], [4.0, 0.0, 6.0, 2.0]]),
        );
        let found = Tensor::cat(vec![iou, giou], 0)
            .try_into_vec_as::<f32>()
            .unwrap();
        assert!(
            found
                .iter()
                .zip([1.0 / 7.0, 0.0, 1.0 / 7.0 - 2.0 / 9.0, -1.0 / 3.0])
                .all(|(a, b)| (a - b).abs() < 1e-5),
            "{found:?}"
        );
    }
}
