//! The outlines of the expressions that optimisers rewrite. An outline fixes no operator and no constant, so it gives a
//! rule's pattern and its near misses alike.

use std::sync::LazyLock;

use spirv::Op::*;

use super::numbers::Relation;
use super::operations::{OPERATIONS, Operation};
use crate::arithmetic::Glsl::*;
use crate::arithmetic::Operator::{self, Core, Glsl};

/// The operators that a name stands for. Those of integers and those of floats share names.
#[rustfmt::skip]
const SETS: &[(&str, &[Operator])] = &[
    ("binary", &[
        Core(IAdd), Core(ISub), Core(IMul), Core(SDiv), Core(UDiv), Core(UMod), Core(SRem), Core(SMod), Core(ShiftLeftLogical),
        Core(ShiftRightLogical), Core(ShiftRightArithmetic), Core(BitwiseAnd), Core(BitwiseOr), Core(BitwiseXor), Glsl(SMin),
        Glsl(UMin), Glsl(SMax), Glsl(UMax), Core(FAdd), Core(FSub), Core(FMul), Glsl(FMin), Glsl(FMax), Glsl(Step),
    ]),
    ("unary", &[
        Core(SNegate), Core(Not), Glsl(SAbs), Glsl(SSign), Core(BitCount), Core(BitReverse), Glsl(FindILsb), Glsl(FindSMsb),
        Glsl(FindUMsb), Core(FNegate), Glsl(FAbs), Glsl(FSign), Glsl(Floor), Glsl(Ceil), Glsl(Trunc), Glsl(RoundEven), Glsl(Fract),
    ]),
    ("sum", &[Core(IAdd), Core(ISub), Core(FAdd), Core(FSub)]),
    ("add", &[Core(IAdd), Core(FAdd)]),
    ("sub", &[Core(ISub), Core(FSub)]),
    ("neg", &[Core(SNegate), Core(FNegate)]),
    ("not", &[Core(Not)]),
    ("mul", &[Core(IMul), Core(FMul)]),
    ("div", &[Core(SDiv), Core(UDiv), Core(FDiv)]),
    ("rem", &[Core(UMod), Core(SRem), Core(SMod), Core(FMod), Core(FRem)]),
    ("shift", &[Core(ShiftLeftLogical), Core(ShiftRightLogical), Core(ShiftRightArithmetic)]),
    ("left", &[Core(ShiftLeftLogical)]),
    ("right", &[Core(ShiftRightLogical), Core(ShiftRightArithmetic)]),
    ("bits", &[Core(BitwiseAnd), Core(BitwiseOr), Core(BitwiseXor)]),
    ("and", &[Core(BitwiseAnd)]),
    ("merge", &[Core(BitwiseOr), Core(BitwiseXor), Core(IAdd)]),
    ("extract", &[Core(BitFieldSExtract), Core(BitFieldUExtract)]),
    ("insert", &[Core(BitFieldInsert)]),
    ("count", &[Core(BitCount), Core(BitReverse), Glsl(FindILsb), Glsl(FindSMsb), Glsl(FindUMsb)]),
    ("wide", &[Core(IAddCarry), Core(ISubBorrow), Core(UMulExtended), Core(SMulExtended)]),
    ("min", &[Glsl(SMin), Glsl(UMin), Glsl(FMin)]),
    ("max", &[Glsl(SMax), Glsl(UMax), Glsl(FMax)]),
    ("extreme", &[Glsl(SMin), Glsl(UMin), Glsl(FMin), Glsl(SMax), Glsl(UMax), Glsl(FMax)]),
    ("clamp", &[Glsl(SClamp), Glsl(UClamp), Glsl(FClamp)]),
    ("abs", &[Glsl(SAbs), Glsl(FAbs)]),
    ("sign", &[Glsl(SSign), Glsl(FSign)]),
    ("round", &[Glsl(Floor), Glsl(Ceil), Glsl(Trunc), Glsl(RoundEven), Glsl(Fract)]),
    ("blend", &[Glsl(Fma), Glsl(FMix)]),
    ("step", &[Glsl(Step)]),
    ("curve", &[
        Glsl(Sqrt), Glsl(InverseSqrt), Glsl(Exp2), Glsl(Log2), Glsl(Exp), Glsl(Log), Glsl(Sin), Glsl(Cos), Glsl(Atan),
        Glsl(Radians), Glsl(Degrees),
    ]),
    ("pow", &[Glsl(Pow)]),
    ("equal", &[Core(IEqual), Core(INotEqual), Core(FOrdEqual), Core(FOrdNotEqual), Core(FUnordNotEqual)]),
    ("order", &[
        Core(SLessThan), Core(SLessThanEqual), Core(SGreaterThan), Core(SGreaterThanEqual),
        Core(ULessThan), Core(ULessThanEqual), Core(UGreaterThan), Core(UGreaterThanEqual),
        Core(FOrdLessThan), Core(FOrdLessThanEqual), Core(FOrdGreaterThan), Core(FOrdGreaterThanEqual),
        Core(FUnordLessThan), Core(FUnordGreaterThanEqual),
    ]),
    ("logic", &[Core(LogicalAnd), Core(LogicalOr)]),
    ("connective", &[Core(LogicalAnd), Core(LogicalOr), Core(LogicalEqual), Core(LogicalNotEqual)]),
    ("deny", &[Core(LogicalNot)]),
    ("select", &[Core(Select)]),
];

