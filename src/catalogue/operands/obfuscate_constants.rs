//! The pass that hides constants from the compiler.
//!
//! A boolean becomes a comparison of numbers, and a number becomes a load from a uniform. An integer `c` that no
//! uniform holds becomes `(c - u) + u`, for a `u` that one does. The constants that this brings in are hidden in their
//! turn: the sides of the comparison, the indices of the load, and the `u`.

use super::replace_boolean_constant_with_constant_binary::{compare, comparisons};
use super::replace_constant_with_uniform::holds_constant;
use super::rules::{is_dead, pick_use_of, point_for};
use crate::analysis::operands::{may_replace_operand, vulkan_may_replace_operand};
use crate::analysis::stages::may_use_global;
use crate::catalogue::prelude::*;
use crate::facts::Uniform;

/// The chance, in percent, of hiding a constant that was brought in at each depth.
const DEEPER: [u32; 4] = [90, 25, 15, 10];

pub(super) const PASS: Pass =
    Pass::new("obfuscate_constants", "Hide constants behind comparisons and uniforms", attempt)
        .weight(24)
        .burst(7)
        .staple();

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    // Guards come first most often: a dead block tests nothing while the compiler can see that it is dead.
    let pickers = [pick_guard, pick_guard, pick_guard, pick_guard, pick_number, pick_boolean, pick_number];
    let first = fuzz.random.below(pickers.len());
    let found = pickers.iter().cycle().skip(first).take(pickers.len()).find_map(|pick| pick(fuzz))?;
    hide(fuzz, found, 0)
}

fn is_hideable(module: &Module, found: IdUse) -> bool {
    may_replace_operand(module, found.inst, found.index, Id::NONE)
        && vulkan_may_replace_operand(module, found.inst, found.index, Id::NONE)
        && module.op(found.inst) != Op::Switch
}

fn pick_guard(fuzz: &Fuzzer) -> Option<IdUse> {
    let id = fuzz.find_bool(fuzz.random.coin(), Relevant)?;
    pick_use_of(fuzz, id, |found| fuzz.module().op(found.inst) == Op::BranchConditional)
}

fn pick_boolean(fuzz: &Fuzzer) -> Option<IdUse> {
    let id = fuzz.find_bool(fuzz.random.coin(), Relevance::irrelevant_if(fuzz.random.percent(20)))?;
    pick_use_of(fuzz, id, |found| is_hideable(fuzz.module(), found))
}

fn pick_number(fuzz: &Fuzzer) -> Option<IdUse> {
    let module = fuzz.module();
    pick_uniform(fuzz, |_| true)?;
    let is_known =
        |id| module.is_constant(id) && pick_uniform(fuzz, |uniform| holds_constant(module, uniform, id)).is_some();
    let takes_any_integer = fuzz.random.percent(30);
    let is_wanted = |id| takes_any_integer && module.constant_int(id).is_some() || is_known(id);
    fuzz.pick_use(|found| is_wanted(found.id) && is_hideable(module, found)).or_else(|| {
        let id = pick_uniform(fuzz, |uniform| uniform.constant(module).is_some())?.constant(module)?;
        pick_use_of(fuzz, id, |found| is_hideable(module, found))
    })
}

fn pick_uniform<'a>(fuzz: &'a Fuzzer, mut wanted: impl FnMut(&Uniform) -> bool) -> Option<&'a Uniform> {
    const TRIES: usize = 256;
    let uniforms = fuzz.facts().uniforms();
    let (before, after) = uniforms.split_at(fuzz.random.below(uniforms.len()));
    after.iter().chain(before).take(TRIES).find(|uniform| wanted(uniform))
}

