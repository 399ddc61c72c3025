//! A whole pipeline around one entry point, as plain data that can cross a pipe.

use serde::{Deserialize, Serialize};

use super::shaders::vertex;
use super::stage::ShaderStage;
use crate::exec::format::Format;
use crate::exec::job::{Bytes, DescriptorKind, Draw, Job, Resource, SpecConstant, Stage};
use crate::exec::shape::Scalar;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pipeline {
    /// The shader under test. Only its stage has descriptors and push constants.
    pub subject: Shader,
    /// The other stages, which we write.
    pub companions: Vec<Shader>,
    /// Sorted by set and binding.
    pub bindings: Vec<LayoutBinding>,
    pub push_constant_bytes: u32,
    pub graphics: Graphics,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shader {
    pub stage: ShaderStage,
    pub code: Bytes,
    pub entry_point: String,
    pub spec_constants: Vec<SpecConstant>,
}

impl Shader {
    pub fn companion(stage: ShaderStage, code: Bytes) -> Self {
        Self { stage, code, entry_point: "main".into(), spec_constants: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LayoutBinding {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    pub count: u32,
}

/// Empty for compute and ray tracing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Graphics {
    pub attributes: Vec<Attribute>,
    pub topology: Topology,
    /// The attachments of the render pass are the colours, sorted by location, then depth, then the inputs.
    pub colours: Vec<Colour>,
    pub has_depth: bool,
    pub inputs: Vec<InputAttachment>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Attribute {
    pub location: u32,
    pub scalar: Scalar,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) enum Topology {
    Points,
    Lines,
    LinesWithAdjacency,
    #[default]
    Triangles,
    TrianglesWithAdjacency,
    /// With the number of control points.
    Patches(u32),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Colour {
    pub location: u32,
    pub format: Format,
    pub write_mask: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct InputAttachment {
    pub index: u32,
    pub format: Format,
    pub multisampled: bool,
}

impl Pipeline {
    pub fn for_job(job: &Job) -> Self {
        let (stage, companions, mut graphics) = match &job.stage {
            Stage::Compute { .. } => (ShaderStage::Compute, Vec::new(), Graphics::default()),
            Stage::Fragment(draw) => {
                let vertex = Shader::companion(ShaderStage::Vertex, vertex::shader(&draw.inputs));
                (ShaderStage::Fragment, vec![vertex], Graphics::for_draw(draw))
            }
        };
        let mut bindings = Vec::new();
        for it in &job.bindings {
            let binding =
                LayoutBinding { set: it.set, binding: it.binding, kind: it.kind, count: it.elements.len() as u32 };
            if let Some(Resource::Image(image)) = it.elements.first() {
                graphics.add_inputs(binding, image.format, image.multisampled);
            }
            bindings.push(binding);
        }
        let subject = Shader {
            stage,
            code: job.code.clone(),
            entry_point: job.entry_point.clone(),
            spec_constants: job.spec_constants.clone(),
        };
        Self { subject, companions, bindings, push_constant_bytes: job.push_constants.0.len() as u32, graphics }
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.companions.iter().chain([&self.subject])
    }
}

impl Graphics {
    pub fn for_draw(draw: &Draw) -> Self {
        let colours = draw.colours.iter().map(|it| Colour {
            location: it.location,
            format: it.image.format,
            write_mask: it.write_mask,
        });
        Self { colours: colours.collect(), has_depth: draw.depth.is_some(), ..Self::default() }
    }

    /// Does nothing unless `binding` holds input attachments.
    pub fn add_inputs(&mut self, binding: LayoutBinding, format: Format, multisampled: bool) {
        /// More than any device has, so that its limit is what refuses a longer array.
        const MOST: usize = 1 << 20;
        if let DescriptorKind::InputAttachment { first_index } = binding.kind {
            let indices = (0..binding.count).take(MOST).map(|element| first_index.saturating_add(element));
            self.inputs.extend(indices.map(|index| InputAttachment { index, format, multisampled }));
        }
    }
}
