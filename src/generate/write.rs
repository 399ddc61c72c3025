//! Turns the finished code into words. Types, constants and global variables are declared as they are first needed, and
//! capabilities as something needs them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::code::{Action, BlockId, Code, Definition, Exit, FunctionId, Header, Memory, Node, Origin, Value, Variable};
use super::features::Feature;
use super::types::{Aggregate, Basic, Class, Member, Ty};
use crate::arithmetic::{Operator, integer};
use crate::ir::grammar;

type Words = SmallVec<[u32; 8]>;

/// What the module says of itself.
pub(super) struct Preamble {
    pub spirv_minor: u8,
    /// `None` for a fragment shader.
    pub workgroup_size: Option<u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum TypeKey {
    Void,
    Data(Ty),
    Pointer(StorageClass, Ty),
    Function(Words),
}

/// The module, and the `SpecId` of each specialization constant that it has.
pub(super) fn write(code: &Code, preamble: &Preamble) -> (Vec<u32>, Vec<u32>) {
    let mut writer = Writer {
        code,
        spirv_minor: preamble.spirv_minor,
        bound: 1 + code.functions.len() as u32,
        values: vec![0; code.values.len()],
        labels: vec![0; code.blocks.len()],
        types: FxHashMap::default(),
        scalars: FxHashMap::default(),
        glsl: None,
        capabilities: vec![Capability::Shader],
        interface: Vec::new(),
        spec_ids: Vec::new(),
        annotations: Vec::new(),
        globals: Vec::with_capacity(4 * code.values.len()),
        functions: Vec::with_capacity(6 * code.values.len()),
    };
    (0..code.functions.len() as u32).for_each(|function| writer.function(FunctionId(function)));
    let spec_ids = std::mem::take(&mut writer.spec_ids);
    (writer.finish(preamble), spec_ids)
}

fn put(section: &mut Vec<u32>, op: Op, operands: &[u32]) {
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend_from_slice(operands);
}

/// A narrow number is extended to a word as its type says.
fn literal(ty: Basic, bits: u64) -> Words {
    let bits = if ty.class == Class::Signed { integer::signed(bits, ty.bits()).cast_unsigned() } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(ty.bits().div_ceil(32) as usize).collect()
}

fn function_id(function: FunctionId) -> u32 {
    1 + function.0
}

/// The extension that has a capability, and the version of SPIR-V that took it in.
fn extension(capability: Capability) -> Option<(&'static str, u8)> {
    Some(match capability {
        Capability::StorageBuffer8BitAccess => ("SPV_KHR_8bit_storage", 5),
        Capability::DotProduct => ("SPV_KHR_integer_dot_product", 6),
        Capability::DemoteToHelperInvocation => ("SPV_EXT_demote_to_helper_invocation", 6),
        _ => return None,
    })
}

/// What a subgroup operation needs.
fn subgroup_capability(op: Op) -> Option<Capability> {
    use Op::*;
    Some(match op {
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => spirv::Capability::GroupNonUniformVote,
        GroupNonUniformBroadcastFirst => spirv::Capability::GroupNonUniformBallot,
        GroupNonUniformShuffle | GroupNonUniformShuffleXor => spirv::Capability::GroupNonUniformShuffle,
        GroupNonUniformSMin
        | GroupNonUniformUMin
        | GroupNonUniformSMax
        | GroupNonUniformUMax
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr
        | GroupNonUniformLogicalAnd
        | GroupNonUniformLogicalOr => spirv::Capability::GroupNonUniformArithmetic,
        _ => return None,
    })
}

struct Writer<'c> {
    code: &'c Code,
    spirv_minor: u8,
    bound: u32,
    /// The id of each value and of each block, or 0 until it is named.
    values: Vec<u32>,
    labels: Vec<u32>,
    types: FxHashMap<TypeKey, u32>,
    scalars: FxHashMap<(Basic, u64), u32>,
    glsl: Option<u32>,
    capabilities: Vec<Capability>,
    interface: Vec<u32>,
    spec_ids: Vec<u32>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
}

