//! Finds out whether two reduced failures with different signatures are forms of one bug.
//!
//! A wrong rule is mostly written once for several operators, and a helper that is wrong serves several passes. So each
//! smallest module is given the other's operators and passes. If both still fail, they are taken for one bug. Two bugs can
//! pass that test too, which is why a finding keeps each of its forms.

use std::collections::BTreeSet;

use anyhow::Result;

use super::entry::Entry;
use super::lab::Lab;
use super::suspect::Suspect;
use super::{masking, traits};
use crate::arithmetic::Operator::{self, Core, Glsl};
use crate::arithmetic::integer;
use crate::hunt::bug::Class;
use crate::ir::{Editor, Inst, Module, Op, Section, Type};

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

pub(super) struct Kinship<'a> {
    pub lab: &'a mut Lab,
    pub suspect: &'a Suspect<'a>,
    /// What `suspect` has been reduced to.
    pub new: &'a Entry,
    /// Its operations hold no bystander.
    pub is_sharp: bool,
}

impl Kinship<'_> {
    pub(super) fn is_form_of(&mut self, old: &Entry) -> Result<bool> {
        let is_kin = self.differs_in_bystanders(old)? || self.has_the_same_rule(old)?;
        Ok(is_kin && old.is_present(self.lab, self.suspect.target)?)
    }

    /// Where control flow is the bug, reduction leaves some of what steers it, and not the same each time.
    fn differs_in_bystanders(&mut self, old: &Entry) -> Result<bool> {
        let new = self.new;
        let [smaller, larger] = if new.operations.len() < old.operations.len() { [new, old] } else { [old, new] };
        let is_alike =
            self.suspect.is_vague && old.bug.is_one_of(&self.suspect.bug) && old.blamed_pass == new.blamed_pass;
        let (shared, extra): (Vec<_>, Vec<_>) =
            larger.operations.iter().cloned().partition(|it| smaller.operations.contains(it));
        // A whole construct is no bystander: the reducer could have removed it.
        let needs_more = extra.iter().any(|it| matches!(&**it, "OpLoopMerge" | "OpSwitch" | "OpFunctionCall"));
        if self.is_sharp || needs_more || !is_alike || shared.is_empty() || shared.len() < smaller.operations.len() {
            return Ok(false);
        }
        match larger.minimal.as_ref().and_then(|minimal| masking::without(&minimal.bytes, &extra)) {
            _ if new.blamed_pass.is_some() => Ok(true),
            Some(masked) => larger.fails_as(self.lab, self.suspect.target, &masked, &larger.invocation),
            None => Ok(false),
        }
    }

    fn has_the_same_rule(&mut self, old: &Entry) -> Result<bool> {
        let new = self.new;
        if new.operations.is_empty() || outline(new) != outline(old) {
            return Ok(false);
        }
        let (has_same_pass, frame) = (new.blamed_pass == old.blamed_pass, new.bug.innermost_frame());
        Ok(match new.bug.class {
            // With the same operations it has the other's very signature once it fails in the other's pass.
            Class::WrongResult if new.operations == old.operations => {
                self.fails_like(new, old)? || self.fails_like(old, new)?
            }
            Class::WrongResult => self.fails_like(new, old)? && self.fails_like(old, new)?,
            Class::Crash if frame.is_some() && frame == old.bug.innermost_frame() => {
                has_same_pass || self.fails_like(new, old)? || self.fails_like(old, new)?
            }
            // The complaint is about whatever uses the value that the compiler got wrong.
            Class::InvalidOutput => self.is_sharp && has_same_pass && new.operations == old.operations,
            _ => false,
        })
    }

    /// Whether the smallest module of `own` fails with the operators and passes of `other`, which must change something.
    fn fails_like(&mut self, own: &Entry, other: &Entry) -> Result<bool> {
        let (Some(minimal), Some(_)) = (&own.minimal, &other.minimal) else { return Ok(false) };
        let mut module = minimal.ir().clone();
        let is_respelt = respell(&mut module, &own.operations, &other.operations);
        if !is_respelt && own.blamed_pass == other.blamed_pass {
            return Ok(false);
        }
        // A bug about signedness shows with the operator of the other sign on the type of the other sign.
        let mirrored = is_respelt.then(|| with_other_signs(module.clone()));
        for module in [module].into_iter().chain(mirrored) {
            if own.fails_as(self.lab, self.suspect.target, &module.to_bytes(), &other.invocation)? {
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
