//! Writes messages in protobuf JSON.
//!
//! The text is what `serde_json` would give. That scans every key for characters to escape, and keys are nearly all of
//! it, which would take a tenth of a fuzzing run.

use super::fields::{Fields, Sink};

/// Text in the making. Within brackets every value is followed by a comma, and the last is taken back.
#[derive(Default)]
pub(crate) struct Json {
    pub(super) text: Vec<u8>,
    /// The first value of an enum that had no name.
    pub(super) unnamed: Option<i32>,
}

impl Json {
    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn digits(&mut self, value: u32) {
        self.put(itoa::Buffer::new().format(value));
        self.text.push(b',');
    }

    #[inline(never)]
    fn open(&mut self, key: &str, bracket: u8) {
        self.put(key);
        self.text.push(bracket);
    }

    #[inline(never)]
    fn close(&mut self, bracket: u8) {
        self.text.pop_if(|last| *last == b',');
        self.text.extend([bracket, b',']);
    }

    /// A message that is no field of another.
    pub(super) fn whole(&mut self, value: &impl Fields) {
        self.message(0, "", |json| value.write(json));
        self.text.pop();
    }
}

impl Sink for Json {
    #[inline(never)]
    fn number(&mut self, _: u32, key: &str, value: u32) {
        self.put(key);
        self.digits(value);
    }

    #[inline(never)]
    fn flag(&mut self, _: u32, key: &str) {
        self.put(key);
        self.put("true,");
    }

    #[inline(never)]
    fn choice(&mut self, _: u32, key: &str, value: i32, name: Option<&str>) {
        match name {
            Some(name) => [key, "\"", name, "\","].iter().for_each(|part| self.put(part)),
            None => _ = self.unnamed.get_or_insert(value),
        }
    }

    #[inline(never)]
    fn numbers(&mut self, _: u32, key: &str, values: &[u32]) {
        self.open(key, b'[');
        values.iter().for_each(|&value| self.digits(value));
        self.close(b']');
    }

    fn message(&mut self, _: u32, key: &str, fields: impl FnOnce(&mut Self)) {
        self.open(key, b'{');
        fields(self);
        self.close(b'}');
    }

    #[inline(never)]
    fn messages(&mut self, tag: u32, key: &str, values: &[impl Fields]) {
        self.open(key, b'[');
        values.iter().for_each(|value| self.message(tag, "", |json| value.write(json)));
        self.close(b']');
    }
}