impl Writer<'_> {
    fn finish(self, preamble: &Preamble) -> Vec<u32> {
        let mut words = vec![spirv::MAGIC_NUMBER, 1 << 16 | u32::from(self.spirv_minor) << 8, 0, self.bound, 0];
        self.capabilities.iter().for_each(|&capability| put(&mut words, Op::Capability, &[capability as u32]));
        for (name, since) in self.capabilities.iter().copied().filter_map(extension) {
            if self.spirv_minor < since {
                put(&mut words, Op::Extension, &grammar::spell(name));
            }
        }
        if let Some(id) = self.glsl {
            put(&mut words, Op::ExtInstImport, &[&[id], &grammar::spell("GLSL.std.450")[..]].concat());
        }
        put(&mut words, Op::MemoryModel, &[spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32]);
        let main = function_id(Code::MAIN);
        let (model, mode) = match preamble.workgroup_size {
            Some(size) => (ExecutionModel::GLCompute, vec![main, ExecutionMode::LocalSize as u32, size, 1, 1]),
            None => (ExecutionModel::Fragment, vec![main, ExecutionMode::OriginUpperLeft as u32]),
        };
        put(
            &mut words,
            Op::EntryPoint,
            &[&[model as u32, main], &grammar::spell("main")[..], &self.interface].concat(),
        );
        put(&mut words, Op::ExecutionMode, &mode);
        [words, self.annotations, self.globals, self.functions].concat()
    }

    fn new_id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn decorate(&mut self, id: u32, decoration: Decoration, operand: Option<u32>) {
        let words: Words = [id, decoration as u32].into_iter().chain(operand).collect();
        put(&mut self.annotations, Op::Decorate, &words);
    }

    fn decorate_member(&mut self, id: u32, member: u32, decoration: Decoration, operand: Option<u32>) {
        let words: Words = [id, member, decoration as u32].into_iter().chain(operand).collect();
        put(&mut self.annotations, Op::MemberDecorate, &words);
    }

    fn data_type(&mut self, ty: impl Into<Ty>) -> u32 {
        self.type_id(TypeKey::Data(ty.into()))
    }

    /// That of a value, or without one void.
    fn type_of(&mut self, value: Option<Value>) -> u32 {
        let Some(definition) = value.map(|value| &self.code[value]) else { return self.type_id(TypeKey::Void) };
        match definition.pointer {
            Some(pointer) => self.type_id(TypeKey::Pointer(pointer.class, definition.ty)),
            None => self.data_type(definition.ty),
        }
    }

    fn type_id(&mut self, key: TypeKey) -> u32 {
        if let Some(&id) = self.types.get(&key) {
            return id;
        }
        let id = self.new_id();
        let (op, operands) = match key {
            TypeKey::Void => (Op::TypeVoid, Vec::new()),
            TypeKey::Function(ref types) => (Op::TypeFunction, types.to_vec()),
            TypeKey::Pointer(class, pointee) => (Op::TypePointer, vec![class as u32, self.data_type(pointee)]),
            TypeKey::Data(Ty::Basic(scalar @ Basic { count: 1, .. })) => self.scalar_type(scalar),
            TypeKey::Data(Ty::Basic(vector)) => {
                (Op::TypeVector, vec![self.data_type(vector.scalar()), vector.count.into()])
            }
            TypeKey::Data(Ty::Matrix(column, count)) => (Op::TypeMatrix, vec![self.data_type(column), count.into()]),
            TypeKey::Data(Ty::Aggregate(index)) => self.aggregate_type(id, self.code.types.aggregate(index)),
        };
        put(&mut self.globals, op, &[&[id], &operands[..]].concat());
        self.types.insert(key, id);
        id
    }

    fn scalar_type(&mut self, scalar: Basic) -> (Op, Vec<u32>) {
        match (scalar.is_float(), scalar.width) {
            (false, 8) => self.require(Capability::Int8),
            (false, 16) => self.require(Capability::Int16),
            (false, 64) => self.require(Capability::Int64),
            (true, 16) => self.require(Capability::Float16),
            (true, 64) => self.require(Capability::Float64),
            _ => {}
        }
        match scalar.class {
            Class::Bool => (Op::TypeBool, Vec::new()),
            Class::Float => (Op::TypeFloat, vec![scalar.bits()]),
            class => (Op::TypeInt, vec![scalar.bits(), (class == Class::Signed).into()]),
        }
    }

    fn aggregate_type(&mut self, id: u32, aggregate: &Aggregate) -> (Op, Vec<u32>) {
        match *aggregate {
            Aggregate::Array { element, length, stride } => {
                if stride.is_some() {
                    self.decorate(id, Decoration::ArrayStride, stride);
                    self.require_storage(element);
                }
                let element = self.data_type(element);
                match length {
                    Some(length) => (Op::TypeArray, vec![element, self.scalar(Basic::UINT, length.into())]),
                    None => (Op::TypeRuntimeArray, vec![element]),
                }
            }
            Aggregate::Struct(ref members) => self.struct_type(id, members),
            Aggregate::Block { ref members, is_read_only, is_buffer_block } => {
                self.decorate(id, if is_buffer_block { Decoration::BufferBlock } else { Decoration::Block }, None);
                for member in (0..members.len() as u32).filter(|_| is_read_only) {
                    self.decorate_member(id, member, Decoration::NonWritable, None);
                }
                self.struct_type(id, members)
            }
        }
    }

    fn struct_type(&mut self, id: u32, members: &[Member]) -> (Op, Vec<u32>) {
        for (index, member) in (0..).zip(members) {
            if member.offset.is_some() {
                self.decorate_member(id, index, Decoration::Offset, member.offset);
                self.require_storage(member.ty);
            }
            if let Some(matrix) = member.matrix {
                let order = if matrix.is_row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                self.decorate_member(id, index, order, None);
                self.decorate_member(id, index, Decoration::MatrixStride, Some(matrix.stride));
            }
        }
        (Op::TypeStruct, members.iter().map(|member| self.data_type(member.ty)).collect())
    }

    fn require_storage(&mut self, ty: Ty) {
        match ty {
            Ty::Basic(Basic { width: 8, .. }) => self.require(Capability::StorageBuffer8BitAccess),
            Ty::Basic(Basic { width: 16, .. }) | Ty::Matrix(Basic { width: 16, .. }, _) => {
                self.require(Capability::StorageBuffer16BitAccess);
            }
            _ => {}
        }
    }

    fn label(&mut self, block: BlockId) -> u32 {
        if self.labels[block.0 as usize] == 0 {
            self.labels[block.0 as usize] = self.new_id();
        }
        self.labels[block.0 as usize]
    }

    fn id(&mut self, value: Value) -> u32 {
        if self.values[value.0 as usize] == 0 {
            if let Definition { origin: Origin::Scalar(bits), ty: Ty::Basic(ty), .. } = self.code[value] {
                self.values[value.0 as usize] = self.scalar(ty, bits);
            } else {
                self.values[value.0 as usize] = self.new_id();
                self.declare(value);
            }
        }
        self.values[value.0 as usize]
    }

    fn scalar(&mut self, ty: Basic, bits: u64) -> u32 {
        if let Some(&id) = self.scalars.get(&(ty, bits)) {
            return id;
        }
        let (op, operands) = match (ty.class, bits) {
            (Class::Bool, 0) => (Op::ConstantFalse, Words::new()),
            (Class::Bool, _) => (Op::ConstantTrue, Words::new()),
            _ => (Op::Constant, literal(ty, bits)),
        };
        let words: Words = [self.data_type(ty), self.new_id()].into_iter().chain(operands).collect();
        put(&mut self.globals, op, &words);
        self.scalars.insert((ty, bits), words[1]);
        words[1]
    }

    fn ids(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.id(value)).collect()
    }

    /// Declares the value, if it is global.
    fn declare(&mut self, value: Value) {
        let (id, definition) = (self.values[value.0 as usize], &self.code[value]);
        let scalar = definition.ty.basic().unwrap_or(Basic::UINT);
        let is_bool = scalar.class == Class::Bool;
        let (op, operands) = match definition.origin {
            Origin::Instruction | Origin::Scalar(_) => return,
            Origin::Parameter { is_aliased } => {
                return if is_aliased {
                    self.decorate(id, Decoration::Aliased, None)
                };
            }
            Origin::Variable(variable) => match definition.pointer {
                Some(pointer) if pointer.class != StorageClass::Function => {
                    (Op::Variable, self.global_variable(id, pointer.class, variable))
                }
                _ => return,
            },
            Origin::Composite { ref parts, is_specialized } => {
                (if is_specialized { Op::SpecConstantComposite } else { Op::ConstantComposite }, self.ids(parts))
            }
            Origin::Null => (Op::ConstantNull, Words::new()),
            Origin::Undef => (Op::Undef, Words::new()),
            Origin::Spec { id: spec_id, default } => {
                self.decorate(id, Decoration::SpecId, Some(spec_id));
                self.spec_ids.push(spec_id);
                match default {
                    _ if !is_bool => (Op::SpecConstant, literal(scalar, default)),
                    0 => (Op::SpecConstantFalse, Words::new()),
                    _ => (Op::SpecConstantTrue, Words::new()),
                }
            }
            Origin::SpecOperation(ref node) => {
                let (op, mut operands) = self.operands(node);
                operands.insert(0, op as u32);
                (Op::SpecConstantOp, operands)
            }
        };
        let words: Words = [self.type_of(Some(value)), id].into_iter().chain(operands).collect();
        put(&mut self.globals, op, &words);
    }

    fn global_variable(&mut self, id: u32, class: StorageClass, variable: Variable) -> Words {
        if self.spirv_minor >= 4 || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        let decorations = [
            (Decoration::DescriptorSet, variable.binding.map(|_| 0)),
            (Decoration::Binding, variable.binding),
            (Decoration::BuiltIn, variable.built_in.map(|built_in| built_in as u32)),
            (Decoration::Location, variable.location),
        ];
        for (decoration, operand) in decorations.into_iter().filter(|(_, operand)| operand.is_some()) {
            self.decorate(id, decoration, operand);
        }
        if variable.built_in == Some(BuiltIn::SubgroupLocalInvocationId) {
            self.require(Capability::GroupNonUniform);
        }
        if variable.is_aliased {
            self.decorate(id, Decoration::Aliased, None);
        }
        [class as u32].into_iter().chain(variable.initializer.map(|value| self.id(value))).collect()
    }

    fn function(&mut self, function_handle: FunctionId) {
        let function = &self.code[function_handle];
        let result = self.type_of(function.result);
        let parameters = function.parameters.iter().map(|&parameter| self.type_of(Some(parameter)));
        let signature = [result].into_iter().chain(parameters).collect();
        let words =
            [result, function_id(function_handle), function.control, self.type_id(TypeKey::Function(signature))];
        put(&mut self.functions, Op::Function, &words);
        for &parameter in &function.parameters {
            self.define(Op::FunctionParameter, parameter, &[]);
        }
        for (position, &handle) in function.blocks.iter().enumerate() {
            let (label, block) = (self.label(handle), &self.code[handle]);
            put(&mut self.functions, Op::Label, &[label]);
            for &variable in function.variables.iter().filter(|_| position == 0) {
                let Origin::Variable(Variable { initializer, .. }) = self.code[variable].origin else { continue };
                let initializer = initializer.map(|value| self.id(value));
                let operands: Words = [StorageClass::Function as u32].into_iter().chain(initializer).collect();
                self.define(Op::Variable, variable, &operands);
            }
            for phi in &block.phis {
                let pairs: Words =
                    phi.sources.iter().flat_map(|&(from, value)| [self.id(value), self.label(from)]).collect();
                self.define(Op::Phi, phi.result, &pairs);
            }
            block.nodes.iter().for_each(|node| self.node(node));
            block.header.iter().for_each(|header| self.header(header));
            self.exit(&block.exit);
        }
        put(&mut self.functions, Op::FunctionEnd, &[]);
    }

    fn define(&mut self, op: Op, result: Value, operands: &[u32]) {
        let start = [(operands.len() as u32 + 3) << 16 | op as u32, self.type_of(Some(result)), self.id(result)];
        self.functions.extend(start);
        self.functions.extend_from_slice(operands);
    }

    /// The opcode, and the words after the result.
    fn operands(&mut self, node: &Node) -> (Op, Words) {
        let mut words = self.ids(&node.operands);
        let op = match node.operator {
            Operator::Core(op) => op,
            Operator::Glsl(function) => {
                let set = self.glsl.unwrap_or_else(|| self.new_id());
                words.insert_from_slice(0, &[*self.glsl.insert(set), function as u32]);
                Op::ExtInst
            }
        };
        match subgroup_capability(op) {
            Some(capability) => {
                [Capability::GroupNonUniform, capability].into_iter().for_each(|it| self.require(it));
                words.insert_from_slice(1, &node.literals);
            }
            None => words.extend_from_slice(&node.literals),
        }
        if let Action::Call(function) = node.action {
            words.insert(0, function_id(function));
        }
        (op, words)
    }

    fn node(&mut self, node: &Node) {
        let (op, mut words) = self.operands(node);
        match op {
            Op::DemoteToHelperInvocation => self.require(Capability::DemoteToHelperInvocation),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                Feature::PackedDots.capabilities().iter().for_each(|&capability| self.require(capability));
            }
            Op::Select if self.code[node.operands[1]].pointer.is_some_and(|it| it.memory != Memory::Variable) => {
                self.require(Capability::VariablePointersStorageBuffer);
            }
            Op::FunctionCall if node.result.is_none() => {
                words.insert_from_slice(0, &[self.type_of(None), self.new_id()])
            }
            _ => {}
        }
        let Some(result) = node.result else { return put(&mut self.functions, op, &words) };
        self.define(op, result, &words);
        if let Some(decoration) = node.decoration {
            self.decorate(self.values[result.0 as usize], decoration, None);
        }
    }

    fn header(&mut self, header: &Header) {
        let (op, words): (Op, Words) = match header {
            Header::Selection { merge, control } => (Op::SelectionMerge, [self.label(*merge), *control][..].into()),
            Header::Loop { merge, latch, control } => {
                (Op::LoopMerge, [self.label(*merge), self.label(*latch)].into_iter().chain(control.clone()).collect())
            }
        };
        put(&mut self.functions, op, &words);
    }

    fn exit(&mut self, exit: &Exit) {
        let (op, words) = match *exit {
            Exit::Branch(target) => (Op::Branch, Words::from_slice(&[self.label(target)])),
            Exit::Conditional { condition, targets, weights } => {
                let words = [self.id(condition), self.label(targets[0]), self.label(targets[1])];
                (Op::BranchConditional, words.into_iter().chain(weights.into_iter().flatten()).collect())
            }
            Exit::Switch { selector, default, ref cases } => {
                let ty = self.code[selector].ty.basic().unwrap_or(Basic::UINT);
                let mut words = Words::from_slice(&[self.id(selector), self.label(default)]);
                for &(bits, target) in cases {
                    words.extend(literal(ty, bits));
                    words.push(self.label(target));
                }
                (Op::Switch, words)
            }
            Exit::Return(None) => (Op::Return, Words::new()),
            Exit::Return(Some(value)) => (Op::ReturnValue, self.ids(&[value])),
            Exit::Discard => (if self.spirv_minor >= 6 { Op::TerminateInvocation } else { Op::Kill }, Words::new()),
            Exit::Unreachable => (Op::Unreachable, Words::new()),
        };
        put(&mut self.functions, op, &words);
    }
}
