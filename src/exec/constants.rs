//! The values of a module's integer constants, once it is specialized.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::job::SpecConstant;
use crate::arithmetic::integer::mask;
use crate::arithmetic::{Kind, Operation};
use crate::ir::{Decoration, Id, Inst, Module, Op, Section, Type};

/// An insertion copies its composite, so it is followed only into small ones.
const MAX_INSERTED_INTO: u32 = 256;

pub(crate) struct Constants<'module> {
    pub module: &'module Module,
    /// Bits by `SpecId`.
    given: BTreeMap<u32, u64>,
    /// Few modules need these.
    values: OnceCell<FxHashMap<Id, Known>>,
}

#[derive(Clone)]
enum Known {
    Bits(u64),
    Parts(Rc<[Option<Known>]>),
    /// A scalar or a composite.
    Null,
}

impl Known {
    fn bits(&self) -> Option<u64> {
        match self {
            Self::Bits(bits) => Some(*bits),
            Self::Parts(_) => None,
            Self::Null => Some(0),
        }
    }

    /// A scalar stands for each of its lanes.
    fn part(&self, index: u32) -> Option<&Self> {
        if let Self::Parts(parts) = self { parts.get(index as usize)?.as_ref() } else { Some(self) }
    }

    fn at(&self, path: &[u32]) -> Option<&Self> {
        path.iter().try_fold(self, |known, index| known.part(*index))
    }
}

impl<'module> Constants<'module> {
    pub fn new(module: &'module Module, given: BTreeMap<u32, u64>) -> Self {
        Self { module, given, values: OnceCell::new() }
    }

    /// For a module as a job specializes it.
    pub fn with(module: &'module Module, specialized: &[SpecConstant]) -> Self {
        Self::new(module, specialized.iter().map(|it| (it.id, it.bits)).collect())
    }

    /// The given constants that the module declares.
    pub fn specialized(&self) -> Vec<SpecConstant> {
        let globals = self.module.section(Section::Globals).take_while(|_| !self.given.is_empty());
        let all = globals.filter_map(|inst| self.given_for(self.module.result(inst))).map(|it| (it.id, it));
        all.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    fn given_for(&self, constant: Id) -> Option<SpecConstant> {
        let id = *self.module.decoration(constant, Decoration::SpecId)?.first()?;
        let bits = *self.given.get(&id)?;
        Some(match self.module.value_type(constant) {
            Type::Int { width: width @ 8..=64, .. } | Type::Float { width: width @ 8..=64 } => {
                SpecConstant { id, size: width as usize / 8, bits: bits & mask(width) }
            }
            _ => SpecConstant { id, size: 4, bits: (bits != 0).into() },
        })
    }

    /// The length of a sized array type.
    pub fn array_length(&self, ty: Id) -> Result<u32, String> {
        let length = self.module.def(ty).and_then(|inst| self.value(self.module.operand(inst, 1), &[]));
        length.ok_or_else(|| format!("the runner cannot work out the length of the array type {ty}"))
    }

    /// An integer constant, or the part of a composite one at `path`, if it fits 32 bits.
    pub fn value(&self, id: Id, path: &[u32]) -> Option<u32> {
        let evaluated = || self.values.get_or_init(|| self.evaluate_all()).get(&id)?.at(path)?.bits();
        self.module.constant_int(id).or_else(evaluated)?.try_into().ok()
    }

    fn evaluate_all(&self) -> FxHashMap<Id, Known> {
        let mut values = FxHashMap::default();
        for inst in self.module.section(Section::Globals) {
            if let Some(known) = self.evaluate(inst, &values) {
                values.insert(self.module.result(inst), known);
            }
        }
        values
    }

    fn evaluate(&self, inst: Inst, values: &FxHashMap<Id, Known>) -> Option<Known> {
        let (module, ty) = (self.module, self.module.result_type(inst));
        if let Some(given) = self.given_for(module.result(inst)) {
            return Some(Known::Bits(given.bits));
        }
        Some(match (module.op(inst), module.operands(inst)) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Known::Bits(1),
            (Op::ConstantNull | Op::ConstantFalse | Op::SpecConstantFalse, _) => Known::Null,
            (Op::Constant | Op::SpecConstant, words) => {
                let bits = words.iter().rfold(0, |bits, word| bits << 32 | u64::from(*word));
                Known::Bits(bits & mask(self.kind(ty)?.width()))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                Known::Parts(parts.iter().map(|part| values.get(&Id(*part)).cloned()).collect())
            }
            (Op::SpecConstantOp, [op, operands @ ..]) => self.operate(Op::from_u32(*op)?, ty, operands, values)?,
            _ => return None,
        })
    }

