//! The contents of a `.inputs` file: the data that a user or the generator chose for a shader.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

/// A longer list of words is written as briefly as it can be.
const READABLE_WORDS: usize = 100;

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
    /// What [`Data::from_json`] reads: a word to a line, unless there are too many for anyone to read.
    pub fn to_json(&self) -> String {
        let is_short = self.buffers.iter().all(|buffer| buffer.words.len() <= READABLE_WORDS);
        let json = if is_short { serde_json::to_string_pretty(self) } else { serde_json::to_string(self) };
        json.expect("every key is a number") + "\n"
    }
}

/// Bits are spelled in hexadecimal, which means the same whatever type the shader gives them.
fn hex_words<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    let least_digits = if words.len() <= READABLE_WORDS { 8 } else { 1 };
    serializer.collect_seq(words.iter().map(|&word| Hex { word, least_digits }))
}

struct Hex {
    word: u32,
    least_digits: u32,
}

impl Serialize for Hex {
    // With `format!`, spelling a generated program's inputs takes as long as generating it.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits = (32 - self.word.leading_zeros()).div_ceil(4).max(self.least_digits) as usize;
        let mut text = *b"0x00000000";
        for (place, digit) in text[2..2 + digits].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(self.word >> (4 * place) & 15) as usize];
        }
        serializer.serialize_str(str::from_utf8(&text[..2 + digits]).expect("digits are ASCII"))
    }
}

fn hex_values<S: Serializer>(values: &BTreeMap<u32, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(id, bits)| (id, format!("{bits:#x}"))))
}
