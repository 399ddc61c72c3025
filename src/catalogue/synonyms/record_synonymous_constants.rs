//! Records that two constants have the same bits: they differ at most in signedness, or in one being spelled as
//! OpConstantNull. The module does not change.
//!
//! ```diff
//!   %zero = OpConstant %int 0
//!   %null = OpConstantNull %uint
//! ```
//! ```json
//! {record_synonymous_constants: {constant1_id: %zero, constant2_id: %null}}
//! ```

use rustc_hash::FxHashSet;

use super::rules::{constant_lanes, lane_type};
use super::sampling::{ensure_lanes, is_handy};
use super::usage::{accepts, replace};
use crate::analysis::operands::is_sign_agnostic;
use crate::catalogue::prelude::*;

/// How a constant that cannot be specialized is spelled.
enum Spelling<'a> {
    Null,
    Scalar(&'a [u32]),
    Composite(&'a [u32]),
}

/// [`Id::NONE`] is spelled as a null.
fn spelling(m: &Module, id: Id) -> Option<Spelling<'_>> {
    let Some(inst) = m.def(id) else { return (!id.is_some()).then_some(Spelling::Null) };
    Some(match m.op(inst) {
        Op::ConstantNull => Spelling::Null,
        Op::ConstantFalse => Spelling::Scalar(&[0]),
        Op::ConstantTrue => Spelling::Scalar(&[1]),
        Op::Constant => Spelling::Scalar(m.operands(inst)),
        Op::ConstantComposite | Op::SpecConstantComposite => Spelling::Composite(m.operands(inst)),
        _ => return None,
    })
}

/// Whether two ids of matching types are constants with the same words throughout.
fn are_equal(m: &Module, a: Id, b: Id) -> bool {
    use Spelling::*;
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        match spelling(m, a).zip(spelling(m, b)).filter(|_| seen.insert((a, b))) {
            None if seen.contains(&(a, b)) => {}
            Some((Null, Null)) => {}
            Some((Scalar(a), Scalar(b))) if a == b => {}
            Some((Null, Scalar(words)) | (Scalar(words), Null)) if words.iter().all(|&word| word == 0) => {}
            Some((Null, Composite(parts)) | (Composite(parts), Null)) => {
                pending.extend(parts.iter().map(|part| (part.into(), Id::NONE)));
            }
            Some((Composite(a), Composite(b))) => pending.extend(a.iter().map(Id::from).zip(b.iter().map(Id::from))),
            _ => return false,
        }
    }
    true
}

