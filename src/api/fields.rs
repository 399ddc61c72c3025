//! A walk over the fields of a message, from which both of its written forms are made. `build/fields.rs` generates it.

use crate::proto;

pub(crate) trait Fields {
    /// Gives `sink` each field that does not have its default value, in order of number.
    fn write(&self, sink: &mut impl Sink);
}

/// Each method takes a field's number, and its JSON key with the quotes and the colon.
pub(crate) trait Sink: Sized {
    fn number(&mut self, tag: u32, key: &str, value: u32);
    /// A boolean that is true.
    fn flag(&mut self, tag: u32, key: &str);
    /// A value of an enum, and its name if it has one.
    fn choice(&mut self, tag: u32, key: &str, value: i32, name: Option<&str>);
    fn numbers(&mut self, tag: u32, key: &str, values: &[u32]);
    fn message(&mut self, tag: u32, key: &str, fields: impl FnOnce(&mut Self));
    fn messages(&mut self, tag: u32, key: &str, values: &[impl Fields]);
}

/// Whichever message a `oneof` holds.
trait Chosen<S> {
    fn write_to(&self, sink: &mut S);
}

impl<S: Sink, T: Fields> Chosen<S> for T {
    fn write_to(&self, sink: &mut S) {
        self.write(sink);
    }
}

/// One copy for each type of message, however many fields have that type.
#[inline(never)]
fn nested(sink: &mut impl Sink, tag: u32, key: &str, value: &impl Fields) {
    sink.message(tag, key, |sink| value.write(sink));
}

include!(concat!(env!("OUT_DIR"), "/fields.rs"));
