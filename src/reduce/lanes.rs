//! Cuts that narrow vector code to the one lane that matters.

use rustc_hash::FxHashMap;
use spirv::GlslStd450Op;

use super::draft::{Cut, Draft, cut, has_constants};
use super::view::View;
use crate::ir::grammar::ExtSet;
use crate::ir::{Id, Inst, Module, Op, Pos, Type, opcodes};

/// How far above its use an expression is narrowed in one cut.
const MAX_DEPTH: usize = 32;

/// Whether `inst` computes each lane from the same lane of its operands, and would take scalars too.
fn is_lanewise(module: &Module, inst: Inst) -> bool {
    use Op::*;
    let count = module.lanes(module.result_type(inst)).1;
    let lanes = |id| module.type_of(id).map_or(1, |ty| module.lanes(ty).1);
    let mut operands = module.id_operands(inst).map(|(_, id)| lanes(id));
    let ranges =
        [ConvertFToU..=QuantizeToF16, SNegate..=FMod, IsNan..=FUnordGreaterThanEqual, ShiftRightLogical..=BitCount];
    let is_simple = match module.ext_inst(inst) {
        Some((ExtSet::Glsl, number)) => {
            use GlslStd450Op::*;
            let ranges = [Round..=InverseSqrt, FMin..=Fma, Ldexp..=Ldexp, FindILsb..=FindUMsb, NMin..=NClamp];
            ranges.iter().any(|range| (*range.start() as u32..=*range.end() as u32).contains(&number))
        }
        _ => ranges.iter().chain(&[Bitcast..=Bitcast, CopyObject..=CopyObject]).any(|it| it.contains(&module.op(inst))),
    };
    is_simple && operands.clone().any(|it| it == count) && operands.all(|it| it == count || it == 1)
}

struct Narrower<'d, 'a> {
    draft: &'d mut Draft<'a>,
    done: FxHashMap<(Id, u32), Id>,
}

impl Narrower<'_, '_> {
    /// A pointer, made ahead of `user`, to one lane of the vector at `pointer`.
    fn pointer(&mut self, pointer: Id, lane: u32, user: Inst) -> Option<Id> {
        let draft = &mut *self.draft;
        let (class, vector) = draft.pointer(pointer)?;
        let ty = draft.ensure(Op::TypePointer, Id::NONE, &[class as u32, draft.lanes(vector).0.0]);
        let chain = draft.def(pointer).filter(|&def| opcodes::is_access_chain(draft.op(def)));
        let mut operands = chain.map_or(vec![pointer.0], |chain| draft.operands(chain).to_vec());
        operands.push(draft.index(lane).0);
        Some(self.draft.add(Pos::Before(user), Op::AccessChain, ty, &operands))
    }

    /// One lane of `value` as a scalar that `user` can take.
    fn lane(&mut self, value: Id, lane: u32, user: Inst, depth: usize) -> Id {
        let Type::Vector { component, .. } = self.draft.value_type(value) else { return value };
        if let Some(&known) = self.done.get(&(value, lane)) {
            return known;
        }
        let def = self.draft.def(value).filter(|_| depth < MAX_DEPTH);
        match def.and_then(|def| self.remade(def, lane, component, depth + 1)) {
            Some(scalar) => *self.done.entry((value, lane)).or_insert(scalar),
            None => self.draft.add(Pos::Before(user), Op::CompositeExtract, component, &[value.0, lane]),
        }
    }

    /// The scalar twin of `def`, beside it.
    fn remade(&mut self, def: Inst, lane: u32, scalar: Id, depth: usize) -> Option<Id> {
        let (op, mut operands) = (self.draft.op(def), self.draft.operands(def).to_vec());
        let mut among = |parts: &[u32], mut lane: u32| {
            for part in parts.iter().map(Id::from) {
                match lane.checked_sub(self.draft.lanes(self.draft.type_of(part)?).1) {
                    Some(rest) => lane = rest,
                    None => return Some(self.lane(part, lane, def, depth)),
                }
            }
            None
        };
        match op {
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => among(&operands, lane),
            Op::VectorShuffle => among(&operands[..2], operands[2 + lane as usize]),
            Op::CompositeInsert if operands[2] == lane => Some(Id(operands[0])),
            Op::CompositeInsert => among(&operands[1..2], lane),
            Op::ConstantNull => has_constants(self.draft, scalar).then(|| self.draft.zero(scalar)),
            Op::Load => {
                operands[0] = self.pointer(Id(operands[0]), lane, def)?.0;
                Some(self.draft.add(Pos::Before(def), op, scalar, &operands))
            }
            _ if is_lanewise(self.draft, def) => {
                for (index, operand) in self.draft.id_operands(def).collect::<Vec<_>>() {
                    operands[index] = self.lane(operand, lane, def, depth).0;
                }
                Some(self.draft.add(Pos::Before(def), op, scalar, &operands))
            }
            _ => None,
        }
    }
}

fn narrowing(site: Inst, edit: impl Fn(&mut Narrower) -> Option<()> + 'static) -> Cut {
    cut(site, move |draft| _ = edit(&mut Narrower { draft, done: FxHashMap::default() }))
}

/// The lane that is extracted is computed by itself.
pub(super) fn narrow_extracts(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let is_of_vector = |&inst: &Inst| {
        module.op(inst) == Op::CompositeExtract
            && matches!(module.value_type(module.operand(inst, 0)), Type::Vector { .. })
    };
    let narrow = |extract| {
        narrowing(extract, move |narrower| {
            let draft = &narrower.draft;
            let (vector, lane) = (draft.def(draft.operand(extract, 0))?, draft.operand(extract, 1).0);
            let scalar = narrower.remade(vector, lane, draft.result_type(extract), 0)?;
            narrower.draft.replace(extract, scalar);
            Some(())
        })
    };
    view.code().filter(is_of_vector).map(narrow).collect()
}

/// A store of a vector stores lane number `LANE` only.
pub(super) fn narrow_stores<const LANE: u32>(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let has_lane = |&inst: &Inst| {
        module.op(inst) == Op::Store
            && matches!(module.value_type(module.operand(inst, 1)), Type::Vector { count, .. } if LANE < count)
    };
    let narrow = |store| {
        narrowing(store, move |narrower| {
            let pointer = narrower.pointer(narrower.draft.operand(store, 0), LANE, store)?;
            let value = narrower.lane(narrower.draft.operand(store, 1), LANE, store, 0);
            narrower.draft.set_operand(store, 0, pointer);
            narrower.draft.set_operand(store, 1, value);
            Some(())
        })
    };
    view.code().filter(has_lane).map(narrow).collect()
}