impl Transformation for proto::TransformationRecordSynonymousConstants {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        let (m, a, b) = (cx.module(), Id(self.constant1_id), Id(self.constant2_id));
        require(a != b, Reject::Malformed("the two constants are one"))?;
        let ty = cx.type_of(a)?;
        require(m.same_but_for_sign(ty, cx.type_of(b)?), Reject::WrongType(b, ty))?;
        for id in [a, b] {
            require(!cx.is_irrelevant(id), Reject::Rule(id, "is irrelevant"))?;
        }
        require(are_equal(m, a, b), Reject::Rule(b, "is not an equal constant"))
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.facts.add_synonym(&edit.ir, Id(self.constant1_id), Id(self.constant2_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Record that the constants %{} and %{} are equal.", self.constant1_id, self.constant2_id)
    }
}

pub(super) const ZEROS: Pass =
    Pass::new("interchange_zero_like_constants", "Swap zero and false with OpConstantNull", |fuzz| {
        let m = fuzz.module();
        let is_zero =
            |id| m.type_of(id).is_some_and(|ty| m.is_constant(id) && is_handy(m, ty)) && are_equal(m, id, Id::NONE);
        let found = (0..3).find_map(|_| fuzz.pick_use(|found| is_zero(found.id) && is_swappable(fuzz, found)))?;
        let ty = m.type_of(found.id)?;
        let is_null = m.def_op(found.id) == Some(Op::ConstantNull);
        let other = if is_null { fuzz.ensure_zero(ty, Relevant) } else { fuzz.ensure_null(ty) }?;
        interchange(fuzz, found, other)
    })
    .weight(4)
    .burst(4);

pub(super) const SIGNEDNESS: Pass = Pass::new(
    "interchange_signedness_of_integer_operands",
    "Swap integer constants for those of the other signedness",
    swap_signedness,
)
.weight(4)
.burst(4);

fn swap_signedness(fuzz: &mut Fuzzer) -> Option<()> {
    (!fuzz.rules().wgsl).then_some(())?;
    let m = fuzz.module();
    let suits = |found: IdUse| is_sign_agnostic(m.op(found.inst), found.index) && is_swappable(fuzz, found);
    let found = (0..3).find_map(|_| fuzz.pick_use(suits))?;
    let (ty, lanes) = (m.type_of(found.id)?, constant_lanes(m, found.id)?);
    let Type::Int { width, signed } = lane_type(m, ty) else { return None };
    // A narrow negative number is sign-extended in its word, so it has no twin.
    (width >= 32 || lanes.iter().all(|bits| bits >> (width - 1) == 0)).then_some(())?;
    let lane = fuzz.ensure_int_type(width, !signed)?;
    let ty = if lanes.len() == 1 { lane } else { fuzz.ensure_vector_type(lane, lanes.len() as u32)? };
    let twin = ensure_lanes(fuzz, ty, lanes)?;
    interchange(fuzz, found, twin)
}

/// Whether the operand is a constant that another constant may replace.
fn is_swappable(cx: &Context, found: IdUse) -> bool {
    let m = cx.module();
    m.is_constant(found.id) && cx.facts().can_make_synonym_of(m, found.id) && accepts(m, found, found.id)
}

fn interchange(fuzz: &mut Fuzzer, found: IdUse, other: Id) -> Option<()> {
    if !fuzz.facts().are_synonyms(found.id, other) {
        fuzz.commit(proto::TransformationRecordSynonymousConstants {
            constant1_id: found.id.0,
            constant2_id: other.0,
        })?;
    }
    replace(fuzz, found, other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(a: &str, b: &str) -> String {
        format!("{{record_synonymous_constants: {{constant1_id: {a}, constant2_id: {b}}}}}")
    }

    #[test]
    fn rejects_what_is_not_a_pair_of_equal_constants() {
        let case = Case::new(
            "%spec = OpSpecConstant %int 0 | %minus_zero = OpConstant %float -0.0 | %copy = OpCopyObject %int %int_0
             ; needs %int_1 %uint_0 %null_float | ; fact {id_is_irrelevant: {result_id: %uint_0}}",
        );
        let id = |name| case.id(name);
        assert_eq!(case.reject(&step("%int_0", "%int_0")), Reject::Malformed("the two constants are one"));
        assert_eq!(case.reject(&step("%int_0", "%entry")), Reject::NotA(id("entry"), "a value"));
        assert_eq!(case.reject(&step("%int_0", "%null_float")), Reject::WrongType(id("null_float"), id("int")));
        assert_eq!(case.reject(&step("%int_0", "%uint_0")), Reject::Rule(id("uint_0"), "is irrelevant"));
        for (a, b) in [("%int_0", "%int_1"), ("%int_0", "%spec"), ("%int_0", "%copy"), ("%null_float", "%minus_zero")] {
            assert_eq!(case.reject(&step(a, b)), Reject::Rule(id(b), "is not an equal constant"));
        }
    }

    #[test]
    fn composites_are_compared_element_by_element() {
        let mut case = Case::new(
            "%a = OpConstantComposite %v2int %int_0 %null_int | %b = OpConstantComposite %v2uint %uint_0 %uint_0
             ; needs %null_v2uint",
        );
        case.apply(&step("%a", "%b")).apply(&step("%null_v2uint", "%a"));
        assert!(case.cx.facts().are_synonyms(case.id("null_v2uint"), case.id("b")));
    }
}
