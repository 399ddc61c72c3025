//! The goals about memory. What is read is defined if all that is ever written there is, and something has been.

use smallvec::SmallVec;

use super::operations::is_supplied;
use super::search::{Goal, Path, Search, arguments, require};
use crate::ir::{HandleSet, Id, Inst, Module, Op, StorageClass, opcodes};

/// An index that is not a constant.
const ANY: u32 = u32::MAX;

/// A composite with at most this many elements may be filled one element at a time.
const FEW_ELEMENTS: u32 = 8;

/// The indices that an access chain or a copy adds to its first operand.
fn indices(m: &Module, inst: Inst) -> impl Iterator<Item = u32> {
    let value = |word: &u32| m.constant_int(word.into()).and_then(|bits| bits.try_into().ok());
    m.operands(inst)[1..].iter().map(move |word| value(word).unwrap_or(ANY))
}

fn derives_pointer(op: Op) -> bool {
    opcodes::is_access_chain(op) || op == Op::CopyObject
}

impl Search<'_> {
    /// This part of what `pointer` refers to is defined directly before `at`.
    pub(super) fn contents(&mut self, pointer: Id, part: &[u32], at: Inst) -> Option<()> {
        match self.m.pointer(pointer)?.0 {
            class if is_supplied(class) => Some(()),
            StorageClass::Function | StorageClass::Private => {
                let (root, path) = self.locate(pointer, part)?;
                self.raise(Goal::Origins(root, path.clone()))?;
                self.raise(Goal::Filled(root, path, at))
            }
            _ => None,
        }
    }

    /// The variable or parameter that `pointer` is derived from, and the path from it to `part` of the pointee.
    fn locate(&mut self, mut pointer: Id, part: &[u32]) -> Option<(Id, Path)> {
        let (m, mut path) = (self.m, part.iter().copied().collect::<Path>());
        loop {
            self.spend()?;
            let inst = m.def(pointer)?;
            if matches!(m.op(inst), Op::Variable | Op::FunctionParameter) {
                return Some((pointer, path));
            }
            require(derives_pointer(m.op(inst)))?;
            path = indices(m, inst).chain(path).collect();
            pointer = m.operand(inst, 0);
        }
    }

    pub(super) fn origins(&mut self, root: Id, path: Path) -> Option<()> {
        let m = self.m;
        let inst = m.def(root)?;
        if m.op(inst) == Op::Variable {
            self.raise_values(m.id_operands(inst).map(|(_, initializer)| initializer))?;
        } else {
            for (argument, _) in arguments(m, inst)? {
                let (root, path) = self.locate(argument, &path)?;
                self.raise(Goal::Origins(root, path))?;
            }
        }
        self.raise(Goal::Writes(root, path))
    }

    pub(super) fn writes(&mut self, pointer: Id, path: &[u32]) -> Option<()> {
        let m = self.m;
        for found in m.uses(pointer) {
            self.spend()?;
            let inst = found.inst;
            match (m.op(inst), found.operand?) {
                (Op::Load | Op::EntryPoint, _) | (Op::CopyMemory, 1) => {}
                (Op::Store, 0) => self.raise_value(m.operand(inst, 1))?,
                (Op::CopyMemory, 0) => self.contents(m.operand(inst, 1), path, inst)?,
                (Op::FunctionCall, index) => {
                    let callee = m.callee(inst).filter(|&callee| m.entry_block(callee).is_some())?;
                    let parameter = m.parameters(callee).nth(index.checked_sub(1)?)?;
                    self.raise(Goal::Writes(m.result(parameter), path.into()))?;
                }
                (op, 0) if derives_pointer(op) => {
                    if indices(m, inst).zip(path).all(|(a, &b)| a == b || a == ANY || b == ANY) {
                        let rest = path.get(m.operands(inst).len() - 1..).unwrap_or_default();
                        self.raise(Goal::Writes(m.result(inst), rest.into()))?;
                    }
                }
                _ => require(m.is_non_semantic(inst))?,
            }
        }
        Some(())
    }

    /// A Private variable needs an initializer or a store in the same function: a new call could come before a store
    /// in a caller.
    pub(super) fn filled(&mut self, root: Id, path: &[u32], at: Inst) -> Option<()> {
        let m = self.m;
        let inst = m.def(root)?;
        if m.op(inst) == Op::Variable && m.operand(inst, 1).is_some() || self.is_stored_before(root, path, at)? {
            return Some(());
        }
        if m.op(inst) == Op::FunctionParameter {
            return arguments(m, inst)?.try_for_each(|(argument, call)| {
                let (root, path) = self.locate(argument, path)?;
                self.raise(Goal::Filled(root, path, call))
            });
        }
        // Fill in the first index that is open, or else add one.
        let open = path.iter().position(|&index| index == ANY).unwrap_or(path.len());
        let composite = m.walk_type(m.pointer(root)?.1, &path[..open])?;
        (0..m.element_count(composite).filter(|&count| count <= FEW_ELEMENTS)?).try_for_each(|element| {
            let rest = path.iter().skip(open + 1).copied();
            self.raise(Goal::Filled(root, path[..open].iter().copied().chain([element]).chain(rest).collect(), at))
        })
    }

    /// Whether every path through the function to `at` overwrites all of this part of `root`.
    fn is_stored_before(&mut self, root: Id, path: &[u32], at: Inst) -> Option<bool> {
        let m = self.m;
        if self.fillers.iter().any(|(of, part, store)| *of == root && **part == *path && m.inst_dominates(*store, at)) {
            return Some(true);
        }
        let mut storing = SmallVec::<[_; 8]>::new();
        let mut pointers = SmallVec::<[_; 8]>::from_elem((root, path), 1);
        while let Some((pointer, part)) = pointers.pop() {
            for inst in m.uses(pointer).filter(|found| found.operand == Some(0)).map(|found| found.inst) {
                self.spend()?;
                if matches!(m.op(inst), Op::Store | Op::CopyMemory) {
                    if m.inst_dominates(inst, at) {
                        self.fillers.push((root, path.into(), inst));
                        return Some(true);
                    }
                    storing.extend(m.block_of(inst));
                } else if derives_pointer(m.op(inst))
                    && let Some((head, rest)) = part.split_at_checked(m.operands(inst).len() - 1)
                    && indices(m, inst).zip(head).all(|(a, &b)| a == b && a != ANY)
                {
                    pointers.push((m.result(inst), rest));
                }
            }
        }
        if storing.is_empty() {
            return Some(false);
        }
        let (mut blocks, mut seen) = (vec![m.block_of(at)?], HandleSet::default());
        while let Some(block) = blocks.pop() {
            self.spend()?;
            if m.idom(block).is_none() {
                return Some(false);
            }
            let is_open = |from: &_| m.is_reachable(*from) && !storing.contains(from) && seen.insert(*from);
            blocks.extend(m.incoming(block).filter(is_open));
        }
        Some(true)
    }
}
