//! The short form in which tests write steps and facts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::source::Source;
use crate::ir::StorageClass;

static SHORTHANDS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (
            r"\bat\(([^,()]+),([^,()]+),([^,()]+)\)",
            "{base_instruction_result_id: $1, target_instruction_opcode: $2, num_opcodes_to_ignore: $3}",
        ),
        (
            r"\buse\(([^,()]+),([^()]+),([^,()]+)\)",
            "{id_of_interest: $1, enclosing_instruction: $2, in_operand_index: $3}",
        ),
        (r"\bpair\(([^,()]+),([^,()]+)\)", "{first: $1, second: $2}"),
        (r"(\w+):", r#""$1":"#),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
});
static NAMES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(%|\bOp|\bClass\.)([A-Za-z0-9_]+)").unwrap());

#[track_caller]
pub(super) fn parse<T: serde::de::DeserializeOwned>(text: &str, source: &Source) -> T {
    let numbered = NAMES.replace_all(text, |found: &Captures| {
        let name = &found[2];
        let number = match &found[1] {
            "%" => Some(source.id(name).0),
            "Op" => rspirv::grammar::INSTRUCTION_TABLE.iter().find(|op| op.opname == name).map(|op| op.opcode as u32),
            _ => name.parse::<StorageClass>().ok().map(|class| class as u32),
        };
        number.unwrap_or_else(|| panic!("{} is unknown", &found[0])).to_string()
    });
    let json =
        SHORTHANDS.iter().fold(numbered.into_owned(), |text, (from, to)| from.replace_all(&text, *to).into_owned());
    match serde_json::from_str(&json) {
        Ok(message) => message,
        Err(why) => panic!("{why} in {json}"),
    }
}
