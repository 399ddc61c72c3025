//! The edits of a recipe, before they are made.

use smallvec::SmallVec;
use spirv::GlslStd450Op;

use super::Stop;
use crate::catalogue::prelude::*;
use crate::facts::Facts;
use crate::ir::{Editor, Section};

type Ids = SmallVec<[Id; 4]>;
type Deferred = Box<dyn FnOnce(&mut Editor, &mut Facts)>;

pub(super) enum Change {
    Insert {
        at: Pos,
        op: Op,
        ty: Id,
        result: Id,
        operands: Ids,
    },
    /// A global variable. One that is an input is listed by every entry point in any version.
    Variable {
        id: Id,
        ty: Id,
        is_input: bool,
    },
    Decorate(Id, Decoration, Option<u32>),
    Rewrite(Inst, Op, Ids),
    /// An old instruction with new operands, which spell nothing new.
    SetOperand(Inst, Op, Ids),
    Synonym(Id, Id),
    Other(Deferred),
}

impl Change {
    pub(super) fn spell(&self, spelling: &mut Spelling) {
        match self {
            Change::Insert { op, operands, .. } | Change::Rewrite(_, op, operands) => {
                spelling.inst(*op, &operands.iter().map(|id| id.0).collect::<SmallVec<[u32; 8]>>());
            }
            Change::Decorate(_, decoration, value) => spelling.decoration(*decoration, value.as_slice()),
            Change::SetOperand(..) | Change::Variable { .. } | Change::Synonym(..) | Change::Other(_) => {}
        }
    }

    pub(super) fn make(self, Edit { ir, facts, .. }: &mut Edit) {
        match self {
            Change::Insert { at, op, ty, result, operands } => _ = ir.insert(at, op, ty, result, operands),
            Change::Variable { id, ty, is_input } => {
                ir.add_global_variable(id, ty, None);
                if is_input && ir.version() < Version(1, 4) {
                    let entries: Vec<Inst> = ir.entry_points().map(|entry| entry.inst).collect();
                    entries.into_iter().for_each(|entry| ir.push_operands(entry, [id]));
                }
            }
            Change::Decorate(id, decoration, value) => ir.decorate(id, decoration, value.as_slice()),
            Change::Rewrite(inst, op, operands) | Change::SetOperand(inst, op, operands) => {
                ir.rewrite(inst, op, operands)
            }
            Change::Synonym(a, b) => facts.add_synonym(ir, a, b),
            Change::Other(edit) => edit(ir, facts),
        }
    }
}

/// What a recipe writes to. A literal operand is passed as an [`Id`] too.
pub(in crate::catalogue) struct Draft<'a> {
    pub cx: &'a Context,
    pub m: &'a Module,
    /// Where code goes.
    pub(super) at: Pos,
    ids: &'a [u32],
    /// The ids that follow `ids` count up from here.
    more_ids: u32,
    pub(super) ids_taken: usize,
    pub(super) changes: Vec<Change>,
    pub(super) hazard: Option<Hazard>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(cx: &'a Context, ids: &'a [u32], more_ids: u32) -> Draft<'a> {
        let at = Pos::Section(Section::Globals);
        Draft { cx, m: cx.module(), at, ids, more_ids, ids_taken: 0, changes: Vec::with_capacity(16), hazard: None }
    }

    /// Sends code to just before `inst`. Until then it goes among the globals.
    pub(crate) fn before(&mut self, inst: Inst) {
        self.at = Pos::Before(inst);
    }

    /// Notes `hazard` unless `holds`.
    pub(crate) fn sound_if(&mut self, holds: bool, hazard: Hazard) {
        self.heed(require(holds, hazard));
    }

    /// Notes the hazard that a guard has found, if any.
    pub(crate) fn heed(&mut self, guard: Result<(), Hazard>) {
        self.hazard = self.hazard.or(guard.err());
    }

    /// The next fresh id.
    pub(crate) fn take_id(&mut self) -> Id {
        let (given, next) = (self.ids.get(self.ids_taken), self.more_ids.saturating_add(self.ids_taken as u32));
        self.ids_taken += 1;
        given.map_or(Id(next), Id::from)
    }

    /// Any other edit, which may add only what every module allows. It sees the module as the edits before it have left it.
    pub(crate) fn later(&mut self, edit: impl FnOnce(&mut Editor, &mut Facts) + 'static) {
        self.changes.push(Change::Other(Box::new(edit)));
    }

    fn insert(&mut self, at: Pos, op: Op, ty: Id, operands: &[Id]) -> Id {
        let result = self.take_id();
        self.changes.push(Change::Insert { at, op, ty, result, operands: operands.into() });
        result
    }

    pub(crate) fn op(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        self.insert(self.at, op, ty, operands)
    }

    /// An instruction with no result.
    pub(crate) fn effect(&mut self, op: Op, operands: &[Id]) {
        self.changes.push(Change::Insert {
            at: self.at,
            op,
            ty: Id::NONE,
            result: Id::NONE,
            operands: operands.into(),
        });
    }

    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Result<Id, Stop> {
        let set = self.glsl_import()?;
        Ok(self.op(Op::ExtInst, ty, &[&[set, Id(op as u32)], operands].concat()))
    }

    /// `value`, whose type is `from`, as the type `to` of the same size.
    pub(crate) fn cast(&mut self, value: Id, from: Id, to: Id) -> Id {
        if from == to { value } else { self.op(Op::Bitcast, to, &[value]) }
    }

    /// A declaration that is new whether or not an equal one exists.
    pub(crate) fn declare(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        self.insert(Pos::Section(Section::Globals), op, ty, operands)
    }

    /// A new global variable with no initializer.
    pub(crate) fn variable(&mut self, class: StorageClass, pointee: Id) -> Result<Id, Stop> {
        let (ty, id) = (self.pointer_type(class, pointee)?, self.take_id());
        self.changes.push(Change::Variable { id, ty, is_input: class == StorageClass::Input });
        Ok(id)
    }

    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<u32>) {
        self.changes.push(Change::Decorate(id, decoration, value));
    }

    pub(crate) fn rewrite(&mut self, inst: Inst, op: Op, operands: &[Id]) {
        self.changes.push(Change::Rewrite(inst, op, operands.into()));
    }

    pub(crate) fn set_operand(&mut self, inst: Inst, index: usize, id: Id) {
        let mut operands: Ids = self.m.operands(inst).iter().map(Id::from).collect();
        operands[index] = id;
        self.changes.push(Change::SetOperand(inst, self.m.op(inst), operands));
    }

    pub(super) fn synonym(&mut self, a: Id, b: Id) {
        self.changes.push(Change::Synonym(a, b));
    }
}
