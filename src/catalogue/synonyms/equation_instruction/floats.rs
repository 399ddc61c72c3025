//! When casts and conversions would record floats as equal that a driver may tell apart.

use super::super::rules::{constant_lanes, lane_type, spells_normal_floats};
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// A larger class is not searched.
const MAX_CLASS: usize = 48;
/// Every float type holds the integers below this exactly.
const EXACT_INTEGERS: u64 = 128;

pub(super) fn hazard(cx: &Context, op: Op, operand: Id) -> Result<(), Hazard> {
    let m = cx.module();
    match op {
        Op::Bitcast if spells_normal_floats(m, operand) || !is_cast_already(cx, operand) => Ok(()),
        Op::Bitcast if is_float(m, &operand.into()) => {
            Err(Hazard::Behaviour(operand, "equals an integer whose bits a float may not keep"))
        }
        Op::Bitcast => Err(Hazard::InexactFloat(operand)),
        // Two conversions of one integer may each round in their own way.
        Op::ConvertSToF | Op::ConvertUToF if cx.facts().is_converted(operand) => {
            let is_small = constant_lanes(m, operand).is_some_and(|lanes| lanes.iter().all(|&n| n < EXACT_INTEGERS));
            require(is_small, Hazard::InexactFloat(operand))
        }
        _ => Ok(()),
    }
}

fn is_float(m: &Module, datum: &Datum) -> bool {
    datum.ty(m).is_some_and(|ty| matches!(lane_type(m, ty), Type::Float { .. }))
}

/// Whether `id`, or a lane of it, may have a synonym on the other side of a cast. One cast is harmless, since its
/// result can stand for nothing; a second would let bits that went through a float replace bits that did not.
fn is_cast_already(cx: &Context, id: Id) -> bool {
    let (m, whole) = (cx.module(), Datum::from(id));
    let lanes = m.type_of(id).and_then(|ty| m.element_count(ty)).unwrap_or(0);
    let is_across = |other: &Datum| other.ty(m).is_none() || is_float(m, other) != is_float(m, &whole);
    (0..lanes).map(|lane| whole.element(lane)).chain([whole.clone()]).any(|datum| {
        let class = cx.facts().synonyms(datum);
        class.len() > MAX_CLASS || class.iter().any(is_across)
    })
}

#[cfg(test)]
mod tests {
    use super::super::tests::step;
    use super::*;

    #[test]
    fn only_normal_numbers_are_cast_there_and_back() {
        let mut case = Case::new("%x = OpFNegate %float %float_1 | ; needs %int_1");
        case.apply(&step("%denormal", "OpBitcast", "%int_1")).apply(&step("%bits", "OpBitcast", "%x"));
        assert!(matches!(case.hazard(&step("%r", "OpBitcast", "%denormal")), Some(Hazard::Behaviour(..))));
        assert_eq!(case.hazard(&step("%r", "OpBitcast", "%bits")), Some(Hazard::InexactFloat(case.id("bits"))));
        case.apply(&step("%a", "OpBitcast", "%float_1")).apply(&step("%b", "OpBitcast", "%float_1"));
        assert!(case.cx.facts().are_synonyms(case.id("a"), case.id("b")));
    }

    #[test]
    fn only_small_integers_are_converted_twice() {
        let mut case = Case::new("; needs %float %int_3 %int_16777217");
        case.apply(&step("%a", "OpConvertSToF", "%int_3")).apply(&step("%b", "OpConvertSToF", "%int_3"));
        assert!(case.cx.facts().are_synonyms(case.id("a"), case.id("b")));
        case.apply(&step("%c", "OpConvertSToF", "%int_16777217"));
        let hazard = case.hazard(&step("%d", "OpConvertSToF", "%int_16777217"));
        assert_eq!(hazard, Some(Hazard::InexactFloat(case.id("int_16777217"))));
    }
}