    fn operate(&self, op: Op, ty: Id, operands: &[u32], values: &FxHashMap<Id, Known>) -> Option<Known> {
        let module = self.module;
        let value = |id: &u32| values.get(&Id(*id));
        let by_lane = |lane: &dyn Fn(u32) -> Option<Known>| match module.ty(ty) {
            Type::Vector { count: count @ ..=16, .. } => Some(Known::Parts((0..count).map(lane).collect())),
            _ => lane(0),
        };
        match (op, operands) {
            (Op::CompositeExtract, [composite, path @ ..]) => value(composite)?.at(path).cloned(),
            (Op::CompositeInsert, [part, composite, path @ ..]) => self.insert(ty, value(composite), path, value(part)),
            (Op::VectorShuffle, [first, second, lanes @ ..]) => {
                let (_, count) = module.lanes(module.type_of(Id(*first))?);
                by_lane(&|lane| match *lanes.get(lane as usize)? {
                    index if index < count => value(first)?.part(index).cloned(),
                    index => value(second)?.part(index - count).cloned(),
                })
            }
            (Op::Select, [condition, yes, no]) => match value(condition)?.bits() {
                Some(bits) => value(if bits == 0 { no } else { yes }).cloned(),
                None => by_lane(&|lane| {
                    let chosen = if value(condition)?.part(lane)?.bits()? == 0 { no } else { yes };
                    value(chosen)?.part(lane).cloned()
                }),
            },
            _ => {
                let operand = self.kind(module.type_of(Id(*operands.first()?))?)?;
                let operation =
                    Operation::new(op, operand, self.kind(ty)?).filter(|it| it.arity() == operands.len())?;
                by_lane(&|lane| {
                    let mut bits = [0; 4];
                    for (bits, operand) in bits.iter_mut().zip(operands) {
                        *bits = value(operand)?.part(lane)?.bits()?;
                    }
                    operation.on_bits(bits).ok().map(Known::Bits)
                })
            }
        }
    }

    fn insert(&self, ty: Id, into: Option<&Known>, path: &[u32], part: Option<&Known>) -> Option<Known> {
        let Some((place, rest)) = path.split_first() else { return part.cloned() };
        let count = self.module.element_count(ty).filter(|count| *count <= MAX_INSERTED_INTO)?;
        let parts = (0..count).map(|index| {
            let old = into.and_then(|into| into.part(index));
            if index == *place {
                self.insert(self.module.element_type(ty, index)?, old, rest, part)
            } else {
                old.cloned()
            }
        });
        Some(Known::Parts(parts.collect()))
    }

    /// Of an integer or a boolean, or of a vector's components.
    fn kind(&self, ty: Id) -> Option<Kind> {
        match self.module.ty(self.module.lanes(ty).0) {
            Type::Bool => Some(Kind::Bool),
            Type::Int { width: width @ (8 | 16 | 32 | 64), .. } => Some(Kind::Int(width as u8)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    fn length(declarations: &str, given: &[(u32, u64)]) -> Option<u32> {
        let case = Case::new(&format!(
            "OpCapability Int64 | OpDecorate %a SpecId 7 | %a = OpSpecConstant %int -8
             {declarations} | %array = OpTypeArray %float %length"
        ));
        Constants::new(case.module(), given.iter().copied().collect()).array_length(case.id("array")).ok()
    }

    #[test]
    fn a_length_follows_each_sort_of_operation() {
        let divided = "%length = OpSpecConstantOp %int SDiv %a %int_n2";
        assert_eq!(length(divided, &[]), Some(4));
        assert_eq!(length(divided, &[(7, -20_i64 as u64)]), Some(10));
        assert_eq!(length("%length = OpSpecConstantOp %int SDiv %a %int_0", &[]), None);
        let shifted = "%b = OpSpecConstantOp %int ShiftRightArithmetic %a %int_1
                       %c = OpSpecConstantOp %long SConvert %b | %length = OpSpecConstantOp %long SNegate %c";
        assert_eq!(length(shifted, &[]), Some(4));
        let vectors = "%v = OpSpecConstantOp %v2int CompositeInsert %a %null_v2int 1
                       %w = OpSpecConstantOp %v2int VectorShuffle %v %v 3 0
                       %less = OpSpecConstantOp %v2bool SLessThan %w %v | %x = OpSpecConstantOp %v2int IMul %w %w
                       %y = OpSpecConstantOp %v2int Select %less %x %v
                       %length = OpSpecConstantOp %int CompositeExtract %y 0";
        assert_eq!(length(vectors, &[]), Some(64));
    }
}