fn hide(fuzz: &mut Fuzzer, found: IdUse, depth: usize) -> Option<()> {
    let module = fuzz.module();
    let made = match module.constant_bool(found.id) {
        _ if !is_hideable(module, found) => None,
        Some(value) => hide_boolean(fuzz, found, value),
        None => hide_number(fuzz, found).or_else(|| (depth == 0).then(|| hide_integer(fuzz, found))?),
    }?;
    let inst = fuzz.module().def(made)?;
    for index in 0..fuzz.module().operands(inst).len() {
        let id = fuzz.module().operand(inst, index);
        // The indices of a load start at the odds of the second level.
        let depth = depth.max(usize::from(fuzz.module().op(inst) == Op::AccessChain));
        if fuzz.module().is_constant(id) && DEEPER.get(depth).is_some_and(|&chance| fuzz.random.percent(chance)) {
            hide(fuzz, IdUse { inst, index, id }, depth + 1);
        }
    }
    Some(())
}

/// Gives the comparison.
fn hide_boolean(fuzz: &mut Fuzzer, found: IdUse, value: bool) -> Option<Id> {
    let uniform = pick_uniform(fuzz, |uniform| !comparisons(fuzz.module(), uniform.ty).is_empty());
    let ty = match uniform.map(|uniform| uniform.ty) {
        Some(ty) => ty,
        None if fuzz.random.percent(30) => fuzz.ensure_float_type(32)?,
        None => fuzz.ensure_int_type(32, fuzz.random.coin())?,
    };
    let (lhs, rhs) = (ensure_side(fuzz, ty)?, ensure_side(fuzz, ty)?);
    let module = fuzz.module();
    let op = fuzz
        .random
        .pick_from(comparisons(module, ty).iter().filter(|&&op| compare(module, op, lhs, rhs) == Some(value)))?;
    let fresh = fuzz.fresh_id();
    fuzz.commit(proto::TransformationReplaceBooleanConstantWithConstantBinary {
        id_use_descriptor: fuzz.describe_use(found),
        lhs_id: lhs.0,
        rhs_id: rhs.0,
        opcode: *op as u32,
        fresh_id_for_binary_operation: fresh,
    })?;
    Some(Id(fresh))
}

/// A constant to compare: mostly one that a uniform holds, and otherwise a small whole number.
fn ensure_side(fuzz: &mut Fuzzer, ty: Id) -> Option<Id> {
    let small = fuzz.random.range(0..=9);
    let bits = match (pick_uniform(fuzz, |uniform| uniform.ty == ty), fuzz.module().ty(ty)) {
        (Some(uniform), _) if fuzz.random.percent(85) => bits_of(uniform),
        (_, Type::Float { width: 32 }) => (small as f32).to_bits().into(),
        (_, Type::Float { .. }) => f64::from(small).to_bits(),
        _ => small.into(),
    };
    fuzz.ensure_scalar(ty, bits, Relevant)
}

/// Gives the access chain.
fn hide_number(fuzz: &mut Fuzzer, found: IdUse) -> Option<Id> {
    let module = fuzz.module();
    let uniform = pick_uniform(fuzz, |uniform| holds_constant(module, uniform, found.id))?;
    may_use_global(module, module.func_of(point_for(module, found))?, uniform.variable).then_some(())?;
    let (ty, descriptor) = (uniform.ty, uniform.descriptor.clone());
    fuzz.ensure_pointer_type(StorageClass::Uniform, ty)?;
    for &index in &descriptor.index {
        fuzz.ensure_int(index, true)?;
    }
    let chain = fuzz.fresh_id();
    fuzz.commit(proto::TransformationReplaceConstantWithUniform {
        id_use_descriptor: fuzz.describe_use(found),
        uniform_descriptor: Some(descriptor),
        fresh_id_for_access_chain: chain,
        fresh_id_for_load: fuzz.fresh_id(),
    })?;
    Some(Id(chain))
}

