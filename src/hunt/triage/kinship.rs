//! Finds out whether two reduced failures with different signatures have one cause.
//!
//! A wrong rule is mostly written once for several operators, and a helper that is wrong serves several passes. So each
//! smallest module is given the other's operators and passes. If both still fail, they are one bug.

use std::collections::BTreeSet;

use anyhow::Result;

use super::input::{Feed, Input};
use super::interpreter::INPUT_FUEL;
use super::lab::{Lab, Sample};
use super::register::{Entry, Exhibit};
use super::traits;
use super::watched::Watched;
use crate::arithmetic::Operator::{self, Core, Glsl};
use crate::arithmetic::integer;
use crate::hunt::bug::Class;
use crate::ir::{Editor, Inst, Module, Op, Section, Type};
use crate::reduce::Case;

/// Operators that take the same operands, and that compilers handle in one place.
#[rustfmt::skip]
const FAMILIES: &[&[Operator]] = {
    use {crate::arithmetic::Glsl::*, Op::*};
    &[
        &[Core(IAdd), Core(ISub)],
        &[Core(FAdd), Core(FSub)],
        &[Core(SDiv), Core(UDiv)],
        &[Core(SRem), Core(SMod), Core(UMod)],
        &[Core(ShiftRightLogical), Core(ShiftRightArithmetic)],
        &[Core(BitFieldSExtract), Core(BitFieldUExtract)],
        &[Core(IAddCarry), Core(ISubBorrow), Core(UMulExtended), Core(SMulExtended)],
        &[Core(SConvert), Core(UConvert)],
        &[Core(ConvertSToF), Core(ConvertUToF)],
        &[Core(ConvertFToS), Core(ConvertFToU)],
        &[Core(LogicalAnd), Core(LogicalOr)],
        &[Core(LogicalEqual), Core(LogicalNotEqual)],
        &[Core(Any), Core(All)],
        &[
            Core(IEqual), Core(INotEqual), Core(SLessThan), Core(SLessThanEqual), Core(SGreaterThan), Core(SGreaterThanEqual),
            Core(ULessThan), Core(ULessThanEqual), Core(UGreaterThan), Core(UGreaterThanEqual),
        ],
        &[
            Core(FOrdEqual), Core(FOrdNotEqual), Core(FOrdLessThan), Core(FOrdLessThanEqual), Core(FOrdGreaterThan),
            Core(FOrdGreaterThanEqual), Core(FUnordEqual), Core(FUnordNotEqual), Core(FUnordLessThan),
            Core(FUnordLessThanEqual), Core(FUnordGreaterThan), Core(FUnordGreaterThanEqual),
        ],
        &[Core(AtomicSMin), Core(AtomicSMax), Core(AtomicUMin), Core(AtomicUMax)],
        &[Glsl(SMin), Glsl(SMax), Glsl(UMin), Glsl(UMax)],
        &[Glsl(FMin), Glsl(FMax), Glsl(NMin), Glsl(NMax)],
        &[Glsl(SClamp), Glsl(UClamp)],
        &[Glsl(FClamp), Glsl(NClamp)],
        &[Glsl(FindSMsb), Glsl(FindUMsb)],
    ]
};

fn family(name: &str) -> Option<&'static [Operator]> {
    FAMILIES.iter().copied().find(|family| family.iter().any(|&it| traits::operator_name(it) == name))
}

/// The telling operations, each as the first of its family, and whether or not it is one of a specialization constant.
fn outline(entry: &Entry) -> BTreeSet<String> {
    let names = entry.operations.iter().map(|name| name.strip_prefix(traits::SPECIALIZED).unwrap_or(name));
    names.map(|name| family(name).map_or(name.into(), |family| traits::operator_name(family[0]))).collect()
}

fn innermost_frame(entry: &Entry) -> Option<&str> {
    entry.bug.signature.split_once(" < ").map(|(frame, _)| frame)
}

pub(super) struct Kinship<'a> {
    pub lab: &'a mut Lab,
    pub target: &'a Watched,
    /// Sets the rules of validity.
    pub input: &'a Input,
}

