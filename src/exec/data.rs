//! The contents of a `.inputs` file: the data that a user or the generator chose for a shader.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

/// What it leaves out is filled as usual.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Data {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buffers: Vec<BufferData>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "hex_words")]
    pub push_constants: Vec<u32>,
    /// The bits of each specialization constant, by its `SpecId`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "hex_values")]
    pub spec_constants: BTreeMap<u32, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroups: Option<[u32; 3]>,
}

/// One uniform or storage buffer. A runtime array in it ends where the words end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct BufferData {
    pub set: u32,
    pub binding: u32,
    /// Which one of an array of descriptors.
    pub element: u32,
    #[serde(serialize_with = "hex_words")]
    pub words: Vec<u32>,
}

impl Data {
    /// What [`Data::from_json`] reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a number") + "\n"
    }
}

/// Bits are spelled in hexadecimal, which means the same whatever type the shader gives them.
fn hex_words<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(words.iter().map(|word| format!("{word:#010x}")))
}

fn hex_values<S: Serializer>(values: &BTreeMap<u32, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(id, bits)| (id, format!("{bits:#x}"))))
}
