//! Lowers an entry point as a whole.

use spirv::{ExecutionMode, MemoryModel};

use super::lowerer::Lowerer;
use super::resources;
use super::types::{Lowered, Types, ensure};
use crate::arithmetic::Rounding;
use crate::exec::job::Stage;
use crate::exec::{Job, Undefined};
use crate::ir::{EntryPoint, ExecutionModel, Func, Id, Module, Op, Section, StorageClass};
use crate::reference::code::instr::Instr;
use crate::reference::code::program::{Program, View};

/// Why there is no program.
pub(in crate::reference) enum Refusal {
    Unsupported(String),
    /// In a specialization constant.
    Undefined(Undefined),
}

impl From<String> for Refusal {
    fn from(what: String) -> Self {
        Self::Unsupported(what)
    }
}

pub(in crate::reference) fn lower<'a>(
    module: &'a Module,
    job: &'a Job,
    is_traced: bool,
) -> Result<Program<'a>, Refusal> {
    let model =
        if matches!(job.stage, Stage::Fragment(_)) { ExecutionModel::Fragment } else { ExecutionModel::GLCompute };
    let is_wanted = |entry: &EntryPoint| entry.model == Some(model) && module.entry_name(*entry) == job.entry_point;
    let entry = module.entry_points().find(is_wanted).ok_or_else(|| String::from("the entry point is missing"))?;
    let main = module.func(entry.function).ok_or_else(|| String::from("the entry point has no function"))?;
    let funcs = module.call_tree(main);

    let mut lowerer = Lowerer::new(module, job, entry, &funcs, is_traced);
    lowerer.read_modes(entry.function);
    lowerer.evaluate_constants()?;
    lowerer.program.workgroup_size = lowerer.workgroup_size(entry.function)?;
    for func in funcs.iter().rev() {
        lowerer.function(*func)?;
    }
    lowerer.source = entry.inst;
    lowerer.finish(entry)?;
    Ok(lowerer.program)
}

impl<'a> Lowerer<'a> {
    fn new(module: &'a Module, job: &'a Job, entry: EntryPoint, funcs: &[Func], is_traced: bool) -> Self {
        let has_strides =
            funcs.iter().flat_map(|func| module.func_body(*func)).any(|it| module.op(it) == Op::PtrAccessChain);
        let is_vulkan = |inst| module.operand(inst, 1).0 == MemoryModel::Vulkan as u32;
        let is_block =
            |id: &u32| matches!(module.pointer(id.into()), Some((StorageClass::Workgroup, ty)) if module.is_block(ty));
        let program = Program {
            module,
            code: Vec::new(),
            quick: Vec::new(),
            sources: Vec::new(),
            start: 0,
            registers: Vec::new(),
            layouts: Vec::new(),
            nests: vec![Vec::new()],
            views: vec![View::default(); 2],
            regions: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
            varyings: Vec::new(),
            colours: Vec::new(),
            traits: Default::default(),
            workgroup_size: [1; 3],
        };
        Self {
            module,
            job,
            is_traced,
            types: Types::new(module, 1 + u32::from(has_strides)),
            program,
            source: entry.inst,
            homes: Default::default(),
            places: Default::default(),
            pool: Vec::new(),
            literals: Default::default(),
            layouts: Default::default(),
            laid_out_scalars: 0,
            callees: Default::default(),
            frame: Default::default(),
            prologue: Vec::new(),
            roundings: Default::default(),
            bindings: Default::default(),
            is_all_coherent: resources::is_all_coherent(module),
            has_vulkan_model: module.section(Section::MemoryModel).any(is_vulkan),
            has_workgroup_blocks: entry.interface.iter().any(is_block),
            granules: Default::default(),
        }
    }

    /// The operands of each of the entry point's execution modes.
    pub fn modes(&self, function: Id) -> impl Iterator<Item = (ExecutionMode, &'a [u32])> + use<'a> {
        let module = self.module;
        module.section(Section::ExecutionModes).filter_map(move |inst| match module.operands(inst) {
            [target, mode, rest @ ..] if *target == function.0 => Some((ExecutionMode::from_u32(*mode)?, rest)),
            _ => None,
        })
    }

    fn read_modes(&mut self, function: Id) {
        for (mode, operands) in self.modes(function) {
            let (traits, width) = (&mut self.program.traits, [16, 32, 64].iter().position(|it| operands == [*it]));
            match (mode, width) {
                (ExecutionMode::EarlyFragmentTests, _) => traits.tests_early = true,
                (ExecutionMode::DerivativeGroupLinearKHR, _) => traits.linear_quads = Some(true),
                (ExecutionMode::DerivativeGroupQuadsKHR, _) => traits.linear_quads = Some(false),
                (ExecutionMode::SignedZeroInfNanPreserve, Some(width)) => traits.preserves_specials[width] = true,
                (ExecutionMode::RoundingModeRTE, Some(width)) => self.roundings[width] = Rounding::NearestEven,
                (ExecutionMode::RoundingModeRTZ, Some(width)) => self.roundings[width] = Rounding::TowardZero,
                _ => {}
            }
        }
    }

    /// Adds the code at which an invocation starts, now that it is known which variables it has.
    fn finish(&mut self, entry: EntryPoint) -> Lowered {
        // An output that nothing writes is still an output.
        for id in entry.interface.iter().map(Id::from) {
            if matches!(self.module.pointer(id), Some((StorageClass::Output, _))) {
                self.place(id)?;
            }
        }
        self.program.start = self.pc();
        for (instr, source) in std::mem::take(&mut self.prologue) {
            self.source = source;
            self.pure(instr);
        }
        if self.is_traced {
            self.observe_spec_constants();
        }
        let main = &self.callees[&entry.function];
        ensure(main.parameters.is_empty(), "the entry point has parameters")?;
        let (start, written) = (main.start, main.touched.iter().filter(|it| *it.1).map(|it| *it.0).collect::<Vec<_>>());
        self.emit(Instr::Jump(start));
        self.settle_regions(&written);
        self.program.quick = self.program.code.iter().map(Into::into).collect();
        Ok(())
    }
}
