//! Each rule, on either side of its boundary.

use spirv::Op;

use super::*;

const INT: Kind = Kind::Int(32);
const FLOAT: Kind = Kind::Float(Format::Single);

fn int(x: i64) -> Value {
    Value::Bits(x as u64 & 0xffff_ffff)
}

fn on_ints(operator: impl Into<Operator>, operands: &[i64]) -> Result<Value, Undefined> {
    Operation::new(operator, INT, INT).unwrap().apply(&operands.iter().map(|x| int(*x)).collect::<Vec<_>>())
}

fn float(x: f64) -> Value {
    Value::float(Format::Single, x)
}

fn on_floats(operator: impl Into<Operator>, operands: &[Value]) -> Value {
    Operation::new(operator, FLOAT, FLOAT).unwrap().apply(operands).unwrap()
}

fn number(value: Value) -> Option<f64> {
    value.number(Format::Single)
}

#[test]
fn a_value_is_three_words() {
    assert_eq!(size_of::<Value>(), 24);
}

#[test]
fn division_is_undefined_only_by_zero_and_on_overflow() {
    let least = i32::MIN.into();
    for op in [Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod] {
        assert!(on_ints(op, &[1, 0]).unwrap_err().certain);
        assert_eq!(on_ints(op, &[least, -1]).is_ok(), matches!(op, Op::UDiv | Op::UMod));
    }
    assert_eq!(on_ints(Op::SDiv, &[least + 1, -1]), Ok(int(i32::MAX.into())));
    assert_eq!(on_ints(Op::SDiv, &[-7, 2]), Ok(int(-3)));
    assert_eq!(on_ints(Op::SMod, &[7, 2]), Ok(int(1)));
    assert_eq!(on_ints(Op::SRem, &[-7, 2]), Ok(Cause::NegativeRemainder.into()));
}

#[test]
fn shifts_and_fields_must_fit() {
    assert_eq!(on_ints(Op::ShiftRightArithmetic, &[-2, 31]), Ok(int(-1)));
    assert_eq!(on_ints(Op::ShiftLeftLogical, &[1, 32]), Ok(Cause::Shift.into()));
    assert_eq!(on_ints(Op::BitFieldSExtract, &[0x80, 4, 4]), Ok(int(-8)));
    assert_eq!(on_ints(Op::BitFieldUExtract, &[-1, 32, 0]), Ok(int(0)));
    assert_eq!(on_ints(Op::BitFieldInsert, &[5, -1, 0, 32]), Ok(int(-1)));
    assert_eq!(on_ints(Op::BitFieldInsert, &[5, -1, 1, 32]), Ok(Cause::BitField.into()));
    assert_eq!(on_ints(Op::BitFieldUExtract, &[5, -1, 2]), Ok(Cause::BitField.into()));
}

#[test]
fn wrapping_is_undefined_only_where_it_is_promised_away() {
    let mut add = Operation::new(Op::IAdd, INT, INT).unwrap();
    let greatest = int(i32::MAX.into());
    assert_eq!(add.apply(&[greatest, int(1)]), Ok(int(i32::MIN.into())));
    add.no_signed_wrap = true;
    assert!(add.apply(&[greatest, int(1)]).is_err());
    assert_eq!(add.apply(&[int(-1), int(1)]), Ok(int(0)));
    add.no_unsigned_wrap = true;
    assert!(add.apply(&[int(-1), int(1)]).is_err());
}

#[test]
fn a_mask_removes_undef_but_not_poison() {
    let and = Operation::new(Op::BitwiseAnd, INT, INT).unwrap();
    let level = |cause: Cause, mask| and.apply(&[cause.into(), int(mask)]).unwrap().level();
    assert_eq!(level(Cause::Undef, 0), None);
    assert_eq!(level(Cause::Subgroup, 0), None);
    assert_eq!(level(Cause::Uninitialised, 0), Some(Level::MaybePoison));
    assert_eq!(level(Cause::Uninitialised, 1), Some(Level::Poison));
}

#[test]
fn a_sum_is_exact_only_if_every_order_is() {
    let sum = |big: f64| on_floats(Op::FAdd, &[on_floats(Op::FSub, &[float(big), float(big)]), float(0.5)]);
    assert_eq!(number(sum(2_097_152.0)), Some(0.5));
    let (low, high) = Floats::from(Format::Single).limits(sum(16_777_216.0)).unwrap();
    assert!(low <= 0.0 && high >= 0.5);
}

#[test]
fn quotients_and_roots_are_narrow_ranges() {
    let results = [
        on_floats(Op::FDiv, &[float(6.0), float(3.0)]),
        on_floats(Glsl::Sqrt, &[float(4.0)]),
        on_floats(Glsl::Pow, &[float(2.0), float(1.0)]),
    ];
    for result in results {
        let (low, high) = Floats::from(Format::Single).limits(result).unwrap();
        assert!((1.99999..2.0).contains(&low) && high > 2.0 && high < 2.00001, "{result:?}");
        assert_eq!(number(on_floats(Glsl::Round, &[result])), Some(2.0));
        assert_eq!(number(on_floats(Glsl::Floor, &[result])), None);
    }
}

#[test]
fn a_float_must_fit_the_integer() {
    let convert = |op, x| Operation::new(op, FLOAT, INT).unwrap().apply(&[float(x)]);
    assert_eq!(convert(Op::ConvertFToU, -0.5), Ok(int(0)));
    assert!(convert(Op::ConvertFToU, -1.0).unwrap_err().certain);
    assert_eq!(convert(Op::ConvertFToS, -2_147_483_648.0), Ok(int(i32::MIN.into())));
    assert!(convert(Op::ConvertFToS, 2_147_483_648.0).unwrap_err().certain);
    assert!(!convert(Op::ConvertFToS, f64::NAN).unwrap_err().certain);
}
