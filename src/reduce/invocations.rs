//! Cuts that leave fewer invocations.

use spirv::{BuiltIn, ExecutionMode};

use super::buffers::keep_rows;
use super::draft::{Cut, Draft};
use super::tidy::declarations;
use super::view::View;
use crate::exec::job::{Stage, TARGET_SIZE};
use crate::ir::{Decoration, Id, Inst, Module, Op, Pos, Section, opcodes};

/// The invocations of a run.
#[derive(Clone, Copy)]
pub(super) enum Grid {
    Workgroups { size: [u32; 3], count: [u32; 3] },
    Pixels,
}

impl Grid {
    /// `None` unless the module has one entry point, which can be run, and which tells its invocations apart.
    pub fn of(view: &View) -> Option<Self> {
        let [job] = &view.jobs()[..] else { return None };
        let grid = match job.stage {
            Stage::Compute { workgroup_size } => Self::Workgroups { size: workgroup_size, count: job.workgroups },
            Stage::Fragment(_) => Self::Pixels,
        };
        let is_many = grid.invocations().nth(1).is_some();
        (is_many && (matches!(grid, Self::Workgroups { .. }) || !grid.reads(&view.module, [0; 3]).is_empty()))
            .then_some(grid)
    }

    /// Global ids or pixels.
    pub fn invocations(self) -> impl Iterator<Item = [u32; 3]> {
        let [width, height, depth] = match self {
            Self::Workgroups { size, count } => std::array::from_fn(|axis| size[axis].saturating_mul(count[axis])),
            Self::Pixels => [TARGET_SIZE, TARGET_SIZE, 1],
        };
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }

    /// The bits of the leading components of `built_in` in the invocation `at`.
    fn value(self, built_in: BuiltIn, at: [u32; 3]) -> Option<Vec<u32>> {
        let Self::Workgroups { size, count } = self else {
            return (built_in == BuiltIn::FragCoord)
                .then(|| [at[0], at[1]].map(|it| (it as f32 + 0.5).to_bits()).to_vec());
        };
        let local: [u32; 3] = std::array::from_fn(|axis| at[axis] % size[axis]);
        Some(match built_in {
            BuiltIn::GlobalInvocationId => at.to_vec(),
            BuiltIn::LocalInvocationId => local.to_vec(),
            BuiltIn::LocalInvocationIndex => vec![local[0] + size[0] * (local[1] + size[1] * local[2])],
            BuiltIn::WorkgroupId => (0..3).map(|axis| at[axis] / size[axis]).collect(),
            BuiltIn::NumWorkgroups => count.to_vec(),
            _ => return None,
        })
    }

    /// Each load of such a built-in, with what it gives in the invocation `at`.
    fn reads(self, module: &Module, at: [u32; 3]) -> Vec<(Inst, Vec<u32>)> {
        let mut found = Vec::new();
        for variable in declarations(module).map(|inst| module.result(inst)) {
            let built_in =
                module.decoration(variable, Decoration::BuiltIn).and_then(|it| BuiltIn::from_u32(*it.first()?));
            let Some(value) = built_in.and_then(|built_in| self.value(built_in, at)) else { continue };
            let lanes =
                module.users(variable).filter(|&user| opcodes::is_access_chain(module.op(user))).filter_map(|chain| {
                    let lane = module.constant_int(module.operand(chain, 1))?;
                    Some((module.result(chain), vec![*value.get(lane as usize)?]))
                });
            for (pointer, value) in lanes.chain([(variable, value.clone())]) {
                found.extend(
                    module.users(pointer).filter(|&user| module.op(user) == Op::Load).map(|it| (it, value.clone())),
                );
            }
        }
        found
    }
}

/// One invocation does what `at` did. Every pixel does, in a fragment shader.
pub(super) fn only(view: &View, grid: Grid, at: [u32; 3]) -> Cut {
    let reads = grid.reads(&view.module, at);
    Box::new(move |draft| {
        for (load, value) in &reads {
            let constant = draft.constant(draft.result_type(*load), &mut value.iter().map(|&bits| bits.into()));
            draft.replace(*load, constant);
        }
        if let Grid::Workgroups { .. } = grid {
            draft.data.workgroups = Some([1; 3]);
            set_workgroup_size(draft, 1);
        }
    })
}

fn set_workgroup_size(draft: &mut Draft, size: u32) {
    let is_size =
        |mode: Id| [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].iter().any(|&it| it as u32 == mode.0);
    let modes = draft.section(Section::ExecutionModes).filter(|&inst| is_size(draft.operand(inst, 1)));
    let decorations = declarations(draft).filter(|&inst| draft.op(inst) != Op::Variable).flat_map(|inst| {
        draft.decorations(draft.result(inst)).filter(|it| it.member.is_none() && it.is(Decoration::BuiltIn))
    });
    for inst in modes.chain(decorations.map(|it| it.inst)).collect::<Vec<_>>() {
        draft.remove(inst);
    }
    for function in draft.entry_points().map(|entry| entry.function).collect::<Vec<_>>() {
        let operands = [function.0, ExecutionMode::LocalSize as u32, size, 1, 1];
        draft.insert_effect(Pos::Section(Section::ExecutionModes), Op::ExecutionMode, operands);
    }
}

/// Where several invocations are needed, one workgroup of them may do.
pub(super) fn one_workgroup(view: &View) -> Vec<Cut> {
    match Grid::of(view) {
        Some(Grid::Workgroups { .. }) => vec![Box::new(|draft| draft.data.workgroups = Some([1; 3]))],
        _ => Vec::new(),
    }
}

/// Half of a line of invocations stay, each with its row of the data: the first half if `HALF` is 0, else the second.
pub(super) fn halve<const HALF: usize>(view: &View) -> Vec<Cut> {
    let Some(Grid::Workgroups { size: [size, 1, 1], count: [count, 1, 1] }) = Grid::of(view) else { return Vec::new() };
    let total = size as usize * count as usize;
    vec![Box::new(move |draft| {
        match count {
            1 => set_workgroup_size(draft, size / 2),
            _ => draft.data.workgroups = Some([count / 2, 1, 1]),
        }
        keep_rows(draft, total, HALF * (total / 2)..(HALF + 1) * (total / 2));
    })]
}
