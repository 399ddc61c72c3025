//! Takes each byte of an integer as a packed dot product with a unit vector, and joins the bytes again.
//!
//! ```diff
//! # ; version 1.6 | OpCapability DotProduct | OpCapability DotProductInput4x8BitPacked
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %byte0 = OpUDot %uint %x %uint_1 PackedVectorFormat4x8Bit
//! + %byte1 = OpUDot %uint %x %uint_256 PackedVectorFormat4x8Bit
//! + %part1 = OpIMul %uint %byte1 %uint_256
//! + %sum1 = OpIAdd %uint %byte0 %part1
//! + %byte2 = OpUDot %uint %x %uint_65536 PackedVectorFormat4x8Bit
//! + %part2 = OpIMul %uint %byte2 %uint_65536
//! + %sum2 = OpIAdd %uint %sum1 %part2
//! + %byte3 = OpUDot %uint %x %uint_16777216 PackedVectorFormat4x8Bit
//! + %part3 = OpIMul %uint %byte3 %uint_16777216
//! + %sum3 = OpIAdd %uint %sum2 %part3
//! ```
//! ```json
//! {add_packed_dot_product: {value_id: %x, insert_before: at(%entry, OpReturn, 0),
//! fresh_ids: [%byte0, %byte1, %part1, %sum1, %byte2, %part2, %sum2, %byte3, %part3, %sum3]}}
//! ```

use spirv::PackedVectorFormat;

use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};

detour_recipe!(TransformationAddPackedDotProduct, "byte by byte with packed dot products");

const CAPABILITIES: [Capability; 2] = [Capability::DotProduct, Capability::DotProductInput4x8BitPacked];

impl proto::TransformationAddPackedDotProduct {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        from.word(draft)?;
        CAPABILITIES.into_iter().try_for_each(|capability| draft.capability(capability))?;
        let (uint, format) = (draft.uint_type()?, Id(PackedVectorFormat::PackedVectorFormat4x8Bit as u32));
        let (bits, one) = (draft.cast(from.value, from.ty, uint), draft.uint(1)?);
        let mut sum = draft.op(Op::UDot, uint, &[bits, one, format]);
        for shift in [8, 16, 24] {
            let unit = draft.uint(1 << shift)?;
            let byte = draft.op(Op::UDot, uint, &[bits, unit, format]);
            let part = draft.op(Op::IMul, uint, &[byte, unit]);
            sum = draft.op(Op::IAdd, from.ty, &[sum, part]);
        }
        Ok(sum)
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_packed_dot_products", "Rebuild an integer from packed dot products", attempt).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    CAPABILITIES.into_iter().all(|capability| fuzz.may_have(capability)).then_some(())?;
    let site = fuzz.pick_detour_site(|id| is_word(fuzz.module(), id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddPackedDotProduct {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_packed_dot_product: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn needs_the_capabilities() {
        let case = Case::new("; needs %int_1");
        assert_eq!(
            case.reject("{add_packed_dot_product: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("a capability that the step uses")
        );
    }
}
