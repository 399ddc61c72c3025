//! What an entry point needs for its stage, its execution modes and its variables.

use spirv::{BuiltIn, Capability, ExecutionMode as Mode, StorageClass as Class};

use super::footprint::bytes;
use super::list::Needs;
use crate::exec::entry::Entry;
use crate::exec::interface::{Contents, Interface, Varying};
use crate::exec::job::DescriptorKind;
use crate::exec::shape::Shape;
use crate::ir::{Decoration, Type};
use crate::vulkan::stage::ShaderStage as Stage;

impl Needs {
    pub(super) fn stage(&mut self, entry: &Entry, stage: Stage) -> Result<(), String> {
        let interface = entry.interface()?;
        self.locations(entry, stage, &interface);
        self.built_in_arrays(entry);
        self.descriptor_types(stage, &interface);
        // 06379, 06434
        if entry.has_mode(Mode::SubgroupUniformControlFlowKHR) {
            self.feature("shaderSubgroupUniformControlFlow");
            self.subgroups_in(stage);
        }
        self.feature_if(entry.module.has_execution_mode(Mode::LocalSizeId), "maintenance4");
        self.feature_if(entry.has_mode(Mode::MaximallyReconvergesKHR), "shaderMaximalReconvergence");

        let vertices = entry.mode_value(Mode::OutputVertices).unwrap_or(0);
        // Without maintenance5, a point has no size unless the shader gives it one.
        let lacks_point_size = |mode, capability| entry.has_mode(mode) && !entry.module.has_capability(capability);
        match stage {
            Stage::Compute | Stage::Task | Stage::Mesh => self.workgroup(entry, stage)?,
            Stage::TessellationControl | Stage::TessellationEvaluation => {
                self.limit("maxTessellationPatchSize", vertices);
                // 06326, 06327
                self.feature_if(entry.has_mode(Mode::Isolines), "tessellationIsolines");
                self.feature_if(entry.has_mode(Mode::PointMode), "tessellationPointMode");
                let is_last = stage == Stage::TessellationEvaluation;
                let is_sized = is_last && !lacks_point_size(Mode::PointMode, Capability::TessellationPointSize);
                self.feature_if(entry.has_mode(Mode::PointMode) && !is_sized, "maintenance5");
            }
            Stage::Geometry => {
                self.limit("maxGeometryOutputVertices", vertices);
                self.limit("maxGeometryShaderInvocations", entry.mode_value(Mode::Invocations).unwrap_or(1));
                let components = scalars(entry, Class::Output).saturating_mul(vertices.into());
                self.limit("maxGeometryTotalOutputComponents", components);
                self.feature_if(lacks_point_size(Mode::OutputPoints, Capability::GeometryPointSize), "maintenance5");
                if vertices == 0 {
                    return Err("it is a geometry shader that may put out no vertex".into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// 06272
    fn locations(&mut self, entry: &Entry, stage: Stage, interface: &Interface) {
        let (inputs, outputs) = match stage {
            Stage::Vertex => (None, Some("maxVertexOutputComponents")),
            Stage::TessellationControl => (
                Some("maxTessellationControlPerVertexInputComponents"),
                Some("maxTessellationControlPerVertexOutputComponents"),
            ),
            Stage::TessellationEvaluation => {
                (Some("maxTessellationEvaluationInputComponents"), Some("maxTessellationEvaluationOutputComponents"))
            }
            Stage::Geometry => (Some("maxGeometryInputComponents"), Some("maxGeometryOutputComponents")),
            Stage::Mesh => (None, Some("maxMeshOutputComponents")),
            Stage::Fragment => (Some("maxFragmentInputComponents"), None),
            _ => return,
        };
        let count = |varyings: &[Varying]| {
            let scalars = varyings.iter().flat_map(|it| it.shape.placed_scalars(it.slot));
            scalars.map(|it| u64::from(it.location) + 1).max().unwrap_or(0)
        };
        for (limit, varyings) in [(inputs, &interface.inputs), (outputs, &interface.outputs)] {
            limit.into_iter().for_each(|limit| self.limit(limit, 4 * count(varyings)));
        }
        match stage {
            Stage::Vertex => self.limit("maxVertexInputAttributes", count(&interface.inputs)),
            Stage::Fragment => self.limit("maxFragmentOutputAttachments", count(&interface.outputs)),
            Stage::TessellationControl => {
                let patches = interface.outputs.iter().filter(|it| it.has_rate(Decoration::Patch));
                let components: usize = patches.map(|it| it.shape.scalars()).sum();
                self.limit("maxTessellationControlPerPatchOutputComponents", components);
                self.limit("maxTessellationControlTotalOutputComponents", scalars(entry, Class::Output));
            }
            _ => {}
        }
    }

    fn built_in_arrays(&mut self, entry: &Entry) {
        let module = entry.module;
        for class in [Class::Input, Class::Output] {
            let mut distances = 0;
            for variable in entry.listed_in(class) {
                let inner = module.element_type(variable.pointee, 0).filter(|it| module.is_composite(*it));
                let is_arrayed = matches!(module.ty(variable.pointee), Type::Array { .. });
                let ty = inner.filter(|_| is_arrayed).unwrap_or(variable.pointee);
                for it in module
                    .decorations(variable.id)
                    .chain(module.decorations(ty))
                    .filter(|it| it.is(Decoration::BuiltIn))
                {
                    let array = it.member.map_or(Some(ty), |member| module.element_type(ty, member));
                    let length = || array.and_then(|it| entry.constants.array_length(it).ok()).map_or(0, u64::from);
                    let limit = match it.values.first().and_then(|it| BuiltIn::from_u32(*it)) {
                        Some(BuiltIn::ClipDistance) => "maxClipDistances",
                        Some(BuiltIn::CullDistance) => "maxCullDistances",
                        Some(BuiltIn::SampleMask) => "maxSampleMaskWords",
                        _ => continue,
                    };
                    // A front end declares the whole of `gl_PerVertex`, whatever the device has.
                    if length() > 1 {
                        self.limit(limit, length());
                        distances += if limit.ends_with("Distances") { length() } else { 0 };
                    }
                }
            }
            self.limit("maxCombinedClipAndCullDistances", distances);
        }
    }

    /// 06340, 06341, 07954, 07955 and 11806.
    fn descriptor_types(&mut self, stage: Stage, interface: &Interface) {
        for descriptor in interface.descriptors.iter().filter(|it| it.used) {
            if descriptor.kind.is_writable() && !descriptor.is_non_writable {
                self.feature_if(stage == Stage::Fragment, "fragmentStoresAndAtomics");
                self.feature_if(stage.bit() <= Stage::Geometry.bit(), "vertexPipelineStoresAndAtomics");
            }
            match (descriptor.kind, &descriptor.contents) {
                (DescriptorKind::UniformBuffer, Contents::Block(Shape::Struct(members)))
                    if matches!(members.last().map(|it| &it.shape), Some(Shape::Array { is_runtime: true, .. })) =>
                {
                    self.refuse("a runtime array in a uniform buffer");
                }
                (kind, Contents::Image(image)) if kind.is_writable() && image.format == spirv::ImageFormat::Unknown => {
                    for (access, is_ruled_out) in
                        [("Write", descriptor.is_non_writable), ("Read", descriptor.is_non_readable)]
                    {
                        let feature = format!("shaderStorageImage{access}WithoutFormat");
                        if !is_ruled_out {
                            self.offer(format!("the feature {feature}"), &format!("{feature}|VK_VERSION_1_3"));
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// 06372, 06429 to 06432, 06530, 07115, 07116, 07291 to 07298, 08754 to 08760, 09218 and 10153.
    fn workgroup(&mut self, entry: &Entry, stage: Stage) -> Result<(), String> {
        let [x, y, z, invocations, shared_limit] = match stage {
            Stage::Compute => [
                "maxComputeWorkGroupSize[0]",
                "maxComputeWorkGroupSize[1]",
                "maxComputeWorkGroupSize[2]",
                "maxComputeWorkGroupInvocations",
                "maxComputeSharedMemorySize",
            ],
            Stage::Task => [
                "maxTaskWorkGroupSize[0]",
                "maxTaskWorkGroupSize[1]",
                "maxTaskWorkGroupSize[2]",
                "maxTaskWorkGroupInvocations",
                "maxTaskSharedMemorySize",
            ],
            _ => [
                "maxMeshWorkGroupSize[0]",
                "maxMeshWorkGroupSize[1]",
                "maxMeshWorkGroupSize[2]",
                "maxMeshWorkGroupInvocations",
                "maxMeshSharedMemorySize",
            ],
        };
        let size = entry.workgroup_size()?;
        [x, y, z].into_iter().zip(size).for_each(|(limit, size)| self.limit(limit, size));
        self.limit(invocations, size.map(u128::from).iter().product::<u128>());

        let module = entry.module;
        let is_initialised = |id| module.def(id).is_some_and(|inst| module.operands(inst).len() > 1);
        let initialises = entry.variables().any(|it| it.class == Class::Workgroup && is_initialised(it.id));
        self.feature_if(initialises, "shaderZeroInitializeWorkgroupMemory");
        let (shared, payload) = (bytes(entry, Class::Workgroup)?, bytes(entry, Class::TaskPayloadWorkgroupEXT)?);
        self.limit(shared_limit, shared);
        if stage == Stage::Compute {
            return Ok(());
        }
        if entry.has_mode(Mode::DerivativeGroupQuadsKHR) || entry.has_mode(Mode::DerivativeGroupLinearKHR) {
            self.refuse("derivatives in task and mesh shaders");
        }
        if stage == Stage::Task {
            self.feature("taskShader");
            self.limit("maxTaskPayloadSize", payload);
            self.limit("maxTaskPayloadAndSharedMemorySize", shared.saturating_add(payload));
            return Ok(());
        }
        self.feature("meshShader");
        self.feature_if(entry.has_mode(Mode::OutputPoints), "maintenance5");
        self.limit("maxMeshOutputVertices", entry.mode_value(Mode::OutputVertices).unwrap_or(0));
        self.limit("maxMeshOutputPrimitives", entry.mode_value(Mode::OutputPrimitivesEXT).unwrap_or(0));
        self.limit("maxMeshPayloadAndSharedMemorySize", shared.saturating_add(payload));
        let outputs = bytes(entry, Class::Output)?;
        self.limit("maxMeshOutputMemorySize", outputs);
        self.limit("maxMeshPayloadAndOutputMemorySize", outputs.saturating_add(payload));
        Ok(())
    }
}

fn scalars(entry: &Entry, class: Class) -> u64 {
    entry.used_in(class).map(|it| u64::from(entry.module.scalar_count(it.pointee))).sum()
}
