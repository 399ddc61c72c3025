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

/// A varint of one or two bytes, as nearly all are: its bytes, and how many count.
fn short_varint(value: u32) -> Option<([u8; 2], usize)> {
    let is_long = value >= 0x80;
    (value < 0x4000).then_some(([value as u8 | u8::from(is_long) << 7, (value >> 7) as u8], 1 + usize::from(is_long)))
}

impl Binary {
    /// Writes all of `bytes` and takes back those beyond `length`, which spares a branch that is hard to predict.
    fn put<const N: usize>(&mut self, bytes: [u8; N], length: usize) {
        let end = self.0.len() + length;
        self.0.extend_from_slice(&bytes);
        self.0.truncate(end);
    }

    #[inline(always)]
    fn varint(&mut self, value: u32) {
        match short_varint(value) {
            Some((bytes, length)) => self.put(bytes, length),
            None => self.any_varints(&[value]),
        }
    }

    /// A key and the number after it.
    #[inline(never)]
    fn pair(&mut self, key: u32, value: u32) {
        match short_varint(value) {
            Some(([low, high], length)) if key < 0x80 => self.put([key as u8, low, high, 0], 1 + length),
            _ => self.any_varints(&[key, value]),
        }
    }

    #[inline(never)]
    fn any_varints(&mut self, values: &[u32]) {
        for mut value in values.iter().copied() {
            while value >= 0x80 {
                self.0.push(value as u8 | 0x80);
                value >>= 7;
            }
            self.0.push(value as u8);
        }
    }

    /// Fills in the length of the contents that begin at `start`.
    fn close(&mut self, start: usize) {
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => self.widen(start, length),
        }
    }

    #[cold]
    fn widen(&mut self, start: usize, length: usize) {
        let mut prefix = Binary::default();
        prefix.varint(length as u32);
        self.0.splice(start - 1..start, prefix.0);
    }
}

impl Sink for Binary {
    fn number(&mut self, tag: u32, _: &str, value: u32) {
        self.pair(tag << 3 | VARINT, value);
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
        // Most lengths take one byte.
        self.pair(tag << 3 | DELIMITED, 0);
        let start = self.0.len();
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
