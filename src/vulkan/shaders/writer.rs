//! Writes a small module whose one function is `main`, declaring the capabilities that its types call for.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass, Word};

use crate::exec::job::Bytes;
use crate::exec::shape::{Number, Scalar, Shape, Slot};
use crate::vulkan::stage::ShaderStage;

pub(in crate::vulkan) const FLOAT: Scalar = Scalar { number: Number::Float, size: 4 };
pub(in crate::vulkan) const INT: Scalar = Scalar { number: Number::Signed, size: 4 };
pub(in crate::vulkan) const UINT: Scalar = Scalar { number: Number::Unsigned, size: 4 };
pub(in crate::vulkan) const VEC4: Shape = Shape::Vector { scalar: FLOAT, count: 4, stride: 0 };

pub(in crate::vulkan) struct Writer {
    pub b: Builder,
    /// The struct type that was declared last. Of a variable's, that is the outermost.
    pub last_struct: Word,
    main: Word,
    interface: Vec<Word>,
    capabilities: Vec<Capability>,
}

#[derive(Clone, Copy)]
pub(in crate::vulkan) struct Variable {
    pub id: Word,
    class: StorageClass,
}

/// `body` starts in the first block, and must end the last.
pub(in crate::vulkan) fn write(stage: ShaderStage, body: impl FnOnce(&mut Writer) -> Result<(), Error>) -> Bytes {
    let build = || {
        let mut b = Builder::new();
        b.set_version(1, 3);
        b.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let void = b.type_void();
        let signature = b.type_function(void, []);
        let main = b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
        b.begin_block(None)?;
        let mut writer = Writer { b, last_struct: 0, main, interface: Vec::new(), capabilities: Vec::new() };
        writer.require(Capability::Shader);
        body(&mut writer)?;
        let Writer { mut b, interface, .. } = writer;
        b.end_function()?;
        b.entry_point(stage.model(), main, "main", interface);
        Ok::<_, Error>(b.module().assemble())
    };
    Bytes::from_words(&build().expect("instructions are added in a fixed, valid order"))
}

impl Writer {
    pub fn require(&mut self, capability: Capability) {
        if self.capabilities.contains(&capability) {
            return;
        }
        self.capabilities.push(capability);
        self.b.capability(capability);
        let extension = match capability {
            Capability::MeshShadingEXT => "SPV_EXT_mesh_shader",
            Capability::RayTracingKHR => "SPV_KHR_ray_tracing",
            _ => return,
        };
        self.b.extension(extension);
        self.b.set_version(1, 4);
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.b.execution_mode(self.main, mode, operands);
    }

    /// A global variable of a type that is already declared.
    pub fn global(&mut self, class: StorageClass, ty: Word) -> Variable {
        let (pointer, id) = (self.b.type_pointer(None, class, ty), self.b.id());
        let operands = vec![Operand::StorageClass(class)];
        let variable = rspirv::dr::Instruction::new(spirv::Op::Variable, Some(pointer), Some(id), operands);
        self.b.module_mut().types_global_values.push(variable);
        // Before SPIR-V 1.4 a buffer may not be listed, and no later module here has one.
        self.interface.extend((class != StorageClass::StorageBuffer).then_some(id));
        Variable { id, class }
    }

    pub fn variable(&mut self, class: StorageClass, shape: &Shape) -> Variable {
        let ty = self.ty(shape, class);
        self.global(class, ty)
    }

