//! A copy of the case that cuts are being made in.

use std::ops::{Deref, DerefMut};

use crate::exec::Data;
use crate::ir::{Editor, Func, Holds, Id, Inst, Module, NO_OPERANDS, Op, Pos, Type};

pub(super) type Cut = Box<dyn Fn(&mut Draft)>;

/// A cut that is left out if an earlier one of its group has removed `site`.
pub(super) fn cut(site: Inst, edit: impl Fn(&mut Draft) + 'static) -> Cut {
    Box::new(move |draft| {
        if draft.contains(site) {
            edit(draft);
        }
    })
}

/// Its dominators and constructs are not kept up to date.
pub(super) struct Draft<'a> {
    pub editor: Editor<'a>,
    pub data: Data,
    /// Functions whose edges have changed.
    pub rerouted: Vec<Func>,
    /// The id and type of each value that was removed while something used it.
    pub lost: Vec<(Id, Id)>,
}

impl<'a> Deref for Draft<'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Editor<'a> {
        &self.editor
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}

/// Whether a constant may have the type `ty`.
pub(super) fn has_constants(module: &Module, ty: Id) -> bool {
    module.is_type(ty) && (module.holds(ty) - Holds::LAYOUT).is_empty()
}

impl<'a> Draft<'a> {
    pub fn new(module: &'a mut Module, data: Data) -> Self {
        Self { editor: Editor::new(module), data, rerouted: Vec::new(), lost: Vec::new() }
    }

    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.bound());
        self.reserve(id);
        id
    }

    pub fn add(&mut self, at: Pos, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.insert(at, op, ty, id, operands.iter().copied());
        id
    }

    /// A type or constant with these words, which is declared if the module lacks it.
    pub fn ensure(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let found = self.declared(op, ty, operands).find(|&id| !self.is_decorated(id));
        found.unwrap_or_else(|| {
            let id = self.fresh_id();
            self.declare(op, ty, id, operands.iter().copied());
            id
        })
    }

    pub fn index(&mut self, value: u32) -> Id {
        let uint = self.ensure(Op::TypeInt, Id::NONE, &[32, 0]);
        self.ensure(Op::Constant, uint, &[value])
    }

    /// The opcode and operands of the constant that holds the next of `scalars`.
    pub fn spell_constant(&mut self, ty: Id, scalars: &mut dyn Iterator<Item = u64>) -> (Op, Vec<u32>) {
        if let Some(count) = self.element_count(ty) {
            let types: Vec<Id> = (0..count).filter_map(|index| self.element_type(ty, index)).collect();
            return (Op::ConstantComposite, types.into_iter().map(|ty| self.constant(ty, scalars).0).collect());
        }
        match (self.ty(ty), scalars.next().unwrap_or(0)) {
            (Type::Bool, 0) => (Op::ConstantFalse, Vec::new()),
            (Type::Bool, _) => (Op::ConstantTrue, Vec::new()),
            (_, bits) => (Op::Constant, self.literal(ty, bits).to_vec()),
        }
    }

    pub fn constant(&mut self, ty: Id, scalars: &mut dyn Iterator<Item = u64>) -> Id {
        let (op, operands) = self.spell_constant(ty, scalars);
        self.ensure(op, ty, &operands)
    }

    pub fn zero(&mut self, ty: Id) -> Id {
        match self.is_composite(ty) {
            true => self.ensure(Op::ConstantNull, ty, &NO_OPERANDS),
            false => self.constant(ty, &mut std::iter::empty()),
        }
    }

    /// Removes `inst`, and makes its users take `value`.
    pub fn replace(&mut self, inst: Inst, value: Id) {
        let old = self.result(inst);
        self.replace_uses(old, value, |_, _| true);
        self.remove(inst);
    }

    /// Removes `inst`. What uses it gets a zero, or is removed too, when the draft is tidied.
    pub fn discard(&mut self, inst: Inst) {
        let id = self.result(inst);
        let listings = self.entry_points().filter(|entry| entry.interface.contains(&id.0));
        let listings: Vec<_> = listings.map(|entry| (entry.inst, entry.interface.len())).collect();
        for (entry, listed) in listings {
            let (head, interface) = self.operands(entry).split_at(self.operands(entry).len() - listed);
            let kept: Vec<u32> = head.iter().chain(interface.iter().filter(|&&it| it != id.0)).copied().collect();
            self.set_operands(entry, kept);
        }
        if id.is_some() && self.uses(id).next().is_some() {
            self.lost.push((id, self.editor.result_type(inst)));
        }
        self.remove(inst);
    }

    /// Gives the block that ends in `terminator` another ending.
    pub fn reroute(&mut self, terminator: Inst, op: Op, operands: &[u32]) {
        self.rerouted.extend(self.editor.func_of(terminator));
        self.rewrite(terminator, op, operands.iter().copied());
    }
}
