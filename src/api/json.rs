//! Writes messages in protobuf JSON. `build.rs` writes the [`Value`] of each.
//!
//! The text is what `serde_json` would give. That scans every key for characters to escape, and keys are nearly all of
//! it, which would take a tenth of a fuzzing run.

use crate::proto;

/// Text in the making. Within brackets every value is followed by a comma, and the last is taken back.
#[derive(Default)]
pub(crate) struct Json {
    pub(super) text: Vec<u8>,
    /// The first value of an enum that had no name.
    pub(super) unnamed: Option<i32>,
}

pub(crate) trait Value {
    fn write(&self, json: &mut Json);

    /// Whether a field with this value is left out.
    fn is_default(&self) -> bool {
        false
    }
}

impl Json {
    fn open(&mut self, bracket: u8) {
        self.text.push(bracket);
    }

    fn close(&mut self, bracket: u8) {
        self.text.pop_if(|last| *last == b',');
        self.text.push(bracket);
    }

    /// `key` comes with its quotes and its colon.
    #[inline(never)]
    fn field(&mut self, key: &str, value: &impl Value) {
        if !value.is_default() {
            self.text.extend_from_slice(key.as_bytes());
            value.write(self);
            self.text.push(b',');
        }
    }

    fn choice<Enum: TryFrom<i32>>(&mut self, key: &str, number: i32, name: fn(&Enum) -> &'static str) {
        match Enum::try_from(number) {
            _ if number == 0 => {}
            Ok(value) => [key, "\"", name(&value), "\","].iter().for_each(|part| self.text.extend(part.bytes())),
            Err(_) => _ = self.unnamed.get_or_insert(number),
        }
    }
}

impl Value for u32 {
    fn write(&self, json: &mut Json) {
        json.text.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }

    fn is_default(&self) -> bool {
        *self == 0
    }
}

impl Value for bool {
    fn write(&self, json: &mut Json) {
        json.text.extend_from_slice(if *self { b"true" } else { b"false" });
    }

    fn is_default(&self) -> bool {
        !self
    }
}

impl<T: Value> Value for Option<T> {
    fn write(&self, json: &mut Json) {
        self.iter().for_each(|value| value.write(json));
    }

    fn is_default(&self) -> bool {
        self.is_none()
    }
}

impl<T: Value> Value for Vec<T> {
    fn write(&self, json: &mut Json) {
        json.open(b'[');
        for value in self {
            value.write(json);
            json.text.push(b',');
        }
        json.close(b']');
    }

    fn is_default(&self) -> bool {
        self.is_empty()
    }
}

include!(concat!(env!("OUT_DIR"), "/json.rs"));
