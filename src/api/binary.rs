//! Writes messages in binary protobuf.
//!
//! The bytes are what `prost` would give. That measures a message once for each one around it before it writes it, and
//! has several times the code.

use super::fields::{Fields, Sink};

/// The low bits of a field's key.
const VARINT: u32 = 0;
const DELIMITED: u32 = 2;

/// Bytes in the making.
#[derive(Default)]
pub(crate) struct Binary(pub(crate) Vec<u8>);

/// The bytes of `value` as a varint, lowest first, and how many they are.
fn varint(value: u32) -> ([u8; 8], usize) {
    let groups = (0..5).fold(0, |groups, index| groups | (u64::from(value) << index) & 0x7F << (8 * index));
    let more = (groups | 1).ilog2() / 8;
    ((groups | 0x8080_8080 & ((1 << (8 * more)) - 1)).to_le_bytes(), more as usize + 1)
}

impl Binary {
    /// Eight bytes are written whatever the number needs, which spares branches that are hard to predict.
    fn varint(&mut self, value: u32) {
        let (bytes, length) = varint(value);
        let end = self.0.len() + length;
        self.0.extend_from_slice(&bytes);
        self.0.truncate(end);
    }

    /// Starts a field whose length is not known yet, and returns where its contents start. Most lengths take one byte.
    #[inline(never)]
    fn open(&mut self, tag: u32) -> usize {
        self.varint(tag << 3 | DELIMITED);
        self.0.push(0);
        self.0.len()
    }

    fn close(&mut self, start: usize) {
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => self.widen(start, length),
        }
    }

    #[cold]
    fn widen(&mut self, start: usize, length: usize) {
        let (bytes, count) = varint(length as u32);
        self.0.splice(start - 1..start, bytes[..count].iter().copied());
    }
}

impl Sink for Binary {
    #[inline(never)]
    fn number(&mut self, tag: u32, _: &str, value: u32) {
        match tag << 3 | VARINT {
            key @ ..0x80 => self.0.push(key as u8),
            key => self.varint(key),
        }
        self.varint(value);
    }

    fn flag(&mut self, tag: u32, key: &str) {
        self.number(tag, key, 1);
    }

    fn choice(&mut self, tag: u32, _: &str, value: i32, _: Option<&str>) {
        prost::encoding::int32::encode(tag, &value, &mut self.0);
    }

    #[inline(never)]
    fn numbers(&mut self, tag: u32, key: &str, values: &[u32]) {
        self.message(tag, key, |binary| values.iter().for_each(|&value| binary.varint(value)));
    }

    fn message(&mut self, tag: u32, _: &str, fields: impl FnOnce(&mut Self)) {
        let start = self.open(tag);
        fields(self);
        self.close(start);
    }

    #[inline(never)]
    fn messages(&mut self, tag: u32, key: &str, values: &[impl Fields]) {
        values.iter().for_each(|value| self.message(tag, key, |binary| value.write(binary)));
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::proto;

    fn assert_as_prost(message: &(impl Fields + Message)) {
        let mut binary = Binary::default();
        message.write(&mut binary);
        assert_eq!(binary.0, message.encode_to_vec());
    }

    #[test]
    fn numbers_of_every_width_are_written_as_prost_would() {
        for value in (0..32).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([u32::MAX]) {
            assert_as_prost(&proto::TransformationAddTypeStruct { fresh_id: value, member_type_id: vec![value, 0] });
            assert_as_prost(&proto::TransformationAddSynonym { synonym_type: value as i32, ..Default::default() });
        }
    }

    #[test]
    fn empty_messages_are_kept() {
        let instruction = vec![proto::Instruction::default(); 2];
        assert_as_prost(&proto::TransformationAddFunction { instruction, ..Default::default() });
        assert_as_prost(&proto::Transformation::from(proto::TransformationAddTypeBoolean::default()));
        assert_as_prost(&proto::Transformation::default());
    }
}
