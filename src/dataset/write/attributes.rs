//! Attributes that are true only while their object stays where it is.

use serde_json::Value;

use crate::Attributes;

/// Keys under which COCO, VOC and their tools keep coordinates, or facts about them.
const POSITION_KEYS: [&str; 8] = [
    "keypoints",
    "num_keypoints",
    "bndbox",
    "robndbox",
    "point",
    "points",
    "center",
    "rotation",
];

/// A list of this many numbers is taken for a box or an outline, whatever its key.
const COORDINATES: usize = 4;

/// Removes the attributes that hold coordinates, and returns how many there were.
pub(crate) fn remove_positions(attributes: &mut Attributes) -> usize {
    let before = attributes.len();
    attributes.retain(|key, value| !holds_position(key, value));
    before - attributes.len()
}

fn holds_position(key: &str, value: &Value) -> bool {
    match value {
        // CVAT gives every upright box a rotation of 0.
        _ if key == "rotation" && value.as_f64() == Some(0.0) => false,
        _ if POSITION_KEYS.contains(&key) => true,
        Value::Object(entries) => entries
            .iter()
            .any(|(key, value)| holds_position(key, value)),
        Value::Array(values) => {
            numbers(value) >= COORDINATES || values.iter().any(|value| holds_position(key, value))
        }
        _ => false,
    }
}

fn numbers(value: &Value) -> usize {
    match value {
        Value::Array(values) => values.iter().map(numbers).sum(),
        other => other.is_number().into(),
    }
}