/// Gives the sum.
fn hide_integer(fuzz: &mut Fuzzer, found: IdUse) -> Option<Id> {
    let (module, at) = (fuzz.module(), point_for(fuzz.module(), found));
    let (ty, func) = (module.type_of(found.id)?, module.func_of(at)?);
    // Neither an irrelevant constant nor a sum in a dead block can have a synonym.
    (module.constant_int(found.id).is_some() && !fuzz.is_irrelevant(found.id) && !is_dead(fuzz, found)).then_some(())?;
    let uniform = pick_uniform(fuzz, |uniform| uniform.ty == ty)?;
    let bits = may_use_global(module, func, uniform.variable).then(|| bits_of(uniform))?;
    let term = fuzz.ensure_scalar(ty, bits, Relevant)?;
    let sum = [Op::ISub, Op::IAdd].into_iter().try_fold(found.id, |left, op| {
        let fresh_id = fuzz.fresh_id();
        fuzz.commit(proto::TransformationEquationInstruction {
            fresh_id,
            opcode: op as u32,
            in_operand_id: vec![left.0, term.0],
            instruction_to_insert_before: fuzz.describe(at),
        })?;
        Some(Id(fresh_id))
    })?;
    let id_use_descriptor = fuzz.describe_use(found);
    fuzz.commit(proto::TransformationReplaceIdWithSynonym { id_use_descriptor, synonymous_id: sum.0 }).map(|()| sum)
}

fn bits_of(uniform: &Uniform) -> u64 {
    uniform.words.iter().rfold(0, |high, &word| high << 32 | u64::from(word))
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::fuzz::{Donors, Options, run};

    /// The definition of a guard after the pass has run, with a buffer of two numbers of type `ty`, for several seeds.
    fn hidden_guards(ty: &str, words: [u32; 2]) -> impl Iterator<Item = (Module, Inst)> {
        let fact = |index: usize| {
            let element = format!("uniform_buffer_element_descriptor: {{index: [0, {index}]}}");
            format!("; fact {{constant_uniform_fact: {{{element}, constant_word: [{}]}}}}", words[index])
        };
        let case = Case::new(&format!(
            "OpDecorate %S Block | OpMemberDecorate %S 0 Offset 0 | OpDecorate %u DescriptorSet 0 | OpDecorate %u Binding 0
            %S = OpTypeStruct %v2{ty} | %u = OpVariable %ptr_Uniform_S Uniform | {} | {}
            %all = OpLoad %S %u | %x = OpNot %int %int_77 | OpSelectionMerge %merge None
            OpBranchConditional %true %merge %dead | %dead = OpLabel | OpBranch %merge | %merge = OpLabel",
            fact(0),
            fact(1),
        ));
        let options = Options { steps: Some(40), passes: vec![PASS.name.into()], ..Options::default() };
        (0..8).map(move |seed| {
            let module = run(&case.cx, &Donors::none(), &options, seed, &mut |_, _| ControlFlow::Continue(())).module;
            assert_eq!(crate::testing::validate_for_vulkan(&module), Ok(()));
            let guard = module.def(module.operand(module.terminator(case.block("entry")), 0)).unwrap();
            (module, guard)
        })
    }

    fn loads(module: &Module, inst: Inst) -> impl Iterator<Item = Inst> {
        module.id_operands(inst).filter_map(|(_, id)| module.def(id)).filter(|&def| module.op(def) == Op::Load)
    }

    #[test]
    fn a_guard_is_hidden_behind_uniforms_of_any_number_type() {
        for (ty, words) in [("int", [u32::MAX, 1]), ("uint", [u32::MAX, 1]), ("float", [1.5, -2.0].map(f32::to_bits))] {
            assert!(hidden_guards(ty, words).any(|(module, guard)| loads(&module, guard).count() == 2), "{ty}");
        }
    }

    #[test]
    fn the_index_of_a_uniform_is_hidden_in_its_turn() {
        assert!(hidden_guards("int", [1, 0]).any(|(module, guard)| {
            let mut chains = loads(&module, guard).filter_map(|load| module.def(module.operand(load, 0)));
            chains.any(|chain| loads(&module, chain).count() == 1)
        }));
    }

    #[test]
    fn an_integer_that_no_uniform_holds_is_offset_by_one() {
        assert!(hidden_guards("int", [5, 6]).any(|(module, guard)| {
            let mut code = module.body(module.block_of(guard).unwrap());
            let not = code.find(|&inst| module.op(inst) == Op::Not).unwrap();
            module
                .def(module.operand(not, 0))
                .is_some_and(|sum| module.op(sum) == Op::IAdd && loads(&module, sum).count() > 0)
        }));
    }
}