/// Each with its weight, which grows with the number of forms that it has.
///
/// `x`, `y` and `z` vary, and `p` is a boolean. `a`, `b`, `c` and `d` are constants, often related ones; `corner` is one
/// of the few that most rules except. `rest`, `mask`, `inverse` and `multiple` follow from `a`: see [`Relation`].
#[rustfmt::skip]
const OUTLINES: &[(u32, &str)] = &[
    // Any operations at all, in the shapes that rules have.
    (16, "binary a b"), (8, "binary a corner"), (8, "unary a"), (20, "order a b"), (8, "binary x corner"), (2, "binary x x"),
    (28, "binary (binary x y) x"), (22, "binary (binary x a) b"), (8, "binary (binary x a) a"), (8, "binary (binary x a) x"),
    (10, "binary (binary x corner) corner"), (6, "binary (binary x y) corner"), (10, "binary (unary x) a"),
    (8, "binary (unary x) corner"), (8, "binary (unary x) x"), (14, "binary (unary x) (unary y)"), (10, "unary (binary x a)"),
    (8, "unary (binary x y)"), (4, "unary (binary x x)"), (6, "unary (unary x)"), (8, "order (binary x a) b"),
    (4, "order (unary x) corner"), (4, "order (binary x a) (binary y a)"), (4, "equal (binary x a) b"), (3, "clamp (unary x) a b"),
    (2, "clamp (binary x a) b c"), (3, "select (equal x corner) corner x"), (3, "select (equal x zero) zero x"),
    (5, "connective (connective p (order x y)) p"), (3, "connective (deny p) (order x y)"), (2, "connective p (deny p)"),
    // One operation with a special operand.
    (5, "div x a"), (1, "div a b"), (1, "rem a b"), (3, "div x corner"), (3, "rem x a"), (3, "mul x a"), (2, "mul x corner"), (2, "shift x a"),
    (2, "bits x corner"), (8, "order x corner"), (2, "order x x"), (3, "extreme x corner"), (2, "clamp x a b"),
    (6, "extract x a rest"), (4, "insert x y a rest"), (5, "wide x corner"), (1, "wide x x"), (4, "count corner"),
    (4, "blend x y corner"), (4, "blend x corner y"), (1, "step x x"), (1, "step x a"), (4, "round a"),
    // Constants that can be merged.
    (6, "sum (sum x a) b"), (3, "mul (mul x a) b"), (3, "mul (sum x a) b"), (6, "div (div x a) b"),
    (3, "div (mul x a) b"), (3, "mul (div x a) b"), (3, "div (sum x a) b"), (4, "rem (rem x a) b"), (10, "shift (shift x a) b"),
    (8, "bits (bits x a) b"), (4, "and (sum x a) b"), (3, "shift (sum x a) b"), (4, "shift (bits x a) b"),
    (2, "mul (left x a) b"), (2, "div (shift x a) b"), (5, "extreme (extreme x a) b"), (3, "min (max x a) b"),
    (3, "max (min x a) b"), (2, "extreme (sum x a) b"), (2, "clamp (clamp x a b) c d"), (3, "round (sum x a)"),
    // An operation and its inverse.
    (3, "sum (sum x y) y"), (3, "bits (bits x y) y"), (2, "extreme (extreme x y) y"), (3, "div (mul x a) a"),
    (3, "div (mul x multiple) a"), (2, "div (mul x y) y"), (3, "mul (div x a) a"), (2, "mul (div x y) y"),
    (3, "rem (mul x multiple) a"), (3, "rem (sum x multiple) a"), (2, "rem (rem x multiple) a"), (7, "shift (shift x a) a"),
    (2, "shift (shift x y) y"), (4, "shift (shift x a) rest"), (2, "right (mul x mask) a"), (2, "sub x (mul (div x a) a)"),
    (2, "sub x (round x)"), (2, "round (round x)"), (3, "count (count x)"), (3, "extract (insert x y a b) a b"),
    (2, "extract (insert x y a b) c d"), (3, "extract (extract x a b) c d"), (1, "insert x (extract y a b) a b"),
    // Negations, moved in and out.
    (3, "neg (sum x a)"), (2, "neg (sum x y)"), (3, "neg (mul x a)"), (6, "neg (div x a)"), (6, "neg (div x corner)"),
    (2, "neg (shift x a)"), (2, "neg (extreme x y)"), (1, "neg (not x)"), (1, "not (neg x)"), (2, "not (bits x y)"),
    (2, "not (sum x a)"), (1, "not (shift x a)"), (3, "sum (neg x) a"), (2, "sum (neg x) y"), (2, "sum (not x) corner"),
    (2, "sum x (sum y z)"), (2, "mul (neg x) a"), (1, "mul (neg x) (neg y)"), (3, "div (neg x) a"),
    (3, "div (neg x) corner"), (2, "div (neg x) (neg y)"), (2, "shift (neg x) a"), (2, "bits x (not x)"), (1, "bits x (neg x)"),
    (2, "bits (not x) (not y)"), (3, "extreme (neg x) (neg y)"), (2, "extreme x (neg x)"), (1, "abs (neg x)"),
    (1, "neg (abs x)"), (1, "abs (sum x y)"), (2, "abs (mul x a)"), (1, "sign (mul x a)"), (2, "mul (sign x) (abs x)"),
    (3, "round (neg x)"), (2, "neg (round (neg x))"), (2, "count (not x)"), (2, "count (shift x a)"),
    // A common operand, taken out.
    (2, "sum (mul x y) (mul x z)"), (3, "sum (mul x a) (mul x b)"), (1, "sum (mul x a) (mul y a)"), (2, "sum (mul x a) x"),
    (2, "sum (mul x y) z"), (3, "sum (shift x a) (shift y a)"), (2, "sum (div x a) (div y a)"), (2, "sum (left x a) x"),
    (3, "bits (shift x a) (shift y a)"), (3, "bits (bits x y) (bits x z)"), (2, "sum (bits x y) (bits x y)"),
    (3, "extreme (sum x a) (sum y a)"), (2, "extreme (mul x a) (mul y a)"), (3, "right (sum x y) corner"), (1, "div (sum x y) a"),
    // Masks, fields and rotations.
    (9, "and (shift x a) mask"), (4, "bits (shift x a) b"), (4, "shift (and x mask) a"), (4, "shift x (and y mask)"),
    (2, "shift x (sum y a)"), (5, "merge (left x a) (right x rest)"), (1, "merge (left x a) (right y rest)"),
    (3, "merge (and x a) (and y inverse)"), (2, "merge (and x a) (and x b)"), (2, "and x (sum x corner)"),
    (2, "div x (left a y)"), (1, "mul x (left a y)"), (3, "extract (shift x c) a b"), (2, "extract (and x mask) a b"),
    (2, "and (extract x b a) mask"),
    // Comparisons, with terms moved across or ranges known.
    (10, "order (sum x a) b"), (2, "equal (sum x a) b"), (8, "order (sum x a) x"), (5, "order (sum x y) x"),
    (8, "order (sub x y) zero"), (5, "order (sum x z) (sum y z)"), (4, "order (sum x a) (sum y a)"),
    (4, "order (sum x a) (sum x b)"), (3, "order (sum x corner) y"), (5, "order (neg x) a"), (3, "order (neg x) zero"),
    (4, "order (neg x) (neg y)"), (2, "order (not x) (not y)"), (5, "order (mul x a) multiple"), (3, "order (mul x a) zero"),
    (2, "order (mul x x) zero"), (3, "order (mul x a) (mul y a)"), (3, "equal (mul x a) zero"), (2, "equal (mul x a) multiple"),
    (1, "equal (mul x a) (mul y a)"), (5, "order (div x a) b"), (2, "equal (div x a) corner"), (3, "order (rem x a) b"),
    (2, "equal (rem x a) zero"), (6, "order (shift x a) b"), (4, "equal (shift x a) zero"), (2, "equal (shift x a) mask"),
    (5, "order (bits x a) b"), (3, "equal (and x a) a"), (3, "equal (and x a) zero"), (2, "equal (bits x a) b"),
    (7, "order (abs x) zero"), (3, "order (abs x) a"), (5, "order (extreme x a) b"), (2, "order (extreme x y) x"),
    (3, "order (count x) corner"), (2, "order (round x) a"), (2, "order (extract x a b) c"), (4, "order (clamp x a b) c"),
    (2, "order (clamp x a b) b"),
    // Roots, powers and waves.
    (6, "curve a"), (5, "curve (curve x)"), (2, "curve (mul x x)"), (2, "curve (mul x a)"), (2, "curve (neg x)"),
    (2, "curve (sum x y)"), (2, "mul (curve x) (curve y)"), (2, "mul (curve x) (curve x)"), (2, "sum (curve x) (curve y)"),
    (2, "div a (curve x)"), (2, "order (curve x) a"), (4, "pow x a"), (2, "pow a x"), (1, "pow a b"), (1, "pow (pow x a) b"),
    (1, "curve (pow x a)"), (1, "mul (pow x a) x"),
    // Conditions, combined and chosen by.
    (7, "deny (order x y)"), (3, "deny (order x a)"), (1, "deny (equal x y)"), (1, "deny (logic p (order x y))"),
    (14, "logic (order x a) (order x b)"), (7, "logic (order x y) (order x y)"), (5, "logic (order x y) (equal x y)"),
    (4, "logic (equal x a) (equal x b)"), (3, "logic (equal x zero) (equal y zero)"), (3, "logic (order x zero) (order y zero)"),
    (3, "logic (order x y) (order x z)"), (1, "logic p (deny p)"), (10, "select (order x y) x y"), (5, "select (order x a) x b"),
    (3, "select (equal x y) x y"), (4, "select (equal x a) x b"), (7, "select (order x zero) (neg x) x"),
    (3, "select (order x y) (sub x y) zero"), (3, "select (order x zero) corner zero"), (2, "select (deny p) x y"),
    (2, "select p (select p x y) z"), (2, "select p (sum x a) x"), (2, "select p (sum x y) (sum x z)"), (2, "select p corner zero"),
    (4, "sum (select p a b) c"), (1, "mul (select p a b) x"), (2, "div (select p a b) c"), (2, "shift (select p a b) c"),
    (2, "bits (select p a b) c"), (3, "equal (select p a b) a"), (3, "order (select p a b) c"), (1, "neg (select p a b)"),
];

