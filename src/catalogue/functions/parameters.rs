//! What the kinds that change a function's parameters have in common.

use smallvec::SmallVec;
use spirv::NonsemanticShaderDebuginfo100Op::DebugDeclare;

use crate::analysis::decorations::suits_any_opcode;
use crate::analysis::environment::is_linked;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

/// A function whose parameters may change, with all that has to change along with them.
pub(crate) struct Signature {
    pub func: Func,
    pub parameters: SmallVec<[Inst; 8]>,
    pub calls: SmallVec<[Inst; 4]>,
}

impl Signature {
    pub(super) fn of(cx: &Context, function: Id) -> Result<Signature, Reject> {
        let (module, func) = (cx.module(), cx.func(function)?);
        require(module.is_only_called(func), Reject::Rule(function, "is an entry point, or is not only called"))?;
        Ok(Signature { func, parameters: module.parameters(func).collect(), calls: module.calls_to(func).collect() })
    }

    /// That of the function that has the parameter `id`.
    pub(super) fn with_parameter(cx: &Context, id: Id) -> Result<Signature, Reject> {
        let module = cx.module();
        let parameter = module.def(id).filter(|&inst| module.op(inst) == Op::FunctionParameter);
        let func = parameter.and_then(|inst| module.func_of(inst)).ok_or(Reject::NotA(id, "a parameter"))?;
        Signature::of(cx, module.func_id(func))
    }

    /// The position of the parameter `id`, which an instruction of the entry block must be able to stand in for.
    pub(super) fn replaceable(&self, cx: &Context, id: Id) -> Result<usize, Reject> {
        let module = cx.module();
        let position = self.parameters.iter().position(|&parameter| module.result(parameter) == id);
        let position = position.ok_or(Reject::NotA(id, "a parameter of that function"))?;
        let ty = cx.type_of(id)?;
        let is_data = module.is_data(ty) && !module.holds(ty).contains(Holds::STORAGE_ONLY);
        require(is_data, Reject::Rule(id, "is not plain data"))?;
        let start = self.start(module);
        let is_pinned = |user| {
            module.is_non_semantic(user) && (is_debug_declare(module, user) || module.inst_dominates(user, start))
        };
        require(!module.users(id).any(is_pinned), Reject::Rule(id, "is a parameter to its debug information"))?;
        Ok(position)
    }

    /// The hazards of changing the parameters, of which those at `redefined` become instructions.
    pub(super) fn hazard(&self, module: &Module, redefined: &[usize]) -> Result<(), Hazard> {
        linkage_hazard(module, self.func)?;
        redefined.iter().map(|&position| module.result(self.parameters[position])).try_for_each(|id| {
            require(suits_any_opcode(module, id), Hazard::Vulkan(id, "has a decoration that is meant for a parameter"))
        })
    }

    /// The first instruction after the function's variables.
    pub(super) fn start(&self, module: &Module) -> Inst {
        let entry = module.entry_block(self.func).expect("the function has a body");
        module.body(entry).find(|&inst| module.can_insert_before(Op::Load, inst)).unwrap_or(module.block_end(entry))
    }

    /// Defines the id of parameter number `position` by an instruction at the start of the function instead.
    pub(super) fn redefine(&self, edit: &mut Edit, position: usize, op: Op, operands: &[u32]) {
        let (parameter, start) = (self.parameters[position], self.start(&edit.ir));
        let (ty, id) = (edit.ir.result_type(parameter), edit.ir.result(parameter));
        edit.ir.remove_keeping_notes(parameter);
        edit.ir.insert(Pos::Before(start), op, ty, id, operands.iter().copied());
    }
}

pub(super) fn linkage_hazard(module: &Module, func: Func) -> Result<(), Hazard> {
    let id = module.func_id(func);
    require(!is_linked(module, id), Hazard::Behaviour(id, "is exported, so it has callers that would not change"))
}

/// Whether `inst` describes a variable or a parameter to a debugger, and takes nothing else in its place.
pub(super) fn is_debug_declare(module: &Module, inst: Inst) -> bool {
    matches!(
        module.ext_inst(inst),
        Some((ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo, number)) if number == DebugDeclare as u32
    )
}

/// Takes the arguments at these positions out of `call`, and appends `extra`.
pub(super) fn drop_arguments(edit: &mut Edit, call: Inst, positions: &[usize], extra: Option<Id>) {
    let operands = edit.ir.id_operands(call).filter(|&(index, _)| index == 0 || !positions.contains(&(index - 1)));
    let operands: SmallVec<[Id; 8]> = operands.map(|(_, id)| id).chain(extra).collect();
    edit.ir.set_operands(call, operands);
}

/// Samples a function that `wanted` accepts, whose parameters may change, and whose callers can each take
/// `per_call` more instructions. One that is called is favoured.
pub(super) fn pick_signature(fuzz: &Fuzzer, per_call: usize, wanted: impl Fn(Func) -> bool) -> Option<Signature> {
    let module = fuzz.module();
    let is_usable = |func| wanted(func) && module.is_only_called(func) && linkage_hazard(module, func).is_ok();
    let call = fuzz
        .random
        .percent(70)
        .then(|| fuzz.pick_inst(&[Op::FunctionCall], |call| module.callee(call).is_some_and(is_usable)));
    let func = call.flatten().and_then(|call| module.callee(call)).or_else(|| fuzz.pick_func(is_usable))?;
    let signature = Signature::of(fuzz, module.func_id(func)).ok()?;
    // The function has one copy for each copy of a call, so this covers the callers' growth once inlined.
    fuzz.afford(Some(func), 2 * per_call)?;
    fuzz.afford(None, per_call * signature.calls.len())?;
    (!module.has_opaque_code(func)).then_some(signature)
}

/// A module for tests: `%main` calls `%f` twice, and `%f` takes `%a`, `%b` and the pointer `%c`.
#[cfg(test)]
pub(super) fn two_calls(more: &str) -> Case {
    Case::new(&format!(
        "%sig = OpTypeFunction %int %int %float %ptr_Function_int | {more}
         %v = OpVariable %ptr_Function_int Function
         %first = OpFunctionCall %int %f %int_1 %float_2 %v | %second = OpFunctionCall %int %f %first %float_3 %v
         %f = OpFunction %int None %sig | %a = OpFunctionParameter %int | %b = OpFunctionParameter %float
         %c = OpFunctionParameter %ptr_Function_int | %body = OpLabel | %local = OpVariable %ptr_Function_int Function
         OpReturnValue %a | OpFunctionEnd"
    ))
}
