use std::fmt;

use super::wire::{self, Entry};
use crate::{Error, catalogue, proto};

/// The recorded steps that turn a module into a variant. A sequence replays the same in every release.
///
/// The format is the `TransformationSequence` message of `proto/sequence.proto`. Any selection of a sequence's steps
/// is a sequence too:
///
/// ```
/// use spirv_fuzz::Sequence;
///
/// let json = r#"{"transformation": [{"addTypeBoolean": {"freshId": 90}}, {"mergeBlocks": {"blockId": 7}}]}"#;
/// let sequence = Sequence::from_json(json)?;
/// let merges: Sequence = sequence.iter().filter(|step| step.kind() == "merge_blocks").collect();
/// assert_eq!(Sequence::from_bytes(&merges.to_bytes())?.len(), 1);
/// # Ok::<(), spirv_fuzz::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequence(pub(crate) Vec<proto::Transformation>);

impl Sequence {
    /// Reads binary protobuf, as in a `.transformations` file. A kind of step that this release lacks is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        wire::decode(bytes).map(Self).map_err(Error::Sequence)
    }

    /// Reads protobuf JSON, as in a `.transformations_json` file, with field names in either spelling.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let steps = wire::from_json(text, |list: proto::TransformationSequence| list.transformation);
        steps.map(Self).map_err(Error::Sequence)
    }

    /// Writes binary protobuf.
    pub fn to_bytes(&self) -> Vec<u8> {
        wire::encode(&self.0)
    }

    /// Writes protobuf JSON, a step to a line. It fails only on a step read from binary whose enum value has no name.
    pub fn to_json(&self) -> Result<String, Error> {
        wire::to_json(&self.0).map_err(Error::Sequence)
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The steps, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Step<'_>> + ExactSizeIterator {
        self.0.iter().map(Step)
    }
}

impl<'a> FromIterator<Step<'a>> for Sequence {
    fn from_iter<I: IntoIterator<Item = Step<'a>>>(steps: I) -> Self {
        Self(steps.into_iter().map(|step| step.0.clone()).collect())
    }
}

/// One small rewrite in a [`Sequence`]. It displays as a sentence that says what it does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step<'a>(pub(crate) &'a proto::Transformation);

impl Step<'_> {
    /// The name of its field in the `Transformation` message, such as `add_dead_block`.
    pub fn kind(self) -> &'static str {
        catalogue::kind(self.0).map_or("unknown", |(name, _)| name)
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        catalogue::kind(self.0).map_or(Ok(()), |(_, kind)| f.write_str(&kind.explain()))
    }
}

impl Entry for proto::Transformation {
    const NOUN: &str = "step";
    const FIELD: &str = "transformation";

    fn has_kind(&self) -> bool {
        self.transformation.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// add_type_boolean with the fresh id 9.
    const STEP: &[u8] = &[0x0A, 4, 0x2A, 2, 0x08, 9];

    fn refusal(tail: &[u8]) -> String {
        Sequence::from_bytes(&[STEP, tail].concat()).unwrap_err().to_string()
    }

    #[test]
    fn json_in_any_spelling_equals_binary() {
        let sequence = Sequence::from_bytes(STEP).unwrap();
        assert_eq!(sequence.to_bytes(), STEP);
        for json in [
            &sequence.to_json().unwrap(),
            r#"{"transformation":[{"addTypeBoolean":{"freshId":9}}]}"#,
            "{\"transformation\":\r\n\r\n[{\"add_type_boolean\":{\"fresh_id\":\"9\"}}]}\r\n",
        ] {
            assert_eq!(Sequence::from_json(json).unwrap(), sequence);
        }
    }

    #[test]
    fn an_unknown_kind_is_refused_by_number_or_name() {
        assert_eq!(refusal(&[0x0A, 3, 0xA2, 0x38, 0]), "step 2 is of kind 900, which this release does not know");
        let error = Sequence::from_json(r#"{"transformation":[{"addMagic":{}}]}"#).unwrap_err();
        assert_eq!(error.to_string(), "unknown field `addMagic` at line 1 column 30");
    }

    #[test]
    fn an_enum_value_with_no_name_has_no_json() {
        let step = proto::TransformationAddSynonym { synonym_type: 77, ..Default::default() };
        let error = Sequence(vec![step.into()]).to_json().unwrap_err();
        assert_eq!(error.to_string(), "step 1 has no JSON form: Invalid variant 77");
    }

    #[test]
    fn damage_is_located() {
        assert_eq!(refusal(&STEP[..4]), "cut short in step 2, which starts at byte 6");
        assert_eq!(refusal(&[0x12, 0]), "damaged at byte 6, where step 2 should start");
        assert_eq!(refusal(&[0x0A, 0]), "step 2 is empty");
        assert!(refusal(&[0x0A, 2, 0x2A, 9]).starts_with("step 2 is damaged: "));
        assert_eq!(Sequence::from_json(r#"{"transformation":[{}]}"#).unwrap_err().to_string(), "step 1 is empty");
    }

    #[test]
    fn an_overlong_sequence_is_refused() {
        assert_eq!(refusal(&STEP.repeat(100_000)), "it has more than the limit of 100000 steps");
        let json = format!(r#"{{"transformation": [{}{{}}]}}"#, "{},".repeat(100_000));
        assert_eq!(Sequence::from_json(&json).unwrap_err().to_string(), "it has more than the limit of 100000 steps");
    }
}