#[derive(Debug)]
pub(super) enum Term {
    /// By its place among `x`, `y` and `z`.
    Varying(usize),
    Condition,
    /// By its place among `a` to `d`.
    Constant(usize),
    Related(Relation),
    Corner,
    Zero,
    /// One of the set with that number.
    Apply(usize, Vec<Term>),
}

pub(super) const SET_COUNT: usize = SETS.len();

/// Whether the set has operators of every family, none of which is likelier than another.
pub(super) fn is_wildcard(set: usize) -> bool {
    matches!(SETS[set].0, "binary" | "unary")
}

/// The operations of each set.
pub(super) static MEMBERS: LazyLock<[Vec<&Operation>; SET_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|set| OPERATIONS.iter().filter(|it| SETS[set].1.contains(&it.operator)).collect())
});

pub(super) struct Idiom {
    pub weight: u32,
    pub term: Term,
    /// A bit for each set that it names.
    pub sets: u64,
}

pub(super) static IDIOMS: LazyLock<Vec<Idiom>> = LazyLock::new(|| {
    let idiom = |&(weight, text): &(u32, &str)| {
        let term = application(&mut text.replace('(', "( ").replace(')', " )").split(' '));
        Idiom { weight, sets: term.sets(), term }
    };
    OUTLINES.iter().map(idiom).collect()
});

