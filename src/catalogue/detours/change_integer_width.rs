//! Does a 32-bit addition, subtraction, multiplication or bitwise operation again in 64 bits, or a bitwise one in lanes
//! of 16 or 8 bits.
//!
//! ```diff
//! # OpCapability Int64
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %a = OpUConvert %ulong %uint_5
//! + %b = OpUConvert %ulong %uint_7
//! + %wide = OpIMul %ulong %a %b
//! + %same = OpUConvert %uint %wide
//! ```
//! ```json
//! {change_integer_width: {value_id: %x, insert_before: at(%entry, OpReturn, 0), width: 64,
//! fresh_ids: [%a, %b, %wide, %same]}}
//! ```

use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};

detour_recipe!(TransformationChangeIntegerWidth, "at another width");

/// The operations that give the same low bits at a width, and the capability for it.
fn rules(width: u32) -> Option<(&'static [Op], Capability)> {
    const OPS: &[Op] = &[Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::IAdd, Op::ISub, Op::IMul];
    match width {
        64 => Some((OPS, Capability::Int64)),
        16 => Some((&OPS[..3], Capability::Int16)),
        8 => Some((&OPS[..3], Capability::Int8)),
        _ => None,
    }
}

impl proto::TransformationChangeIntegerWidth {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let is_signed = from.word(draft)?;
        let (ops, capability) = rules(self.width).ok_or(Reject::Malformed("the width is not 8, 16 or 64"))?;
        let (op, operands) = from.operation(draft, ops)?;
        draft.capability(capability)?;
        let scalar = draft.int_type(self.width, is_signed)?;
        let (convert, ty) = match self.width {
            64 => (if is_signed { Op::SConvert } else { Op::UConvert }, scalar),
            width => (Op::Bitcast, draft.vector_type(scalar, 32 / width)?),
        };
        let operands = operands.map(|operand| draft.op(convert, ty, &[operand]));
        let result = draft.op(op, ty, &operands);
        Ok(draft.op(convert, from.ty, &[result]))
    }
}

pub(super) const PASS: Pass = Pass::new("change_integer_widths", "Redo an integer operation at another width", attempt);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let width =
        fuzz.random.find(&[8, 16, 64], 3, |width| rules(width).is_some_and(|(_, needed)| fuzz.may_have(needed)))?;
    let site = fuzz.pick_detour_site_after(rules(width)?.0, |id| is_word(fuzz.module(), id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationChangeIntegerWidth {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
        width,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{change_integer_width: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn rejects_a_width_that_does_not_fit() {
        let case = Case::new("%x = OpIAdd %int %int_1 %int_2 | %mixed = OpIAdd %int %int_1 %uint_2");
        assert_eq!(
            case.reject("{change_integer_width: {value_id: %x, insert_before: at(%entry, OpReturn, 0), width: 32}}"),
            Reject::Malformed("the width is not 8, 16 or 64")
        );
        assert_eq!(
            case.reject("{change_integer_width: {value_id: %x, insert_before: at(%entry, OpReturn, 0), width: 16}}"),
            Reject::Rule(case.id("x"), "is not the result of a suitable operation")
        );
        assert_eq!(
            case.reject(
                "{change_integer_width: {value_id: %mixed, insert_before: at(%entry, OpReturn, 0), width: 64}}"
            ),
            Reject::WrongType(case.id("uint_2"), case.id("int"))
        );
        assert_eq!(
            case.reject("{change_integer_width: {value_id: %x, insert_before: at(%entry, OpReturn, 0), width: 64}}"),
            Reject::Missing("a capability that the step uses")
        );
    }
}