impl Kinship<'_> {
    /// `is_sharp` says that the operations of `new` hold no bystander.
    pub(super) fn have_one_cause(&mut self, new: &Entry, is_sharp: bool, old: &Entry) -> Result<bool> {
        if new.operations.is_empty() || outline(new) != outline(old) {
            return Ok(false);
        }
        let has_same_pass = new.blamed_pass == old.blamed_pass;
        Ok(match new.bug.class {
            // With the same operations it has the other's very signature once it fails in the other's pass.
            Class::WrongResult if new.operations == old.operations => {
                self.fails_like(new, old)? || self.fails_like(old, new)?
            }
            Class::WrongResult => self.fails_like(new, old)? && self.fails_like(old, new)?,
            Class::Crash if innermost_frame(new).is_some() && innermost_frame(new) == innermost_frame(old) => {
                has_same_pass || self.fails_like(new, old)? || self.fails_like(old, new)?
            }
            // The complaint is about whatever uses the value that the compiler got wrong.
            Class::InvalidOutput => is_sharp && has_same_pass && new.operations == old.operations,
            _ => false,
        })
    }

    /// Whether the smallest module of `own` fails with the operators and passes of `other`.
    fn fails_like(&mut self, own: &Entry, other: &Entry) -> Result<bool> {
        let (Some(Exhibit { case, .. }), Some(Exhibit { invocation, .. })) =
            (own.exhibit.as_deref(), other.exhibit.as_deref())
        else {
            return Ok(false);
        };
        let mut module = case.module()?;
        // A stored finding may be of another build, or another stage.
        if !self.target.invocations(&module, 0).iter().any(|it| it.name == invocation.name) {
            return Ok(false);
        }
        let is_respelt = respell(&mut module, &own.operations, &other.operations);
        // A bug about signedness shows with the operator of the other sign on the type of the other sign.
        let mirrored = is_respelt.then(|| with_other_signs(module.clone()));
        for module in [module].into_iter().chain(mirrored) {
            let case = Case { words: module.to_words(), data: case.data.clone() };
            let (bytes, feed) = (case.bytes(), Feed::from(case.inputs(&module)));
            if self.input.complaint_about(&self.lab.rules.options.validator_flags, &bytes)?.is_some() {
                continue;
            }
            let is_compared = self.lab.rules.compares(self.target);
            let expected =
                is_compared.then(|| self.lab.interpreter.of_module(&bytes, &feed, INPUT_FUEL)).transpose()?;
            let sample = Sample { module: &bytes, feed: &feed, expected: expected.as_deref() };
            let trial = self.lab.trial(self.target, invocation, sample)?;
            if trial.failure().is_some_and(|failure| failure.bug.class == own.bug.class) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Each of the `own` operations that `other` lacks becomes one of its family that `other` has. Says whether any did.
fn respell(module: &mut Module, own: &[String], other: &[String]) -> bool {
    let relative = |inst: Inst| {
        let name = Some(traits::name(module, inst)).filter(|name| own.contains(name) && !other.contains(name))?;
        let relatives = family(&name)?.iter().filter(|&&it| other.contains(&traits::operator_name(it)));
        relatives.min_by_key(|&&it| own.contains(&traits::operator_name(it))).map(|&operator| (inst, operator))
    };
    let changes: Vec<(Inst, Operator)> = traits::instructions(module).filter_map(relative).collect();
    let mut editor = Editor::new(module);
    for &(inst, operator) in &changes {
        match operator {
            Core(op) => editor.rewrite(inst, op, editor.operands(inst).to_vec()),
            Glsl(function) => editor.set_operand(inst, 1, function as u32),
        }
    }
    !changes.is_empty()
}

/// Every signed type is unsigned, and the other way round.
fn with_other_signs(mut module: Module) -> Module {
    let rewritten = |inst: Inst| match (module.op(inst), module.ty(module.result_type(inst)), module.operands(inst)) {
        (Op::TypeInt, _, &[width, signed]) => Some((inst, vec![width, signed ^ 1])),
        // The spare bits of a narrow literal follow the sign of its type.
        (Op::Constant | Op::SpecConstant, Type::Int { width: width @ ..32, signed }, &[word]) => {
            let bits = u64::from(word) & integer::mask(width);
            Some((inst, vec![if signed { bits as u32 } else { integer::signed(bits, width) as u32 }]))
        }
        _ => None,
    };
    let changes: Vec<_> = module.section(Section::Globals).filter_map(rewritten).collect();
    let mut editor = Editor::new(&mut module);
    changes.into_iter().for_each(|(inst, operands)| editor.set_operands(inst, operands));
    drop(editor);
    module
}
