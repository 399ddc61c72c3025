//! What a valid new function may still do wrong: break a rule of Vulkan, or be unsafe to call from live code.

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, FunctionControl, Scope};

use super::domains::{demands, may_convert_a_nan, range};
use crate::analysis::aliasing::{are_apart, is_lent};
use crate::analysis::decorations::suits_any_storage;
use crate::analysis::environment::{has_device_scope, may_use_device_scope};
use crate::analysis::pointers::Pointer;
use crate::analysis::promises::{INDEPENDENT, TRIP_COUNT, loops_around};
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

/// The highest loop limit that counts as safe.
pub(in crate::catalogue) const MAX_LOOP_LIMIT: u32 = 20;
/// How many functions one call may run, itself included, with every loop at that limit.
const MAX_CALLS: u64 = 200;

/// The id by which to name `inst` to a user.
fn name(m: &Module, inst: Inst) -> Id {
    Some(m.result(inst)).filter(|id| id.is_some()).or(m.block_of(inst).map(|block| m.label(block))).unwrap_or_default()
}

/// The rules that do not depend on who calls `func`, a function of the excerpt `m`.
pub(super) fn for_vulkan(cx: &Context, m: &Module, func: Func) -> Result<(), Hazard> {
    require(m.callees(func).all(|callee| callee != func), Hazard::Vulkan(m.func_id(func), "calls itself"))?;
    for inst in m.func_body(func) {
        let id = m.result(inst);
        if let Some((_, pointee)) = m.pointer(id).filter(|_| m.op(inst) == Op::Variable) {
            let is_plain = (cx.module().holds(pointee) - Holds::UNKNOWN_LENGTH).is_empty()
                && suits_any_storage(cx.module(), pointee);
            require(is_plain, Hazard::Vulkan(id, "is a local variable of a type that is not plain data"))?;
        }
        require(
            suits_module(cx.module(), m, inst),
            Hazard::Vulkan(name(m, inst), "needs a feature or is not allowed"),
        )?;
    }
    if cx.module().has_execution_mode(ExecutionMode::MaximallyReconvergesKHR) {
        for block in m.blocks(func) {
            require(reconverges(m, block), Hazard::Vulkan(m.label(block), "breaks maximal reconvergence"))?;
        }
    }
    Ok(())
}

/// Whether `inst` of the module `m` asks no more of a device than `recipient` does, in a stage that suits it.
pub(in crate::catalogue) fn suits_module(recipient: &Module, m: &Module, inst: Inst) -> bool {
    let synchronises = matches!(m.op(inst), Op::ControlBarrier | Op::MemoryBarrier) || opcodes::is_atomic(m.op(inst));
    // OpenCL has rules of its own for scopes and orders, and features of its own.
    let is_known = || {
        recipient.has_capability(Capability::Shader) && (!has_device_scope(m, inst) || may_use_device_scope(recipient))
    };
    suits_vulkan(m, inst) && (!synchronises || is_known())
}

/// Whether Vulkan allows `inst` with no feature beyond the capabilities of its module and Device scope.
fn suits_vulkan(m: &Module, inst: Inst) -> bool {
    use Op::*;
    let is_narrow_or_wide = |ty: Id| match m.ty(m.lanes(ty).0) {
        Type::Int { width, .. } | Type::Float { width } => width != 32,
        _ => false,
    };
    let has_odd_width = |id: Id| m.type_of(id).is_some_and(is_narrow_or_wide);
    let value = |index: usize| m.constant_int(m.operand(inst, index)).unwrap_or(0) as u32;
    let is_scope = |index: usize, other: Scope| match Scope::from_u32(value(index)) {
        Some(Scope::Subgroup) => m.has_capability(spirv::Capability::GroupNonUniform),
        scope => scope == Some(Scope::Workgroup) || scope == Some(other),
    };
    match m.op(inst) {
        BitFieldInsert | BitFieldSExtract | BitFieldUExtract | BitReverse | BitCount => {
            !has_odd_width(m.operand(inst, 0))
        }
        ControlBarrier => is_scope(0, Scope::Workgroup) && is_scope(1, Scope::Device),
        MemoryBarrier => is_scope(0, Scope::Device) && value(1) != 0,
        op if opcodes::is_atomic(op) => is_scope(1, Scope::Device),
        Store | CopyMemory => m.pointer(m.operand(inst, 0)).is_some_and(|(class, _)| class != StorageClass::Uniform),
        op if (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) => {
            // A computed lane needs the feature subgroupBroadcastDynamicId.
            let has_lane = matches!(op, GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast);
            !m.id_operands(inst).any(|(_, id)| has_odd_width(id)) && (!has_lane || m.is_constant(m.operand(inst, 2)))
        }
        _ => true,
    }
}

fn reconverges(m: &Module, block: Block) -> bool {
    let branch = m.terminator(block);
    let may_join = m.is_loop_header(block)
        || m.is_merge_or_continue(block)
        || m.users(m.label(block)).any(|user| m.op(user) == Op::Switch);
    (may_join || m.predecessors(block).len() < 2)
        && (m.op(branch) != Op::BranchConditional || m.operand(branch, 1) != m.operand(branch, 2))
}

