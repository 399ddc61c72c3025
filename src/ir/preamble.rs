//! What a module declares about itself: capabilities, extensions, instruction sets and entry points.

use rspirv::dr::Operand;
use spirv::ExecutionMode;

use super::grammar::{self, ExtSet, Surroundings};
use super::handles::Handle;
use super::{Capability, ExecutionModel, Func, Id, Inst, Module, Op, Section, Type};

impl Handle for Capability {
    fn number(self) -> usize {
        self as usize
    }
}

/// One OpEntryPoint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryPoint<'a> {
    pub inst: Inst,
    /// `None` if the grammar does not know the stage.
    pub model: Option<ExecutionModel>,
    pub function: Id,
    pub interface: &'a [u32],
}

impl Module {
    #[inline(never)]
    pub(super) fn note_preamble(&mut self, inst: Inst) {
        match self.op(inst) {
            Op::Capability => {
                let mut pending = Vec::from_iter(Capability::from_u32(self.operand(inst, 0).0));
                while let Some(capability) = pending.pop() {
                    if self.preamble.capabilities.insert(capability) {
                        // Kernels have had this one since our grammar was made, so it no longer implies Shader.
                        if capability != Capability::Int64ImageEXT {
                            pending.extend(Operand::Capability(capability).required_capabilities());
                        }
                    }
                }
            }
            Op::ExtInstImport => {
                let set = ExtSet::named(&grammar::string(self.operands(inst)));
                self.preamble.sets.push((self.result(inst), set));
            }
            _ => {}
        }
    }

    /// Whether the module declares `capability`, or one that implies it.
    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        self.preamble.capabilities.contains(capability)
    }

    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.section(Section::Extensions).any(|inst| grammar::string(self.operands(inst)) == name)
    }

    /// The id under which the module imports `set`.
    pub(crate) fn import_of(&self, set: ExtSet) -> Option<Id> {
        self.preamble.sets.iter().find(|(_, found)| *found == set).map(|(id, _)| *id)
    }

    /// The set and number of an extended instruction.
    #[inline]
    pub(crate) fn ext_inst(&self, inst: Inst) -> Option<(ExtSet, u32)> {
        matches!(self.op(inst), Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            .then(|| (self.ext_set(self.operand(inst, 0).0), self.operand(inst, 1).0))
    }

    /// Whether `inst` is debug information or another instruction that a consumer may ignore.
    pub(crate) fn is_non_semantic(&self, inst: Inst) -> bool {
        matches!(
            self.ext_inst(inst),
            Some((ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo | ExtSet::NonSemantic, _))
        )
    }

    /// Whether `inst` is a DebugFunctionDefinition, which belongs in the entry block of the function that it names.
    pub(crate) fn is_debug_function_definition(&self, inst: Inst) -> bool {
        self.ext_inst(inst) == Some((ExtSet::ShaderDebugInfo, 101))
    }

    pub(crate) fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> + Clone {
        self.section(Section::EntryPoints).filter(|&inst| self.op(inst) == Op::EntryPoint).map(|inst| {
            let operands = self.operands(inst);
            let interface = self.id_operands(inst).nth(1).map_or(operands.len(), |(index, _)| index);
            EntryPoint {
                inst,
                model: ExecutionModel::from_u32(operands[0]),
                function: Id(operands[1]),
                interface: &operands[interface..],
            }
        })
    }

    pub(crate) fn entry_name(&self, entry: EntryPoint) -> String {
        grammar::string(&self.operands(entry.inst)[2..])
    }

    pub(crate) fn is_entry_point(&self, func: Func) -> bool {
        let id = self.func_id(func);
        self.section(Section::EntryPoints).any(|inst| self.operand(inst, 1) == id)
    }

    /// Whether any entry point declares `mode`.
    pub(crate) fn has_execution_mode(&self, mode: ExecutionMode) -> bool {
        self.section(Section::ExecutionModes).any(|inst| self.operand(inst, 1).0 == mode as u32)
    }
}

impl Surroundings for Module {
    fn literal_words(&self, value: u32) -> usize {
        match self.value_type(Id(value)) {
            Type::Int { width, .. } => width.div_ceil(32).max(1) as usize,
            _ => 1,
        }
    }

    fn ext_set(&self, import: u32) -> ExtSet {
        self.preamble.sets.iter().find(|(id, _)| id.0 == import).map_or(ExtSet::Unknown, |(_, set)| *set)
    }
}
