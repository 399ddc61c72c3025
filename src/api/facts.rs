use super::wire::{self, Entry};
use crate::{Error, proto};

/// What is known about a module beyond its code: chiefly the values that its uniforms will have.
///
/// The format is the `FactSequence` message of `proto/facts.proto`.
///
/// ```
/// use spirv_fuzz::{Facts, Module};
///
/// let mut module = Module::from_bytes(&std::fs::read("testdata/recordings/inputs/short_loop.comp.spv")?)?;
/// let facts = Facts::from_json(&std::fs::read_to_string("testdata/recordings/inputs/short_loop.comp.facts")?)?;
/// let refused = module.add_facts(&facts);
/// assert!(refused.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts(pub(crate) Vec<proto::Fact>);

impl Facts {
    /// Reads protobuf JSON, as in a `.facts` file, with field names in either spelling.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        wire::from_json(text, |list: proto::FactSequence| list.fact).map(Self).map_err(Error::Facts)
    }

    /// Reads binary protobuf.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        wire::decode(bytes).map(Self).map_err(Error::Facts)
    }

    /// Writes protobuf JSON, a fact to a line.
    pub fn to_json(&self) -> Result<String, Error> {
        wire::to_json(&self.0).map_err(Error::Facts)
    }

    /// Writes binary protobuf.
    pub fn to_bytes(&self) -> Vec<u8> {
        wire::encode(&self.0)
    }
}

impl Entry for proto::Fact {
    const NOUN: &str = "fact";
    const FIELD: &str = "fact";

    fn has_kind(&self) -> bool {
        self.fact.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn survives_both_formats() {
        let facts = Facts::from_json(r#"{"fact": [{"block_is_dead_fact": {"blockId": 7}}]}"#).unwrap();
        assert_eq!(facts.0.len(), 1);
        assert_eq!(Facts::from_bytes(&facts.to_bytes()).unwrap(), facts);
        assert_eq!(Facts::from_json(&facts.to_json().unwrap()).unwrap(), facts);
    }
}
