//! Reads and writes a protobuf message whose only field is a list of choices: a sequence of steps, or of facts.

use prost::Message;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::proto::MAX_ENTRIES;

/// The key of a length-delimited field number 1.
const LIST_KEY: u8 = 0x0A;

pub(crate) trait Entry: Message + Default + Serialize {
    /// What a message to the user calls one.
    const NOUN: &str;
    /// The name of the list's field.
    const FIELD: &str;

    fn has_kind(&self) -> bool;
}

/// The list is split here because `prost` would drop a kind that it does not know, and could not say where damage is.
pub(super) fn decode<E: Entry>(bytes: &[u8]) -> Result<Vec<E>, String> {
    let noun = E::NOUN;
    let mut encoded = Vec::new();
    let mut rest = bytes;
    while let Some((&key, mut tail)) = rest.split_first() {
        let (number, offset) = (encoded.len() + 1, bytes.len() - rest.len());
        if key != LIST_KEY {
            return Err(match number {
                1 => format!("it is not a list of {noun}s in binary protobuf"),
                _ => format!("damaged at byte {offset}, where {noun} {number} should start"),
            });
        }
        let entry;
        (entry, rest) = prost::decode_length_delimiter(&mut tail)
            .ok()
            .and_then(|length| tail.split_at_checked(length))
            .ok_or_else(|| format!("cut short in {noun} {number}, which starts at byte {offset}"))?;
        within_limit::<E>(number)?;
        encoded.push(entry);
    }
    let decode_entry = |(mut bytes, number): (&[u8], usize)| {
        let entry = E::decode(bytes).map_err(|error| format!("{noun} {number} is damaged: {error}"))?;
        match prost::decode_length_delimiter(&mut bytes) {
            _ if entry.has_kind() => Ok(entry),
            Ok(key) => Err(format!("{noun} {number} is of kind {}, which this release does not know", key >> 3)),
            Err(_) => Err(format!("{noun} {number} is empty")),
        }
    };
    let mut entries = Vec::with_capacity(encoded.len());
    for numbered in encoded.into_iter().zip(1..) {
        entries.push(decode_entry(numbered)?);
    }
    Ok(entries)
}

pub(super) fn encode<E: Entry>(entries: &[E]) -> Vec<u8> {
    let mut list = Vec::new();
    entries.iter().for_each(|entry| append(entry, &mut list));
    list
}

/// Adds an entry to a list in binary.
pub(crate) fn append<E: Entry>(entry: &E, list: &mut Vec<u8>) {
    list.push(LIST_KEY);
    entry.encode_length_delimited(list).expect("a vector has room");
}

pub(super) fn from_json<List: DeserializeOwned, E: Entry>(
    text: &str,
    entries: impl FnOnce(List) -> Vec<E>,
) -> Result<Vec<E>, String> {
    #[derive(Deserialize)]
    struct Counted {
        #[serde(alias = "fact")]
        transformation: Vec<IgnoredAny>,
    }
    // An overlong list is refused before it takes up memory. Each entry has at least two braces.
    if text.len() > 2 * MAX_ENTRIES
        && let Ok(Counted { transformation }) = serde_json::from_str(text)
    {
        within_limit::<E>(transformation.len())?;
    }
    let entries = entries(serde_json::from_str(text).map_err(|error| in_plain_words::<E>(&error))?);
    match entries.iter().position(|entry| !entry.has_kind()) {
        Some(index) => Err(format!("{} {} is empty", E::NOUN, index + 1)),
        None => Ok(entries),
    }
}

fn in_plain_words<E: Entry>(error: &serde_json::Error) -> String {
    let (text, place) = (error.to_string(), format!("at line {} column {}", error.line(), error.column()));
    match text.split_once(", expected one of") {
        // For an unknown name serde goes on to list every known one, in both spellings.
        Some((cause, _)) => format!("{cause} {place}"),
        None if text.contains("untagged enum") => {
            format!(
                "expected a whole number from 0 to {} {place}; give a float or a negative number as its bits",
                u32::MAX
            )
        }
        None => format!("not a list of {}s in protobuf JSON: {text}", E::NOUN),
    }
}

pub(super) fn to_json<E: Entry>(entries: &[E]) -> Result<String, String> {
    let mut list = JsonList::default();
    entries.iter().for_each(|entry| list.append(entry));
    list.finish().map(|json| String::from_utf8(json).expect("the text is ASCII"))
}

/// A list in JSON, with an entry to a line so that line-based tools can count, search and cut it.
#[derive(Default)]
pub(crate) struct JsonList {
    text: Vec<u8>,
    count: usize,
    failure: Option<String>,
}

impl JsonList {
    pub(crate) fn append<E: Entry>(&mut self, entry: &E) {
        self.count += 1;
        match self.count {
            1 => self.text.extend(format!("{{\"{}\":[\n", E::FIELD).bytes()),
            _ => self.text.extend(b",\n"),
        }
        if let Err(error) = serde_json::to_writer(&mut self.text, entry) {
            self.failure.get_or_insert_with(|| format!("{} {} has no JSON form: {error}", E::NOUN, self.count));
        }
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u8>, String> {
        self.text.extend(if self.count == 0 { "{}\n" } else { "\n]}\n" }.bytes());
        self.failure.map_or(Ok(self.text), Err)
    }
}

fn within_limit<E: Entry>(count: usize) -> Result<(), String> {
    if count > MAX_ENTRIES {
        return Err(format!("it has more than the limit of {MAX_ENTRIES} {}s", E::NOUN));
    }
    Ok(())
}
