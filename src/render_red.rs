//! Makes a fragment shader write red, and hides its own code behind a condition that is never true.
//!
//! A shader that crashes a compiler thus becomes a test with a known image, whatever its code would have done.

use crate::facts::Uniform;
use crate::ir::{
    Block, BlockPos, Editor, ExecutionModel, Id, Inst, MAX_BOUND, Module, NO_OPERANDS, Op, Pos, StorageClass, Type,
    Version,
};
use crate::step::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unsuitable {
    #[error("it has no fragment shader")]
    NoFragmentShader,
    #[error("its fragment shader has {0} outputs, where it needs exactly one")]
    Outputs(usize),
    #[error("its fragment shader's output is not a vector of four 32-bit floats")]
    NotVec4,
    #[error("it has too few ids left")]
    OutOfIds,
}

pub(crate) fn render_red(input: &Context) -> Result<Module, Unsuitable> {
    let m = input.module();
    let shader = m.entry_points().find(|entry| entry.model == Some(ExecutionModel::Fragment));
    let shader = shader.ok_or(Unsuitable::NoFragmentShader)?;
    let entry = m.func(shader.function).and_then(|func| m.entry_block(func)).ok_or(Unsuitable::NoFragmentShader)?;
    let output = |&id: &u32| m.pointer(Id(id)).filter(|it| it.0 == StorageClass::Output).map(|it| (Id(id), it.1));
    let outputs: Vec<_> = shader.interface.iter().filter_map(output).collect();
    let &[(output, vec4)] = &outputs[..] else { return Err(Unsuitable::Outputs(outputs.len())) };
    let (float, lanes) = m.lanes(vec4);
    if (m.ty(float), lanes) != (Type::Float { width: 32 }, 4) {
        return Err(Unsuitable::NotVec4);
    }
    let uniforms = unequal_uniforms(input.facts().uniforms(), float);
    let indices: usize = uniforms.iter().flatten().map(|uniform| uniform.descriptor.index.len()).sum();
    if m.bound() as usize + indices + 20 > MAX_BOUND as usize {
        return Err(Unsuitable::OutOfIds);
    }

    let mut module = m.clone();
    let mut build = Builder { ir: Editor::new(&mut module), block: entry };
    let body = build.split_off_code();
    let [zero, one] = [0.0, 1.0].map(|value: f32| build.declare(Op::Constant, float, &[value.to_bits()]));
    let red = build.value(Op::CompositeConstruct, vec4, &[one, zero, zero, one]);
    build.ir.insert_effect(Pos::End(entry), Op::Store, [output, red]);
    let boolean = build.declare(Op::TypeBool, Id::NONE, &[]);
    let never = match uniforms.map(|pair| pair.map(|uniform| build.load(uniform, shader.inst))) {
        Some(lesser_and_greater) => build.value(Op::FOrdGreaterThan, boolean, &lesser_and_greater),
        None => build.declare(Op::ConstantFalse, boolean, &[]),
    };
    let label = build.fresh();
    let exit = build.ir.add_block(BlockPos::Last(m.block_func(entry)), label);
    build.ir.insert_effect(Pos::End(exit), Op::Return, NO_OPERANDS);
    build.ir.insert_effect(Pos::End(entry), Op::SelectionMerge, [label.0, 0]);
    build.ir.insert_effect(Pos::End(entry), Op::BranchConditional, [never, body, label]);
    drop(build);
    Ok(module)
}

/// Two uniforms of the type `float`, the lesser first. With them a compiler cannot see that the condition is false.
fn unequal_uniforms(uniforms: &[Uniform], float: Id) -> Option<[&Uniform; 2]> {
    let floats = uniforms.iter().filter(|uniform| uniform.ty == float);
    let value = |uniform: &Uniform| f32::from_bits(uniform.words[0]);
    let order = |a: &&Uniform, b: &&Uniform| value(a).total_cmp(&value(b));
    Some([floats.clone().min_by(order)?, floats.max_by(order)?]).filter(|[least, most]| value(least) < value(most))
}

/// Appends to the entry block.
struct Builder<'a> {
    ir: Editor<'a>,
    block: Block,
}

