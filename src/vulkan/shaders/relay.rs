//! Writes a shader that adds up all that it is given, and passes the sum to all that it hands on.

use rspirv::dr::Error;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, StorageClass as Class, Word};

use super::writer::{self, FLOAT, UINT, VEC4, Variable, Writer};
use crate::exec::interface::Varying;
use crate::exec::job::Bytes;
use crate::exec::shape::{Number, PlacedScalar, Shape, Slot};
use crate::vulkan::stage::ShaderStage as Stage;

/// Of a task payload, which can be large, about this many scalars are touched.
const PAYLOAD_SCALARS: usize = 64;

/// A tessellation, fragment, task, mesh or ray generation shader.
pub(in crate::vulkan) struct Relay<'a> {
    pub stage: Stage,
    pub inputs: &'a [Varying],
    pub outputs: &'a [Varying],
    /// How many a tessellation control shader puts out.
    pub vertices: u32,
    /// A task shader writes it, and a mesh shader reads it.
    pub payload: Option<&'a Shape>,
    /// Besides those that every shader of its stage needs.
    pub modes: Vec<(Mode, Vec<u32>)>,
}

impl Relay<'_> {
    pub fn new(stage: Stage) -> Self {
        Self { stage, inputs: &[], outputs: &[], vertices: 3, payload: None, modes: Vec::new() }
    }

    pub fn shader(&self) -> Bytes {
        writer::write(self.stage, |w| {
            self.declare_stage(w);
            let payload = self.payload.map(|shape| {
                let scalars = shape.placed_scalars(Slot::default());
                let step = scalars.len() / PAYLOAD_SCALARS + 1;
                (
                    w.variable(Class::TaskPayloadWorkgroupEXT, shape),
                    scalars.into_iter().step_by(step).collect::<Vec<_>>(),
                )
            });
            // A value that the driver cannot know keeps it from folding the next stage.
            let built_in = match self.stage {
                Stage::TessellationControl => Some(BuiltIn::InvocationId),
                Stage::Task => Some(BuiltIn::DrawIndex),
                _ => None,
            };
            let index = match built_in.map(|it| w.built_in(Class::Input, it, &Shape::Scalar(UINT))) {
                Some(variable) => w.load(variable, None, &[], UINT)?,
                None => w.index(0),
            };
            let mut sum = w.convert(index, UINT, FLOAT)?;
            for input in self.inputs {
                let vertices = input.vertices.filter(|_| self.stage != Stage::Fragment);
                let variable = self.declare(w, Class::Input, input, vertices);
                sum = add(w, sum, variable, vertices.map(|_| index), &input.shape.placed_scalars(input.slot))?;
            }
            for output in self.outputs {
                let vertices = output.vertices.map(|_| self.vertices);
                let variable = self.declare(w, Class::Output, output, vertices);
                spread(w, sum, variable, vertices.map(|_| index), &output.shape.placed_scalars(output.slot))?;
            }
            match &payload {
                Some((variable, scalars)) if self.stage == Stage::Task => spread(w, sum, *variable, None, scalars)?,
                Some((variable, scalars)) => sum = add(w, sum, *variable, None, scalars)?,
                None => {}
            }
            self.finish(w, sum, payload.map(|(variable, _)| variable.id))
        })
    }

    fn declare_stage(&self, w: &mut Writer) {
        match self.stage {
            Stage::Fragment => w.mode(Mode::OriginUpperLeft, &[]),
            Stage::RayGeneration => w.require(Capability::RayTracingKHR),
            Stage::Task | Stage::Mesh => {
                w.require(Capability::MeshShadingEXT);
                w.mode(Mode::LocalSize, &[1, 1, 1]);
            }
            _ => w.require(Capability::Tessellation),
        }
        if self.stage == Stage::Mesh {
            w.mode(Mode::OutputVertices, &[3]);
            w.mode(Mode::OutputPrimitivesEXT, &[1]);
            w.mode(Mode::OutputTrianglesEXT, &[]);
        }
        self.modes.iter().for_each(|(mode, operands)| w.mode(*mode, operands));
    }

    fn declare(&self, w: &mut Writer, class: Class, varying: &Varying, vertices: Option<u32>) -> Variable {
        let variable = w.varying(class, varying.slot, &varying.shape, vertices);
        let mut must_be_flat = false;
        varying.shape.for_each_scalar(0, &mut |_, it| must_be_flat |= it.number != Number::Float || it.size == 8);
        if self.stage == Stage::Fragment && must_be_flat {
            w.b.decorate(variable.id, Decoration::Flat, []);
        }
        for &(member, rate) in &varying.rates {
            if rate == Decoration::PerPrimitiveEXT {
                w.require(Capability::MeshShadingEXT);
            }
            match member {
                Some(member) => w.b.member_decorate(w.last_struct, member, rate, []),
                None => w.b.decorate(variable.id, rate, []),
            }
        }
        variable
    }

    /// Makes `sum` matter to what the pipeline draws.
    fn finish(&self, w: &mut Writer, sum: Word, payload: Option<Word>) -> Result<(), Error> {
        let lanes = VEC4.placed_scalars(Slot::default());
        match self.stage {
            Stage::Fragment => {
                let colour = w.varying(Class::Output, Slot { location: Some(0), component: 0 }, &VEC4, None);
                spread(w, sum, colour, None, &lanes)?;
            }
            Stage::TessellationEvaluation => {
                let position = w.built_in(Class::Output, BuiltIn::Position, &VEC4);
                spread(w, sum, position, None, &lanes)?;
            }
            Stage::Mesh => {
                let (ty, whole, one) = (w.scalar(UINT), w.convert(sum, FLOAT, UINT)?, w.index(1));
                let (count, none) = (w.b.bitwise_and(ty, None, whole, one)?, w.index(0));
                w.b.set_mesh_outputs_ext(count, none)?;
            }
            Stage::Task => {
                let one = w.index(1);
                return w.b.emit_mesh_tasks_ext(one, one, one, payload);
            }
            _ => {}
        }
        w.b.ret()
    }
}

fn add(
    w: &mut Writer,
    sum: Word,
    from: Variable,
    vertex: Option<Word>,
    scalars: &[PlacedScalar],
) -> Result<Word, Error> {
    scalars.iter().try_fold(sum, |sum, it| {
        let value = w.load(from, vertex, &it.path, it.scalar)?;
        let (ty, value) = (w.scalar(FLOAT), w.convert(value, it.scalar, FLOAT)?);
        w.b.f_add(ty, None, sum, value)
    })
}

fn spread(
    w: &mut Writer,
    sum: Word,
    to: Variable,
    vertex: Option<Word>,
    scalars: &[PlacedScalar],
) -> Result<(), Error> {
    scalars.iter().try_for_each(|it| {
        let value = w.convert(sum, FLOAT, it.scalar)?;
        w.store(to, vertex, &it.path, it.scalar, value)
    })
}
