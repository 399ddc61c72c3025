//! Declares a capability that `--allow-capability` names, with the extension that it needs.
//!
//! ```diff
//! + OpCapability Int64
//! ```
//! ```json
//! {add_capability: {capability_word: 11}}
//! ```

use crate::catalogue::prelude::*;
use crate::ir::{Section, grammar};

/// What a step can declare: those that other steps can make use of.
pub(crate) const OPTIONAL_CAPABILITIES: [Capability; 9] = {
    use Capability::*;
    [
        Int8,
        Int16,
        Int64,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformClustered,
        GroupNonUniformShuffle,
        DotProduct,
        DotProductInput4x8BitPacked,
    ]
};

const DOT_PRODUCT_EXTENSION: &str = "SPV_KHR_integer_dot_product";

impl Transformation for proto::TransformationAddCapability {
    type Plan = Capability;

    fn check(&self, cx: &Context) -> Result<Capability, Reject> {
        let m = cx.module();
        let known = OPTIONAL_CAPABILITIES.into_iter().find(|&capability| capability as u32 == self.capability_word);
        let capability = known.ok_or(Reject::Malformed("no step can declare that capability"))?;
        require(!m.has_capability(capability), Reject::Malformed("the module has that capability already"))?;
        // What may be done with a declared type is settled when it is declared.
        let lacks_type = |width| [false, true].into_iter().all(|is_signed| m.find_int_type(width, is_signed).is_none());
        match capability {
            Capability::Int8 => {
                require(lacks_type(8), Reject::Malformed("the module has a storage-only type of that width"))
            }
            Capability::Int16 => {
                require(lacks_type(16), Reject::Malformed("the module has a storage-only type of that width"))
            }
            _ => Ok(()),
        }
        .map(|()| capability)
    }

    fn hazard(&self, &capability: &Capability, _: &Context) -> Result<(), Hazard> {
        Err(Hazard::NewCapability(capability))
    }

    fn spell(&self, &capability: &Capability, spelling: &mut Spelling) {
        spelling.inst(Op::Capability, &[capability as u32]);
    }

    fn apply(&self, capability: Capability, Edit { ir, .. }: &mut Edit) {
        ir.insert_effect(Pos::Section(Section::Capabilities), Op::Capability, [capability as u32]);
        let is_dot_product = matches!(capability, Capability::DotProduct | Capability::DotProductInput4x8BitPacked);
        if is_dot_product && ir.version() < Version(1, 6) && !ir.has_extension(DOT_PRODUCT_EXTENSION) {
            ir.insert_effect(Pos::Section(Section::Extensions), Op::Extension, grammar::spell(DOT_PRODUCT_EXTENSION));
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let name = Capability::from_u32(self.capability_word).map(|capability| format!("{capability:?}"));
        format!("Declare the capability {}.", name.unwrap_or_else(|| self.capability_word.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; version 1.0 | OpCapability Int64");
        assert_eq!(
            case.reject("{add_capability: {capability_word: 2}}"),
            Reject::Malformed("no step can declare that capability")
        );
        assert_eq!(
            case.reject("{add_capability: {capability_word: 11}}"),
            Reject::Malformed("the module has that capability already")
        );
        assert_eq!(
            case.reject("{add_capability: {capability_word: 64}}"),
            Reject::Forbidden(Term::Operand(rspirv::grammar::OperandKind::Capability, 64))
        );
    }

    #[test]
    fn a_storage_only_type_stays_one() {
        let case = Case::new("OpCapability StorageBuffer16BitAccess | ; needs %short");
        assert_eq!(
            case.reject("{add_capability: {capability_word: 22}}"),
            Reject::Malformed("the module has a storage-only type of that width")
        );
    }

    #[test]
    fn brings_the_extension_before_version_1_6() {
        let mut case = Case::new("");
        assert_eq!(
            case.replay("{add_capability: {capability_word: 6019}}"),
            Some(Hazard::NewCapability(Capability::DotProduct))
        );
        assert!(case.module().has_extension(DOT_PRODUCT_EXTENSION));
    }
}
