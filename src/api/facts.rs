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

    /// Writes protobuf JSON, a fact to a line.
    pub fn to_json(&self) -> Result<String, Error> {
        wire::to_json(&self.0).map_err(Error::Facts)
    }

    /// Writes binary protobuf.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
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
    fn survives_json() {
        let facts = Facts::from_json(r#"{"fact": [{"block_is_dead_fact": {"blockId": 7}}]}"#).unwrap();
        assert_eq!(facts.0.len(), 1);
        assert_eq!(Facts::from_json(&facts.to_json().unwrap()).unwrap(), facts);
    }

    #[test]
    fn a_number_that_is_no_word_is_located() {
        for number in ["1.5", "-1", "4294967296"] {
            let json = format!(r#"{{"fact": [{{"constantUniformFact": {{"constantWord": [{number}]}}}}]}}"#);
            let message = Facts::from_json(&json).unwrap_err().to_string();
            assert!(message.starts_with("expected a whole number from 0 to 4294967295 at line 1"), "{message}");
        }
    }
}