impl Builder<'_> {
    fn fresh(&self) -> Id {
        Id(self.ir.bound())
    }

    /// Moves all but the block's declarations to a new one, and returns its label.
    fn split_off_code(&mut self) -> Id {
        let (ir, label) = (&self.ir, self.fresh());
        let stays = |&inst: &Inst| ir.op(inst) == Op::Variable || ir.is_debug_function_definition(inst);
        let (declarations, first): (Vec<Inst>, _) =
            (ir.body(self.block).filter(stays).collect(), ir.first_inst(self.block));
        self.ir.split_off(first, label);
        declarations.into_iter().for_each(|inst| self.ir.move_to(inst, Pos::End(self.block)));
        label
    }

    /// Finds or adds a type or a constant.
    fn declare(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (found, id) = (self.ir.declared(op, ty, operands).next(), self.fresh());
        found.unwrap_or_else(|| {
            self.ir.declare(op, ty, id, operands.iter().copied());
            id
        })
    }

    fn value(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.fresh();
        self.ir.insert(Pos::End(self.block), op, ty, id, operands.iter().copied());
        id
    }

    fn load(&mut self, uniform: &Uniform, entry_point: Inst) -> Id {
        if self.ir.version() >= Version(1, 4) && !self.ir.users(uniform.variable).any(|user| user == entry_point) {
            self.ir.push_operands(entry_point, [uniform.variable]);
        }
        let int = self.declare(Op::TypeInt, Id::NONE, &[32, 1]);
        let mut path = vec![uniform.variable];
        path.extend(uniform.descriptor.index.iter().map(|&index| self.declare(Op::Constant, int, &[index])));
        let pointer = self.declare(Op::TypePointer, Id::NONE, &[StorageClass::Uniform as u32, uniform.ty.0]);
        let element = self.value(Op::AccessChain, pointer, &path);
        self.value(Op::Load, uniform.ty, &[element])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, validate_for_vulkan};

    const SHADER: &str = "
        ; stage Fragment
        OpDecorate %colour Location 0
        OpDecorate %Block Block | OpMemberDecorate %Block 0 Offset 0 | OpMemberDecorate %Block 1 Offset 4
        OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
        %Block = OpTypeStruct %float %float
        %ptr_block = OpTypePointer Uniform %Block
        %buffer = OpVariable %ptr_block Uniform
        %colour = OpVariable %ptr_Output_v4float Output
        %local = OpVariable %ptr_Function_int Function
        OpBranch %next
        %next = OpLabel
        %phi = OpPhi %int %int_0 %entry
        OpStore %colour %null_v4float";

    fn with_uniform(case: Case, member: u32, value: f32) -> Case {
        let element = format!("uniform_buffer_element_descriptor: {{index: [{member}]}}");
        case.fact(&format!("{{constant_uniform_fact: {{{element}, constant_word: [{}]}}}}", value.to_bits()))
    }

    /// The red module, and the instruction that defines its condition.
    fn guard(case: &Case) -> (Module, Inst) {
        let red = render_red(&case.cx).unwrap();
        assert_eq!(validate_for_vulkan(&red), Ok(()));
        let entry = case.block("entry");
        let store = red.body(entry).find(|&inst| red.op(inst) == Op::Store).unwrap();
        let lanes = red.id_operands(red.def(red.operand(store, 1)).unwrap()).map(|(_, id)| red.constant_bits(id));
        assert_eq!(lanes.map(|bits| f32::from_bits(bits.unwrap() as u32)).collect::<Vec<_>>(), [1.0, 0.0, 0.0, 1.0]);
        let branch = red.terminator(entry);
        assert_eq!(red.op(red.first_inst(red.block(red.operand(branch, 2)).unwrap())), Op::Return);
        let condition = red.def(red.operand(branch, 0)).unwrap();
        (red, condition)
    }

    #[test]
    fn without_two_unequal_uniforms_the_condition_is_a_constant() {
        let (red, condition) = guard(&with_uniform(with_uniform(Case::new(SHADER), 0, 0.0), 1, -0.0));
        assert_eq!(red.op(condition), Op::ConstantFalse);
    }

    #[test]
    fn asks_whether_the_lesser_uniform_is_the_greater() {
        for version in ["1.0", "1.5"] {
            let case = Case::new(&format!("; version {version}\n{SHADER}"));
            let (red, condition) = guard(&with_uniform(with_uniform(case, 0, 2.0), 1, -3.0));
            let operand = |inst, index| red.def(red.operand(inst, index)).unwrap();
            let member = |side| red.constant_int(red.operand(operand(operand(condition, side), 0), 1));
            assert_eq!((red.op(condition), member(0), member(1)), (Op::FOrdGreaterThan, Some(1), Some(0)));
        }
    }

    #[test]
    fn refuses_other_shaders() {
        let refusal = |text| render_red(&Case::new(text).cx).err();
        assert_eq!(refusal(""), Some(Unsuitable::NoFragmentShader));
        assert_eq!(refusal("; stage Fragment"), Some(Unsuitable::Outputs(0)));
        let scalar = "; stage Fragment | %out = OpVariable %ptr_Output_float Output | OpStore %out %float_1";
        assert_eq!(refusal(scalar), Some(Unsuitable::NotVec4));
    }
}
