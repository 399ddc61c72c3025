//! Cuts that remove debug information, decorations and capabilities.

use super::draft::{Cut, Draft, cut};
use super::tidy::declarations;
use super::view::View;
use crate::ir::{Capability, Decoration, Inst, Module, Op, Section, Type, grammar};

/// All names and sources; and all line and non-semantic instructions.
pub(super) fn strip_debug_information(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let names = module.section(Section::Debug).filter(|&inst| module.op(inst) != Op::String).collect();
    let heads = module.funcs().iter().flat_map(|&func| {
        let labels = module.blocks(func).map(|block| module.label_inst(block));
        labels.chain([module.func_inst(func)]).chain(module.parameters(func)).chain(module.after_func(func))
    });
    let all: Vec<Inst> = declarations(module).chain(view.code()).chain(heads).collect();
    let lines = all.iter().flat_map(|&inst| module.lines(inst));
    let extras = lines.chain(all.iter().copied().filter(|&inst| module.is_non_semantic(inst))).collect();
    let remove_all = |group: Vec<Inst>| -> Cut {
        Box::new(move |draft: &mut Draft| {
            for &inst in &group {
                if draft.contains(inst) {
                    draft.remove(inst);
                }
            }
        })
    };
    [names, extras].into_iter().map(remove_all).collect()
}

/// Those that no rule asks for.
pub(super) fn drop_decorations(view: &View) -> Vec<Cut> {
    use Decoration::*;
    let module = &view.module;
    let optional = [
        RelaxedPrecision,
        NoContraction,
        NoSignedWrap,
        NoUnsignedWrap,
        NonReadable,
        Restrict,
        Aliased,
        Coherent,
        Volatile,
        Invariant,
        Uniform,
    ];
    let is_optional = |&inst: &Inst| {
        let decoration = match module.op(inst) {
            Op::Decorate => module.operand(inst, 1),
            Op::MemberDecorate => module.operand(inst, 2),
            _ => return false,
        };
        optional.iter().any(|&it| it as u32 == decoration.0)
    };
    module.section(Section::Annotations).filter(is_optional).map(|inst| cut(inst, move |it| it.remove(inst))).collect()
}

/// Whether the module plainly has no use for what the capability or extension `inst` allows.
fn is_spare(view: &View, inst: Inst) -> bool {
    use Capability::*;
    let module = &view.module;
    let lacks = |wanted: &dyn Fn(Type) -> bool| !declarations(module).any(|it| wanted(module.ty(module.result(it))));
    let lacks_int = |bits| lacks(&|ty| matches!(ty, Type::Int { width, .. } if width == bits));
    let lacks_float = |bits| lacks(&|ty| ty == Type::Float { width: bits });
    let is_unused = |capability| !view.code().any(|inst| is_allowed_by(module, inst, capability));
    if module.op(inst) == Op::Extension {
        return match grammar::string(module.operands(inst)).as_str() {
            "SPV_KHR_8bit_storage" => !module.has_capability(StorageBuffer8BitAccess) && lacks_int(8),
            "SPV_KHR_16bit_storage" => {
                !module.has_capability(StorageBuffer16BitAccess) && lacks_int(16) && lacks_float(16)
            }
            "SPV_EXT_demote_to_helper_invocation" => !module.has_capability(DemoteToHelperInvocation),
            "SPV_KHR_non_semantic_info" => module
                .section(Section::Imports)
                .all(|import| !grammar::string(module.operands(import)).starts_with("NonSemantic.")),
            _ => false,
        };
    }
    let has_subgroup_built_in = || {
        let built_in =
            |it| spirv::BuiltIn::from_u32(*module.decoration(module.result(it), Decoration::BuiltIn)?.first()?);
        let needs = |it| rspirv::dr::Operand::BuiltIn(it).required_capabilities();
        declarations(module)
            .filter_map(built_in)
            .flat_map(needs)
            .any(|it| matches!(it, GroupNonUniform | GroupNonUniformBallot))
    };
    match Capability::from_u32(module.operand(inst, 0).0) {
        Some(Int8 | StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8) => lacks_int(8),
        Some(Int16) => lacks_int(16),
        Some(Float16) => lacks_float(16),
        Some(StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess | StoragePushConstant16) => {
            lacks_int(16) && lacks_float(16)
        }
        Some(Int64 | Int64Atomics) => lacks_int(64),
        Some(Float64) => lacks_float(64),
        Some(it @ (DemoteToHelperInvocation | DotProduct | DerivativeControl)) => is_unused(it),
        Some(it) if (GroupNonUniform..=GroupNonUniformQuad).contains(&it) => {
            let is_group_code =
                |inst| (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&module.op(inst));
            // Each of them implies the first.
            !has_subgroup_built_in() && !view.code().any(|inst| is_group_code(inst) || is_allowed_by(module, inst, it))
        }
        _ => false,
    }
}

fn is_allowed_by(module: &Module, inst: Inst, capability: Capability) -> bool {
    grammar::lookup(module.opcode(inst)).is_none_or(|entry| entry.capabilities.contains(&capability))
}

pub(super) fn drop_capabilities(view: &View) -> Vec<Cut> {
    let all = view.module.section(Section::Capabilities).chain(view.module.section(Section::Extensions));
    all.filter(|&inst| is_spare(view, inst)).map(|inst| cut(inst, move |draft| draft.remove(inst))).collect()
}
