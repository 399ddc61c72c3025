//! Turns the numbers in a message into things of the module, or into the reason why they are not.

use smallvec::SmallVec;

use super::Context;
use super::verdict::{Reject, require};
use crate::analysis::decorations::is_only_for_storing;
use crate::ir::{Block, EntryPoint, Func, Holds, Id, Inst, MAX_BOUND, Op, Type, limits};
use crate::proto;

fn all_different(ids: &mut [Id]) -> Result<(), Reject> {
    // Fuzzing hands them out in order.
    if ids.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    ids.sort_unstable();
    ids.windows(2).try_for_each(|pair| require(pair[0] != pair[1], Reject::NotFresh(pair[0])))
}

impl Context {
    /// An id that has no definition now and is within SPIR-V's limit.
    pub(crate) fn fresh(&self, id: impl Into<Id>) -> Result<Id, Reject> {
        let id = id.into();
        require((1..MAX_BOUND).contains(&id.0) && self.module().def(id).is_none(), Reject::NotFresh(id))?;
        Ok(id)
    }

    /// Requires that the ids are all fresh and all different.
    pub(crate) fn all_fresh(&self, ids: impl IntoIterator<Item = impl Into<Id>>) -> Result<(), Reject> {
        let mut checked = SmallVec::<[Id; 16]>::new();
        ids.into_iter().try_for_each(|id| self.fresh(id).map(|id| checked.push(id)))?;
        all_different(&mut checked)
    }

    /// The instruction that defines `id`.
    pub(crate) fn def(&self, id: impl Into<Id>) -> Result<Inst, Reject> {
        let id = id.into();
        self.module().def(id).ok_or(Reject::Undefined(id))
    }

    pub(crate) fn block(&self, label: impl Into<Id>) -> Result<Block, Reject> {
        let label = label.into();
        self.module().block(label).ok_or(Reject::NotA(label, "a block"))
    }

    /// A function that has a body.
    pub(crate) fn func(&self, id: impl Into<Id>) -> Result<Func, Reject> {
        let (id, module) = (id.into(), self.module());
        module.func(id).filter(|&func| module.entry_block(func).is_some()).ok_or(Reject::NotA(id, "a function"))
    }

    /// Any type but a function type.
    pub(crate) fn non_function_type(&self, id: impl Into<Id>) -> Result<Id, Reject> {
        let id = id.into();
        let is_other = matches!(self.module().ty(id), Type::Absent | Type::Function { .. });
        require(!is_other, Reject::NotA(id, "a type of values")).map(|()| id)
    }

    /// Requires that values of `ty` may be computed with, and not just stored.
    pub(crate) fn computable(&self, ty: Id) -> Result<(), Reject> {
        require(!self.module().holds(ty).contains(Holds::STORAGE_ONLY), Reject::Rule(ty, "may only be stored"))
    }

    /// Requires that this many more variables are within SPIR-V's limits, also on the length of an entry point.
    pub(crate) fn room_for_variables(&self, globals: usize, locals: usize) -> Result<(), Reject> {
        let m = self.module();
        let fits = |entry: EntryPoint| m.operands(entry.inst).len() + globals <= limits::OPERANDS + 2;
        require(
            globals == 0 || m.entry_points().all(fits),
            Reject::Missing("room in the interface of an entry point"),
        )?;
        let has_room = (globals == 0 || m.global_variables() + globals <= limits::GLOBAL_VARIABLES)
            && (locals == 0 || m.local_variables() + locals <= limits::LOCAL_VARIABLES);
        require(has_room, Reject::Missing("room for more variables"))
    }

    /// The type of the value `id`, which is not void.
    pub(crate) fn type_of(&self, id: impl Into<Id>) -> Result<Id, Reject> {
        let (id, module) = (id.into(), self.module());
        self.def(id)?;
        module.type_of(id).filter(|&ty| module.def_op(ty) != Some(Op::TypeVoid)).ok_or(Reject::NotA(id, "a value"))
    }

    /// The type of a value that may get a new use.
    fn type_to_use(&self, id: Id) -> Result<Id, Reject> {
        let ty = self.type_of(id)?;
        require(!is_only_for_storing(self.module(), id), Reject::Rule(id, "may have no other kind of use")).map(|()| ty)
    }

    /// A value of exactly the type `ty`, for a new use.
    pub(crate) fn value_of_type(&self, id: impl Into<Id>, ty: Id) -> Result<Id, Reject> {
        let id = id.into();
        require(self.type_to_use(id)? == ty, Reject::WrongType(id, ty)).map(|()| id)
    }

    /// The type of the value `id`, which a new instruction before `at` may use.
    pub(crate) fn type_at(&self, id: impl Into<Id>, at: Inst) -> Result<Id, Reject> {
        let id = id.into();
        let ty = self.type_to_use(id)?;
        require(self.module().is_available_before(id, at), Reject::Unavailable(id)).map(|()| ty)
    }
}

/// A message's list of pairs as a map, sorted by key. Where a key is repeated, the last entry counts.
pub(crate) struct IdPairs(SmallVec<[(Id, Id); 8]>);

impl IdPairs {
    pub(crate) fn new(pairs: &[proto::UInt32Pair]) -> IdPairs {
        let mut entries = SmallVec::with_capacity(pairs.len());
        pairs.iter().for_each(|pair| entries.push((Id(pair.first), Id(pair.second))));
        if !pairs.is_sorted_by(|a, b| a.first < b.first) {
            entries.reverse();
            entries.sort_by_key(|&(key, _)| key);
            entries.dedup_by_key(|&mut (key, _)| key);
        }
        IdPairs(entries)
    }

    pub(crate) fn get(&self, key: Id) -> Option<Id> {
        self.0.binary_search_by_key(&key, |&(key, _)| key).ok().map(|index| self.0[index].1)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (Id, Id)> + Clone {
        self.0.iter().copied()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = Id> + Clone {
        self.iter().map(|(_, value)| value)
    }
}

/// Pairs for a message.
pub(crate) fn pairs(entries: impl IntoIterator<Item = (impl Into<u32>, impl Into<u32>)>) -> Vec<proto::UInt32Pair> {
    entries
        .into_iter()
        .map(|(first, second)| proto::UInt32Pair { first: first.into(), second: second.into() })
        .collect()
}
