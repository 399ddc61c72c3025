//! The contents of a `.inputs` file: the data that a user or the generator chose for a shader.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What it leaves out is filled as usual.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Data {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buffers: Vec<BufferData>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_constants: Vec<u32>,
    /// The bits of each specialization constant, by its `SpecId`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spec_constants: BTreeMap<u32, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroups: Option<[u32; 3]>,
}

impl Data {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("numbers and lists always have a JSON form") + "\n"
    }
}

/// One uniform or storage buffer. A runtime array in it ends where the words end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BufferData {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    /// Which one of an array of descriptors.
    #[serde(default)]
    pub element: u32,
    pub words: Vec<u32>,
}
