//! Writes a Vulkan finding as an [AmberScript](https://github.com/google/amber), which needs nothing of ours to run.

use std::fmt::Write;

use spirv::Capability;

use crate::exec::Job;
use crate::exec::format::Format;
use crate::exec::job::{Binding, Bytes, DescriptorKind as Kind, Dimension, Draw, Image, Resource, Stage, TARGET_SIZE};

/// The device features behind a capability, as Amber spells them.
const FEATURES: &[(Capability, &str)] = &[
    (Capability::Float64, "shaderFloat64"),
    (Capability::Int64, "shaderInt64"),
    (Capability::Int16, "shaderInt16"),
    (Capability::Geometry, "geometryShader"),
    (Capability::ClipDistance, "shaderClipDistance"),
    (Capability::CullDistance, "shaderCullDistance"),
    (Capability::ImageGatherExtended, "shaderImageGatherExtended"),
    (Capability::SampleRateShading, "sampleRateShading"),
    (Capability::InterpolationFunction, "sampleRateShading"),
    (Capability::MinLod, "shaderResourceMinLod"),
    (Capability::SparseResidency, "shaderResourceResidency"),
    (Capability::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"),
    (Capability::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"),
    (Capability::Float16, "Float16Int8Features.shaderFloat16"),
    (Capability::Int8, "Float16Int8Features.shaderInt8"),
    (Capability::VariablePointers, "VariablePointerFeatures.variablePointers"),
    (Capability::VariablePointersStorageBuffer, "VariablePointerFeatures.variablePointersStorageBuffer"),
    (Capability::VulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"),
    (Capability::StorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"),
    (Capability::UniformAndStorageBuffer8BitAccess, "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"),
    (Capability::StoragePushConstant8, "Storage8BitFeatures.storagePushConstant8"),
    (Capability::StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"),
    (Capability::UniformAndStorageBuffer16BitAccess, "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess"),
    (Capability::StoragePushConstant16, "Storage16BitFeatures.storagePushConstant16"),
    (Capability::StorageInputOutput16, "Storage16BitFeatures.storageInputOutput16"),
];

pub(super) struct Script {
    pub text: String,
    /// Files that the script names, for shaders that it could not hold as assembly.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Runs `variant`, and with a `reference` expects the two to agree. `disassemble` gives text that `spirv-as` reads,
/// if it can. The error says what Amber cannot express.
pub(super) fn script(
    variant: &Job,
    reference: Option<&Job>,
    disassemble: &dyn Fn(&[u8]) -> Option<String>,
) -> Result<Script, String> {
    let mut writer = Writer { script: Script { text: "#!amber\n".into(), files: Vec::new() }, disassemble };
    writer.line("# Written by spirv-fuzz. Run: amber -v 1.3 FILE\n");
    writer.line("DEVICE_FEATURE robustBufferAccess");
    for (_, feature) in FEATURES.iter().filter(|(it, _)| variant.needs.capabilities.contains(&(*it as u32))) {
        writer.line(format!("DEVICE_FEATURE {feature}"));
    }
    if matches!(variant.stage, Stage::Fragment(_)) && variant.bindings.iter().any(|it| it.kind.is_writable()) {
        writer.line("DEVICE_FEATURE fragmentStoresAndAtomics");
    }
    writer.line("SET ENGINE_DATA fence_timeout_ms 30000");
    writer.line("SAMPLER nearest MAX_LOD 16.0");
    let expected = reference.map(|job| writer.pipeline("reference", job)).transpose()?;
    let actual = writer.pipeline("variant", variant)?;
    for output in expected.iter().flatten().filter(|output| actual.contains(output)) {
        writer.line(format!("EXPECT variant_{output} EQ_BUFFER reference_{output}"));
    }
    Ok(writer.script)
}

struct Writer<'a> {
    script: Script,
    disassemble: &'a dyn Fn(&[u8]) -> Option<String>,
}

/// A pipeline in the making. Its buffers are named after it.
struct Pipeline<'a> {
    name: &'a str,
    body: Vec<String>,
    commands: Vec<String>,
    outputs: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.script.text, "{line}");
    }

    fn data(&mut self, declaration: String, values: Vec<String>) {
        self.line(format!("{declaration} DATA"));
        values.chunks(16).for_each(|row| self.line(row.join(" ")));
        self.line("END");
    }

    fn words(&mut self, name: &str, bytes: &Bytes) {
        self.data(format!("BUFFER {name} DATA_TYPE uint32"), bytes.to_words().iter().map(u32::to_string).collect());
    }

    fn shader(&mut self, stage: &str, name: &str, code: &Bytes) {
        // Amber takes the first END, even inside a name, for the end of the shader.
        match (self.disassemble)(&code.0).filter(|text| !text.contains("END")) {
            Some(text) => {
                let minor = code.to_words()[1] >> 8 & 0xFF;
                self.line(format!("\nSHADER {stage} {name} SPIRV-ASM TARGET_ENV spv1.{minor}\n{text}END\n"));
            }
            None => {
                self.line(format!("\nSHADER {stage} {name} SPIRV-BIN FILE amber-{name}.bin\n"));
                self.script.files.push((format!("amber-{name}.bin"), code.0.clone()));
            }
        }
    }

    /// Declares and runs a pipeline, and returns the names of its outputs, less the pipeline's own.
    fn pipeline(&mut self, name: &str, job: &Job) -> Result<Vec<String>, String> {
        if !regex!("^[A-Za-z_][A-Za-z0-9_]*$").is_match(&job.entry_point) {
            return Err("the name of the entry point".into());
        }
        let mut pipeline = Pipeline { name, body: Vec::new(), commands: Vec::new(), outputs: Vec::new() };
        let (kind, stage) = match &job.stage {
            Stage::Compute { .. } => {
                let [x, y, z] = job.workgroups;
                pipeline.commands.push(format!("RUN {name} {x} {y} {z}"));
                ("compute", "compute")
            }
            Stage::Fragment(draw) => {
                self.draw(&mut pipeline, draw, job);
                ("graphics", "fragment")
            }
        };
        self.shader(stage, &format!("{name}_shader"), &job.code);
        pipeline.body.push(format!("ATTACH {name}_shader ENTRY_POINT {}", job.entry_point));
        job.bindings.iter().try_for_each(|binding| self.binding(&mut pipeline, binding))?;
        if !job.push_constants.0.is_empty() {
            self.words(&format!("{name}_push"), &job.push_constants);
            pipeline.body.push(format!("BIND BUFFER {name}_push AS push_constant"));
        }
        self.line(format!("\nPIPELINE {kind} {name}\n  {}\nEND", pipeline.body.join("\n  ")));
        self.line(pipeline.commands.join("\n"));
        Ok(pipeline.outputs)
    }

    fn draw(&mut self, pipeline: &mut Pipeline, draw: &Draw, job: &Job) {
        let name = pipeline.name;
        self.shader(
            "vertex",
            &format!("{name}_vertex"),
            &crate::vulkan::vertex::shader(&draw.inputs, &job.needs.capabilities),
        );
        // The vertex shader reads no attribute, but Amber draws only if there is one.
        self.line(format!("BUFFER {name}_corners DATA_TYPE float SIZE 3 FILL 0"));
        pipeline.body.push(format!("ATTACH {name}_vertex"));
        pipeline.body.push(format!("VERTEX_DATA {name}_corners LOCATION 0"));
        pipeline.body.push(format!("FRAMEBUFFER_SIZE {TARGET_SIZE} {TARGET_SIZE}"));
        for (output, target) in draw.colours.iter().map(|target| (format!("colour{}", target.location), target)) {
            self.line(format!("BUFFER {name}_{output} FORMAT {}", target.image.format.name()));
            pipeline.body.push(format!("BIND BUFFER {name}_{output} AS color LOCATION {}", target.location));
            pipeline.outputs.push(output);
        }
        if let Some(image) = &draw.depth {
            self.line(format!("BUFFER {name}_depth FORMAT {}", image.format.name()));
            pipeline.body.push(format!("BIND BUFFER {name}_depth AS depth_stencil"));
            pipeline.body.push("DEPTH\n    TEST on\n    WRITE on\n    COMPARE_OP always\n  END".into());
            pipeline.outputs.push("depth".into());
        }
        pipeline.commands.push(format!("CLEAR_COLOR {name} 32 64 96 128\nCLEAR {name}"));
        pipeline.commands.push(format!("RUN {name} DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3"));
    }

    fn binding(&mut self, pipeline: &mut Pipeline, binding: &Binding) -> Result<(), String> {
        let mut names = Vec::new();
        for (element, resource) in binding.elements.iter().enumerate() {
            let output = format!("set{}_binding{}_{element}", binding.set, binding.binding);
            let name = format!("{}_{output}", pipeline.name);
            match resource {
                Resource::Buffer(bytes) => self.words(&name, bytes),
                Resource::TexelBuffer(format, bytes) => {
                    self.data(format!("BUFFER {name} DATA_TYPE {}", format.name()), channel_values(*format, &bytes.0)?);
                }
                Resource::Image(image) => self.image(&name, image)?,
                Resource::Sampler => self.line(format!("SAMPLER {name} MAX_LOD 16.0")),
            }
            names.push(name);
            pipeline.outputs.extend(binding.kind.is_writable().then_some(output));
        }
        let (what, role) = match binding.kind {
            _ if binding.compares => return Err("the contents of a depth image".into()),
            Kind::InputAttachment { .. } | Kind::AccelerationStructure => return Err("input attachments".into()),
            Kind::Sampler => ("SAMPLER", ""),
            Kind::UniformBuffer => ("BUFFER", " AS uniform"),
            Kind::StorageBuffer => ("BUFFER", " AS storage"),
            Kind::UniformTexelBuffer => ("BUFFER", " AS uniform_texel_buffer"),
            Kind::StorageTexelBuffer => ("BUFFER", " AS storage_texel_buffer"),
            Kind::SampledImage => ("BUFFER", " AS sampled_image"),
            Kind::StorageImage => ("BUFFER", " AS storage_image"),
            Kind::CombinedImageSampler => ("BUFFER", " AS combined_image_sampler SAMPLER nearest"),
        };
        let array = if names.len() > 1 { "_ARRAY" } else { "" };
        let (names, Binding { set, binding, .. }) = (names.join(" "), binding);
        pipeline.body.push(format!("BIND {what}{array} {names}{role} DESCRIPTOR_SET {set} BINDING {binding}"));
        Ok(())
    }

    fn image(&mut self, name: &str, image: &Image) -> Result<(), String> {
        let [width, height, depth] = image.extent;
        // Amber halves only the width and the height from one level to the next.
        let (shape, levels) = match image.dimension {
            _ if image.arrayed || image.multisampled => return Err("arrayed or multisampled images".into()),
            Dimension::Cube => return Err("cube maps".into()),
            Dimension::One => (format!("DIM_1D WIDTH {width}"), 1),
            Dimension::Two => (format!("DIM_2D WIDTH {width} HEIGHT {height}"), image.levels),
            Dimension::Three => (format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"), 1),
        };
        if image.levels > 1 {
            self.line(
                "# Amber takes data for the first mip level only, so the others differ from those of the finding.",
            );
        }
        let declaration = format!("IMAGE {name} FORMAT {} MIP_LEVELS {levels} {shape}", image.format.name());
        self.data(declaration, channel_values(image.format, &image.texels.0[..image.bytes_at(0)])?);
        Ok(())
    }
}

/// Amber takes a number for each channel: a float for a float, and otherwise the integer that is stored.
fn channel_values(format: Format, bytes: &[u8]) -> Result<Vec<String>, String> {
    let name = format.name();
    if name.contains("PACK") || name.contains("16_SFLOAT") {
        return Err(format!("the contents of an image of format {name}"));
    }
    let value = |channel: &[u8]| {
        let bits = channel.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
        if name.ends_with("SFLOAT") { format!("{:?}", f32::from_bits(bits as u32)) } else { bits.to_string() }
    };
    Ok(bytes.chunks(format.texel_size() / format.channels).map(value).collect())
}
