//! The arrays of a glTF file: its binary chunk, and the buffer views and accessors that describe it.

use glam::Vec3;
use serde_json::{Value, json};

use crate::mesh::bounding_box;
use crate::palette::decode_srgb;

/// glTF's enumerations, which have OpenGL's values.
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Each method adds an array, and returns the index of its view or its accessor.
#[derive(Default)]
pub(super) struct GltfBuffer {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl GltfBuffer {
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor(&mut self, bytes: &[u8], count: usize, kind: &str, component: u32) -> usize {
        let view = self.view(bytes);
        self.views[view]["target"] =
            json!(if kind == "SCALAR" { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER });
        self.accessors
            .push(json!({ "bufferView": view, "count": count, "type": kind, "componentType": component }));
        self.accessors.len() - 1
    }

    pub fn floats<const N: usize>(&mut self, vectors: &[[f32; N]]) -> usize {
        self.accessor(
            little_endian(vectors.as_flattened()).as_flattened(),
            vectors.len(),
            &format!("VEC{N}"),
            FLOAT,
        )
    }

    /// As `floats`, with the bounds that glTF requires of positions.
    pub fn positions(&mut self, positions: &[Vec3]) -> usize {
        let (accessor, (min, max)) =
            (self.floats::<3>(bytemuck::cast_slice(positions)), bounding_box(positions));
        self.accessors[accessor]["min"] = json!(min.to_array());
        self.accessors[accessor]["max"] = json!(max.to_array());
        accessor
    }

    /// As `floats`, for an attribute of instances. Its buffer view must have no target.
    pub fn per_instance<const N: usize>(&mut self, vectors: impl Iterator<Item = [f32; N]>) -> usize {
        let accessor = self.floats(&Vec::from_iter(vectors));
        if let Some(Value::Object(view)) = self.views.last_mut() {
            view.remove("target");
        }
        accessor
    }

    pub fn indices(&mut self, indices: &[u32]) -> usize {
        // An index of all ones is reserved for primitive restart.
        let is_short = indices.iter().all(|&index| index < 0xffff);
        let (size, component) = if is_short { (2, UNSIGNED_SHORT) } else { (4, UNSIGNED_INT) };
        let bytes: Vec<_> =
            indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        self.accessor(&bytes, indices.len(), "SCALAR", component)
    }

    /// Adds sRGB colours, as the linear ones that glTF has.
    pub fn colors(&mut self, colors: impl Iterator<Item = [u8; 3]>) -> usize {
        let in_shorts = |[red, green, blue]: [u8; 3]| {
            decode_srgb([red, green, blue, 255])
                .to_array()
                .map(|share| ((65_535.0 * share + 0.5) as u16).to_le_bytes())
        };
        let shorts: Vec<_> = colors.map(in_shorts).collect();
        let accessor =
            self.accessor(shorts.as_flattened().as_flattened(), shorts.len(), "VEC4", UNSIGNED_SHORT);
        self.accessors[accessor]["normalized"] = json!(true);
        accessor
    }
}

pub(super) fn little_endian(numbers: &[f32]) -> Vec<[u8; 4]> {
    numbers.iter().map(|number| number.to_le_bytes()).collect()
}