/// Reads up to the closing bracket, or the end.
fn application<'t>(words: &mut impl Iterator<Item = &'t str>) -> Term {
    let name = words.next();
    let set = SETS.iter().position(|set| Some(set.0) == name).expect("an outline starts with a set");
    let mut operands = Vec::new();
    while let Some(word) = words.next().filter(|&word| word != ")") {
        operands.push(match (word, "xyz".find(word), "abcd".find(word)) {
            (_, Some(index), _) => Term::Varying(index),
            (.., Some(index)) => Term::Constant(index),
            ("(", ..) => application(words),
            ("p", ..) => Term::Condition,
            ("corner", ..) => Term::Corner,
            ("zero", ..) => Term::Zero,
            ("rest", ..) => Term::Related(Relation::Rest),
            ("mask", ..) => Term::Related(Relation::Mask),
            ("inverse", ..) => Term::Related(Relation::Inverse),
            ("multiple", ..) => Term::Related(Relation::Multiple),
            _ => unreachable!("no outline has the word {word}"),
        });
    }
    Term::Apply(set, operands)
}

impl Term {
    fn sets(&self) -> u64 {
        match self {
            Term::Apply(set, operands) => operands.iter().fold(1 << set, |sets, operand| sets | operand.sets()),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_arity(term: &Term) {
        if let Term::Apply(set, operands) = term {
            assert!(SETS[*set].1.iter().all(|operator| operator.arity().unwrap_or(3) == operands.len()), "{term:?}");
            operands.iter().for_each(check_arity);
        }
    }

    #[test]
    fn each_operator_gets_its_operands() {
        IDIOMS.iter().for_each(|idiom| check_arity(&idiom.term));
    }
}
