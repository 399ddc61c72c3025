//! The search over goals, and the goals about values.

use smallvec::SmallVec;

use super::operations;
use crate::ir::{Decoration, Func, Id, Inst, Module, Op};

/// How many goals, uses and blocks one search may look at.
pub(super) const BUDGET: usize = 400;

/// Indices into a pointee.
pub(super) type Path = SmallVec<[u32; 4]>;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Goal {
    Value(Id),
    /// Whatever is written to this part of the pointee, through the pointer or one derived from it, is defined.
    Writes(Id, Path),
    /// [`Goal::Writes`] holds for a variable or parameter, and for all that a parameter may stand for.
    Origins(Id, Path),
    /// This part of a variable or parameter has been written on every path to the instruction.
    Filled(Id, Path, Inst),
}

/// Its methods return `None` where the proof fails.
pub(super) struct Search<'a> {
    pub m: &'a Module,
    pub budget: usize,
    /// The goals raised so far. The budget keeps these lists short.
    pub seen_values: SmallVec<[Id; 64]>,
    pub seen_others: SmallVec<[Goal; 16]>,
    /// Whether any goal so far has a hash of this remainder. If none has, the lists need no search.
    pub seen_hashes: [u64; 8],
    pub pending: SmallVec<[Goal; 16]>,
    /// Stores that have filled a part of a root for one load, and may well do so for the next.
    pub fillers: SmallVec<[(Id, Path, Inst); 4]>,
}

pub(super) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

impl<'a> Search<'a> {
    pub(super) fn new(m: &'a Module) -> Search<'a> {
        Search {
            m,
            budget: BUDGET,
            seen_values: SmallVec::new(),
            seen_others: SmallVec::new(),
            seen_hashes: [0; 8],
            pending: SmallVec::new(),
            fillers: SmallVec::new(),
        }
    }

    pub(super) fn prove(&mut self, start: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        start(self).and_then(|()| self.finish()).is_some()
    }

    pub(super) fn finish(&mut self) -> Option<()> {
        while let Some(goal) = self.pending.pop() {
            match goal {
                Goal::Value(id) => self.value(id),
                Goal::Writes(pointer, path) => self.writes(pointer, &path),
                Goal::Origins(root, path) => self.origins(root, path),
                Goal::Filled(root, path, at) => self.filled(root, &path, at),
            }?;
        }
        Some(())
    }

    pub(super) fn spend(&mut self) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        Some(())
    }

    /// Notes `hash`, and says whether one like it has been noted before.
    pub(super) fn may_have_seen(&mut self, hash: usize) -> bool {
        let (word, bit) = (&mut self.seen_hashes[hash / 64 % 8], 1 << (hash % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    }

    pub(super) fn raise_value(&mut self, id: Id) -> Option<()> {
        let is_known = self.m.def_op(id) == Some(Op::Constant)
            || self.may_have_seen(id.0 as usize) && self.seen_values.contains(&id);
        if !is_known {
            self.seen_values.push(id);
            self.pending.push(Goal::Value(id));
        }
        self.spend()
    }

    pub(super) fn raise(&mut self, goal: Goal) -> Option<()> {
        let hash = match &goal {
            Goal::Value(id) => return self.raise_value(*id),
            Goal::Writes(id, _) => id.0 as usize + 128,
            Goal::Origins(id, _) => id.0 as usize + 256,
            Goal::Filled(id, _, at) => id.0 as usize + 37 * at.index(),
        };
        if !(self.may_have_seen(hash) && self.seen_others.contains(&goal)) {
            self.seen_others.push(goal.clone());
            self.pending.push(goal);
        }
        self.spend()
    }

    pub(super) fn raise_values(&mut self, ids: impl IntoIterator<Item = Id>) -> Option<()> {
        ids.into_iter().try_for_each(|id| self.raise_value(id))
    }

    pub(super) fn value(&mut self, id: Id) -> Option<()> {
        let m = self.m;
        let inst = m.def(id).filter(|&inst| !m.is_opaque(inst))?;
        match m.op(inst) {
            Op::Variable | Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => Some(()),
            Op::Load => self.contents(m.operand(inst, 0), &[], inst),
            Op::Phi => {
                let may_be_taken = |from| m.block(from).is_some_and(|from| m.is_reachable(from));
                self.raise_values(m.phi_pairs(inst).filter(|&(_, from)| may_be_taken(from)).map(|(value, _)| value))
            }
            Op::FunctionParameter => self.raise_values(arguments(m, inst)?.map(|(argument, _)| argument)),
            Op::FunctionCall => self.returns(m.callee(inst)?),
            _ => {
                require(operations::keeps_defined(m, inst))?;
                self.raise_values(operations::inputs(m, inst))
            }
        }
    }

    pub(super) fn returns(&mut self, func: Func) -> Option<()> {
        let m = self.m;
        m.entry_block(func)?;
        m.notable(func).iter().try_for_each(|&inst| match m.op(inst) {
            Op::ReturnValue => self.raise_value(m.operand(inst, 0)),
            _ => self.spend(),
        })
    }
}

/// What each call passes for `parameter`, and the call; or `None` if the function can be called from outside.
pub(super) fn arguments(m: &Module, parameter: Inst) -> Option<impl Iterator<Item = (Id, Inst)>> {
    let func = m.func_of(parameter)?;
    require(!m.has_decoration(m.func_id(func), Decoration::LinkageAttributes) && !m.is_entry_point(func))?;
    let position = m.parameters(func).position(|other| other == parameter)?;
    Some(m.calls_to(func).map(move |call| (m.operand(call, position + 1), call)))
}
