//! The shader stages that the runner can put in a pipeline.

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel as Model;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ShaderStage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    AnyHit,
    ClosestHit,
    Miss,
    Intersection,
    Callable,
}

impl ShaderStage {
    /// In the order of their bits in `VkShaderStageFlagBits`.
    pub const ALL: [(Self, Model); 14] = [
        (Self::Vertex, Model::Vertex),
        (Self::TessellationControl, Model::TessellationControl),
        (Self::TessellationEvaluation, Model::TessellationEvaluation),
        (Self::Geometry, Model::Geometry),
        (Self::Fragment, Model::Fragment),
        (Self::Compute, Model::GLCompute),
        (Self::Task, Model::TaskEXT),
        (Self::Mesh, Model::MeshEXT),
        (Self::RayGeneration, Model::RayGenerationKHR),
        (Self::AnyHit, Model::AnyHitKHR),
        (Self::ClosestHit, Model::ClosestHitKHR),
        (Self::Miss, Model::MissKHR),
        (Self::Intersection, Model::IntersectionKHR),
        (Self::Callable, Model::CallableKHR),
    ];

    pub fn of(model: Model) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, known)| *known == model);
        found.map(|(stage, _)| *stage).ok_or_else(|| format!("the runner does not support {model:?} shaders"))
    }

    pub fn model(self) -> Model {
        Self::ALL[self as usize].1
    }

    pub fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn traces_rays(self) -> bool {
        self.bit() >= Self::RayGeneration.bit()
    }
}