/// Proves that `func`, once rewritten, ends soon and touches only irrelevant memory, with no undefined behaviour and
/// no undefined value, whatever defined values its arguments and that memory hold.
pub(super) fn when_live(
    step: &proto::TransformationAddFunction,
    cx: &Context,
    m: &Module,
    func: Func,
) -> Result<(), Hazard> {
    let id = m.func_id(func);
    let promises = (FunctionControl::PURE | FunctionControl::CONST).bits();
    require(m.operand(m.func_inst(func), 0).0 & promises == 0, Hazard::Behaviour(id, "is marked Pure or Const"))?;
    for inst in m.func_body(func) {
        require(is_harmless(cx, m, inst), Hazard::Behaviour(name(m, inst), "is not safe for arbitrary values"))?;
        m.id_operands(inst).try_for_each(|(_, id)| global_hazard(cx, id))?;
    }
    for limiter in &step.loop_limiter_info {
        let Some(increment) = m.def(Id(limiter.increment_id)) else { continue };
        let limit = Id(step.loop_limit_constant_id);
        let is_firm = range(cx, m, limit).is_some_and(|limit| limit.high <= MAX_LOOP_LIMIT.into())
            && !cx.is_irrelevant(m.operand(increment, 1));
        require(is_firm, Hazard::Behaviour(Id(limiter.loop_header_id), "has a limit that is high or may change"))?;
    }
    require(count_calls(cx.module(), m, func) <= MAX_CALLS, Hazard::Behaviour(id, "may make very many calls"))
}

fn is_harmless(cx: &Context, m: &Module, inst: Inst) -> bool {
    let is_accessible = |id: Id| {
        Pointer::of(m, id)
            .is_some_and(|pointer| pointer.is_scratch() && pointer.is_in_bounds(|id| !cx.is_irrelevant(id)))
    };
    match m.op(inst) {
        Op::Nop | Op::SelectionMerge => true,
        Op::FunctionCall => are_apart(m, &m.operands(inst)[1..]),
        op if opcodes::is_branch(op) || opcodes::is_return(op) => true,
        Op::LoopMerge => m.operand(inst, 2).0 & (INDEPENDENT | TRIP_COUNT).bits() == 0,
        Op::Variable => m.operands(inst).len() == 2,
        Op::AccessChain | Op::InBoundsAccessChain => is_accessible(m.result(inst)),
        Op::Load | Op::Store => is_accessible(m.operand(inst, 0)),
        Op::CopyMemory => is_accessible(m.operand(inst, 0)) && is_accessible(m.operand(inst, 1)),
        _ => {
            let known = |index: usize| range(cx, m, m.operand(inst, index));
            let is_met =
                |(index, needed): (usize, super::domains::Range)| known(index).is_some_and(|it| needed.contains(it));
            demands(m, inst, known).is_some_and(|demands| demands.into_iter().all(is_met))
                && !may_convert_a_nan(m, inst, |id| range(cx, m, id).is_some_and(|it| (it.high - it.low).is_finite()))
        }
    }
}

/// Why livesafe code may not name `id`, if that is a global value of the module.
fn global_hazard(cx: &Context, id: Id) -> Result<(), Hazard> {
    let m = cx.module();
    match m.def(id).filter(|_| m.type_of(id).is_some()) {
        Some(inst) if m.op(inst) == Op::Variable => {
            require(is_scratch_global(cx, id), Hazard::Behaviour(id, "is not an initialised, irrelevant variable"))
        }
        Some(_) => require(is_defined(m, id), Hazard::Behaviour(id, "may be undefined")),
        None => Ok(()),
    }
}

/// Whether `id` is a Private variable that always holds a defined value, which never matters.
pub(in crate::catalogue) fn is_scratch_global(cx: &Context, id: Id) -> bool {
    let m = cx.module();
    cx.facts().is_pointee_irrelevant(id)
        && !is_lent(m, id)
        && m.def(id).is_some_and(|inst| {
            m.op(inst) == Op::Variable
                && m.operand(inst, 0).0 == StorageClass::Private as u32
                && is_defined(m, m.operand(inst, 1))
        })
}

/// How many functions a call of `func` may run. Its callees have their bodies in `module`.
fn count_calls(module: &Module, excerpt: &Module, func: Func) -> u64 {
    let mut counts: FxHashMap<Id, u64> = FxHashMap::default();
    let count = |m: &Module, func: Func, counts: &FxHashMap<Id, u64>| {
        let calls = m.notable(func).iter().filter(|&&inst| m.op(inst) == Op::FunctionCall);
        calls.fold(1, |sum: u64, &call| {
            // One counter serves all the loops of a function, so their nesting does not multiply.
            let repeats = m.block_of(call).is_some_and(|block| loops_around(m, block).next().is_some());
            let each = counts.get(&m.operand(call, 0)).copied().unwrap_or(MAX_CALLS);
            (sum + each * if repeats { u64::from(MAX_LOOP_LIMIT) + 1 } else { 1 }).min(MAX_CALLS + 1)
        })
    };
    for callee in excerpt.callees(func).filter_map(|callee| module.func(excerpt.func_id(callee))) {
        for func in module.call_tree(callee).into_iter().rev() {
            if !counts.contains_key(&module.func_id(func)) {
                counts.insert(module.func_id(func), count(module, func, &counts));
            }
        }
    }
    count(excerpt, func, &counts)
}
