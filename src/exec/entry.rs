//! One entry point of a module, with what it uses and declares.

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, ExecutionMode};

use super::constants::Constants;
use crate::ir::{Decoration, ExecutionModel, Func, Id, Inst, Module, Op, Section, StorageClass};

pub(crate) struct Entry<'module> {
    pub module: &'module Module,
    pub constants: &'module Constants<'module>,
    pub name: String,
    pub model: ExecutionModel,
    function: Id,
    listed: FxHashSet<u32>,
    call_tree: FxHashSet<Func>,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
}

impl<'module> Entry<'module> {
    /// In the module's order.
    pub fn all(constants: &'module Constants<'module>) -> impl Iterator<Item = Self> {
        let module = constants.module;
        module.entry_points().filter_map(move |entry| {
            Some(Self {
                module,
                constants,
                name: module.entry_name(entry),
                model: entry.model?,
                function: entry.function,
                listed: entry.interface.iter().copied().collect(),
                call_tree: module.call_tree(module.func(entry.function)?).into_iter().collect(),
            })
        })
    }

    /// Whether executors take its stage.
    pub fn can_run(&self) -> bool {
        matches!(self.model, ExecutionModel::GLCompute | ExecutionModel::Fragment)
    }

    /// Those of its function and of all that this may call.
    pub fn instructions(&self) -> impl Iterator<Item = Inst> {
        let funcs = self.module.funcs().iter().filter(|func| self.call_tree.contains(func));
        funcs.flat_map(|func| self.module.func_body(*func))
    }

    pub fn uses(&self, variable: Id) -> bool {
        let in_call_tree = |inst| self.module.func_of(inst).is_some_and(|func| self.call_tree.contains(&func));
        self.module.users(variable).any(|inst| in_call_tree(inst) && !self.module.is_non_semantic(inst))
    }

    /// Every global variable of the module.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        let module = self.module;
        let variables = module.section(Section::Globals).filter(|inst| module.op(*inst) == Op::Variable);
        let ids = variables.map(|inst| module.result(inst));
        ids.filter_map(|id| module.pointer(id).map(|(class, pointee)| Variable { id, class, pointee }))
    }

    pub fn used_in(&self, class: StorageClass) -> impl Iterator<Item = Variable> {
        self.variables().filter(move |it| it.class == class && self.uses(it.id))
    }

    /// The variables that its OpEntryPoint lists, used or not.
    pub fn listed_in(&self, class: StorageClass) -> impl Iterator<Item = Variable> {
        self.variables().filter(move |it| it.class == class && self.listed.contains(&it.id.0))
    }

    /// The operands of each declaration of `mode`.
    pub fn modes(&self, mode: ExecutionMode) -> impl Iterator<Item = &'module [u32]> {
        let (module, prefix) = (self.module, [self.function.0, mode as u32]);
        module.section(Section::ExecutionModes).filter_map(move |inst| module.operands(inst).strip_prefix(&prefix))
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.modes(mode).next().is_some()
    }

    /// The first operand of `mode`.
    pub fn mode_value(&self, mode: ExecutionMode) -> Option<u32> {
        self.modes(mode).next()?.first().copied()
    }

    pub fn workgroup_size(&self) -> Result<[u32; 3], String> {
        let marker = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
        let built_in = self.module.section(Section::Annotations).find_map(|inst| {
            let (id, rest) = self.module.operands(inst).split_first()?;
            (rest == marker && self.module.is_constant(Id(*id))).then_some(Id(*id))
        });
        let size = |axis: u32| {
            let of_mode = |mode| self.modes(mode).next()?.get(axis as usize).copied();
            let size = match built_in {
                Some(id) => self.constants.value(id, &[axis]),
                None => of_mode(ExecutionMode::LocalSize)
                    .or_else(|| self.constants.value(Id(of_mode(ExecutionMode::LocalSizeId)?), &[])),
            };
            size.filter(|size| *size > 0).ok_or("its workgroup size is zero, undefined or not stated")
        };
        Ok([size(0)?, size(1)?, size(2)?])
    }

    /// Whether it makes a pointer from a device address. Every address that the runner could give it is invalid.
    pub fn uses_device_addresses(&self) -> bool {
        let is_address = |inst| {
            matches!(self.module.pointer(self.module.result(inst)), Some((StorageClass::PhysicalStorageBuffer, _)))
        };
        self.module.has_capability(spirv::Capability::PhysicalStorageBufferAddresses)
            && self.instructions().any(is_address)
    }
}
