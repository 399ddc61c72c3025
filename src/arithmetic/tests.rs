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

/// Seeded numbers of either sign, with all 24 bits in use, from 1/16 to 16.
fn samples() -> impl Iterator<Item = f32> {
    (1..=400_u32).map(|seed| {
        let mixed = seed.wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b);
        f32::from_bits(mixed & 0x807f_ffff | (123 + (mixed >> 23 & 7)) << 23)
    })
}

#[track_caller]
fn assert_allows(value: Value, results: &[f32]) {
    let (low, high) = Floats::from(Format::Single).limits(value).unwrap();
    assert!(results.iter().all(|x| (low..=high).contains(&f64::from(*x))), "{value:?} lacks one of {results:?}");
}

#[test]
fn a_range_allows_every_way_of_grouping_and_fusing() {
    let (numbers, floats): (Vec<f32>, _) = (samples().collect(), Floats::from(Format::Single));
    for &[a, b, c, d] in numbers.array_windows() {
        let [p, q, r, s] = [a, b, c, d].map(|x| float(x.into()));
        let sum = floats.add(floats.add(floats.add(p, q), r), s);
        assert_allows(sum, &[a + b + c + d, (a + b) + (c + d), (a + c) + (b + d), d + c + b + a]);
        let distributed = floats.add(floats.multiply(floats.subtract(p, q), r), s);
        assert_allows(distributed, &[(a - b) * c + d, a * c + (d - b * c), libm::fmaf(a, c, libm::fmaf(-b, c, d))]);
        assert_allows(floats.divide(floats.add(p, q), r), &[(a + b) / c, (a + b) * (1.0 / c), a / c + b / c]);
        assert_allows(on_floats(Glsl::FMix, &[p, q, r]), &[a + (b - a) * c, a * (1.0 - c) + b * c, a - a * c + b * c]);
    }
}

#[test]
fn a_function_allows_its_true_value_and_little_else() {
    let functions = [
        (Glsl::Sin, libm::sinf as fn(f32) -> f32),
        (Glsl::Cos, libm::cosf),
        (Glsl::Tan, libm::tanf),
        (Glsl::Asin, libm::asinf),
        (Glsl::Acos, libm::acosf),
        (Glsl::Atan, libm::atanf),
        (Glsl::Tanh, libm::tanhf),
        (Glsl::Asinh, libm::asinhf),
        (Glsl::Atanh, libm::atanhf),
        (Glsl::Exp, libm::expf),
        (Glsl::Exp2, libm::exp2f),
        (Glsl::Fract, |x| x - libm::floorf(x)),
        (Glsl::Radians, f32::to_radians),
    ];
    for (x, (op, function)) in samples().filter(|x| x.abs() < 0.9).flat_map(|x| functions.map(|it| (x, it))) {
        let value = on_floats(op, &[float(x.into())]);
        assert_allows(value, &[function(x)]);
        let (low, high) = Floats::from(Format::Single).limits(value).unwrap();
        assert!(high - low < 0.01, "{op:?} of {x} is {value:?}");
    }
}

#[test]
fn a_function_has_no_value_outside_its_domain() {
    let level = |op, operands: &[f64]| on_floats(op, &operands.iter().map(|x| float(*x)).collect::<Vec<_>>()).level();
    let (open, doubtful) = (Some(Level::Open), Some(Level::MaybePoison));
    assert_eq!(
        [level(Glsl::Pow, &[0.0, 1.0]), level(Glsl::Pow, &[0.0, 0.0]), level(Glsl::Pow, &[-1.0, 2.0])],
        [None, doubtful, doubtful]
    );
    assert_eq!([level(Glsl::Atan2, &[0.0, 1.0]), level(Glsl::Atan2, &[0.0, 0.0])], [open, doubtful]);
    assert_eq!(
        [level(Glsl::SmoothStep, &[1.0, 2.0, 3.0]), level(Glsl::SmoothStep, &[2.0, 2.0, 3.0])],
        [None, doubtful]
    );
    assert_eq!(
        [level(Glsl::FClamp, &[0.0, 2.0, 2.0]), level(Glsl::FClamp, &[0.0, 3.0, 2.0])],
        [None, Some(Level::Poison)]
    );
    assert_eq!(
        [level(Glsl::Round, &[2.25]), level(Glsl::Round, &[2.5]), level(Glsl::RoundEven, &[2.5])],
        [None, open, None]
    );
    assert_eq!(on_floats(Glsl::Sin, &[float(3.2)]), Cause::Unbounded.into());
}

#[test]
fn a_denormal_may_be_flushed_and_a_conversion_may_round_either_way() {
    let tiny = f32::from_bits(1);
    assert_allows(on_floats(Op::FNegate, &[float(tiny.into())]), &[0.0, -tiny]);
    let mut convert = Operation::new(Op::ConvertUToF, INT, FLOAT).unwrap();
    assert_eq!(number(convert.apply(&[int(1 << 24)]).unwrap()), Some(16_777_216.0));
    assert_allows(convert.apply(&[int((1 << 24) + 3)]).unwrap(), &[16_777_218.0, 16_777_220.0]);
    for (rounding, expected) in [(Rounding::NearestEven, 16_777_220.0), (Rounding::TowardZero, 16_777_218.0)] {
        convert.floats.rounding = rounding;
        assert_eq!(number(convert.apply(&[int((1 << 24) + 3)]).unwrap()), Some(expected));
    }
}

#[test]
fn a_span_allows_the_result_of_each_of_its_numbers() {
    use Op::*;
    let core = [IAdd, ISub, IMul, UDiv, SDiv, UMod, SMod, BitwiseAnd, BitwiseOr, BitwiseXor, ShiftRightLogical];
    let tests = [ShiftRightArithmetic, IEqual, INotEqual, ULessThan, SLessThanEqual, UGreaterThanEqual, SGreaterThan];
    let glsl = [Glsl::UMin, Glsl::SMin, Glsl::UMax, Glsl::SMax].map(Operator::from);
    let ranges = [(0, 0), (3, 3), (15, 15), (-2, 1), (1, 6), (20, 100), (-100, -30), (100, 170), (-40, 60)];
    let span = |(low, high)| Value::between(low, high, 8, Cause::Rounding.into());
    for operator in core.into_iter().chain(tests).map(Operator::from).chain(glsl) {
        let operation = Operation::new(operator, Kind::Int(8), Kind::Int(8)).unwrap();
        for (a, b) in ranges.into_iter().flat_map(|a| ranges.map(|b| (a, b))) {
            let Ok(whole) = operation.apply(&[span(a), span(b)]) else { continue };
            let Some(allowed) = whole.choices(8, 256).map(Vec::from_iter) else { continue };
            for (x, y) in (a.0..=a.1).step_by(3).flat_map(|x| (b.0..=b.1).rev().step_by(3).map(move |y| (x, y))) {
                let one = operation.apply(&[span((x, x)), span((y, y))]).ok().and_then(Value::bits);
                assert!(
                    one.is_some_and(|one| allowed.contains(&one)),
                    "{operator:?} of {x} and {y} is not in {whole:?}"
                );
            }
        }
    }
}