    pub fn built_in(&mut self, class: StorageClass, built_in: BuiltIn, shape: &Shape) -> Variable {
        let variable = self.variable(class, shape);
        self.b.decorate(variable.id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        variable
    }

    /// A stage input or output, which is an array of `shape` if it has `vertices`.
    pub fn varying(&mut self, class: StorageClass, slot: Slot, shape: &Shape, vertices: Option<u32>) -> Variable {
        let mut ty = self.ty(shape, class);
        if slot.location.is_none() {
            // Only a block can leave the locations to its members.
            self.b.decorate(self.last_struct, Decoration::Block, []);
        }
        if let Some(count) = vertices {
            let count = self.index(count);
            ty = self.b.type_array(ty, count);
        }
        let variable = self.global(class, ty);
        slot_decorations(slot).for_each(|(decoration, operands)| self.b.decorate(variable.id, decoration, operands));
        variable
    }

    pub fn ty(&mut self, shape: &Shape, class: StorageClass) -> Word {
        match shape {
            Shape::Scalar(scalar) => {
                let is_float = scalar.number == Number::Float;
                self.require(match scalar.size {
                    2 if matches!(class, StorageClass::Input | StorageClass::Output) => {
                        Capability::StorageInputOutput16
                    }
                    2 if is_float => Capability::Float16,
                    8 if is_float => Capability::Float64,
                    1 => Capability::Int8,
                    2 => Capability::Int16,
                    8 => Capability::Int64,
                    _ => Capability::Shader,
                });
                self.scalar(*scalar)
            }
            Shape::Vector { scalar, count, .. } => {
                let scalar = self.ty(&Shape::Scalar(*scalar), class);
                self.b.type_vector(scalar, *count)
            }
            Shape::Matrix { column, count, .. } => {
                let column = self.ty(column, class);
                self.b.type_matrix(column, *count)
            }
            Shape::Array { element, count, .. } => {
                let (element, count) = (self.ty(element, class), self.index(*count));
                self.b.type_array(element, count)
            }
            Shape::Struct(members) => {
                let types: Vec<Word> = members.iter().map(|member| self.ty(&member.shape, class)).collect();
                let id = self.b.id();
                self.last_struct = self.b.type_struct_id(Some(id), types);
                for (index, member) in (0..).zip(members) {
                    for (decoration, operands) in slot_decorations(member.slot) {
                        self.b.member_decorate(id, index, decoration, operands);
                    }
                }
                id
            }
        }
    }

    pub fn scalar(&mut self, Scalar { number, size }: Scalar) -> Word {
        match number {
            Number::Float => self.b.type_float(8 * size as u32, None),
            _ => self.b.type_int(8 * size as u32, (number == Number::Signed).into()),
        }
    }

    pub fn index(&mut self, value: u32) -> Word {
        let ty = self.scalar(UINT);
        self.b.constant_bit32(ty, value)
    }

    /// The scalar at `path` below `first`, which is the index of a vertex.
    fn pointer(
        &mut self,
        variable: Variable,
        first: Option<Word>,
        path: &[u32],
        scalar: Scalar,
    ) -> Result<Word, Error> {
        let indices: Vec<Word> = first.into_iter().chain(path.iter().map(|index| self.index(*index))).collect();
        let ty = self.scalar(scalar);
        let pointer = self.b.type_pointer(None, variable.class, ty);
        if indices.is_empty() { Ok(variable.id) } else { self.b.access_chain(pointer, None, variable.id, indices) }
    }

    pub fn load(
        &mut self,
        variable: Variable,
        first: Option<Word>,
        path: &[u32],
        scalar: Scalar,
    ) -> Result<Word, Error> {
        let (pointer, ty) = (self.pointer(variable, first, path, scalar)?, self.scalar(scalar));
        self.b.load(ty, None, pointer, None, [])
    }

    pub fn store(
        &mut self,
        variable: Variable,
        first: Option<Word>,
        path: &[u32],
        scalar: Scalar,
        value: Word,
    ) -> Result<(), Error> {
        let pointer = self.pointer(variable, first, path, scalar)?;
        self.b.store(pointer, value, None, [])
    }

    /// A 16-bit input or output allows no operation on its type but a change of width, so this goes by way of 32 bits.
    pub fn convert(&mut self, value: Word, from: Scalar, to: Scalar) -> Result<Word, Error> {
        let next = match (from.number, to.number) {
            _ if from == to => return Ok(value),
            _ if from.number == to.number => to,
            _ if from.size != 4 => Scalar { size: 4, ..from },
            _ => Scalar { size: 4, ..to },
        };
        let ty = self.scalar(next);
        let value = match (from.number, next.number) {
            (Number::Float, Number::Float) => self.b.f_convert(ty, None, value),
            (Number::Signed, Number::Signed) => self.b.s_convert(ty, None, value),
            (Number::Unsigned, Number::Unsigned) => self.b.u_convert(ty, None, value),
            (Number::Float, Number::Signed) => self.b.convert_f_to_s(ty, None, value),
            (Number::Float, Number::Unsigned) => self.b.convert_f_to_u(ty, None, value),
            (_, Number::Float) => self.b.convert_u_to_f(ty, None, value),
            _ => self.b.bitcast(ty, None, value),
        };
        self.convert(value?, next, to)
    }
}

fn slot_decorations(slot: Slot) -> impl Iterator<Item = (Decoration, [Operand; 1])> {
    let location = slot.location.map(|location| (Decoration::Location, location));
    let component = (slot.component > 0).then_some((Decoration::Component, slot.component));
    location.into_iter().chain(component).map(|(decoration, value)| (decoration, [Operand::LiteralBit32(value)]))
}
