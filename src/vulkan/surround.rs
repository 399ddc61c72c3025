//! Builds a pipeline around an entry point of any stage, for a driver to compile and not to run.
//!
//! Each input of the entry point is written by the stage before it, and each output is read by the stage after it.
//! Otherwise the driver would delete most of the shader before it looked at it.

use std::collections::BTreeMap;

use spirv::{ExecutionMode as Mode, Op, StorageClass};

use super::pipeline::{Attribute, Colour, Graphics, LayoutBinding, Pipeline, Shader, Topology};
use super::shaders::relay::Relay;
use super::shaders::vertex;
use super::stage::ShaderStage as Stage;
use crate::exec::entry::Entry;
use crate::exec::format::Format;
use crate::exec::interface::{Interface, Varying};
use crate::exec::job::Bytes;
use crate::exec::{Inputs, setup, stage_inputs};

/// GLSL gives the inputs of a tessellation shader this length, whatever the patch has.
const OPEN_PATCH_SIZE: u32 = 32;
const MAX_PAYLOAD_SCALARS: usize = 1 << 16;

pub(super) fn pipeline(entry: &Entry) -> Result<Pipeline, String> {
    let (stage, interface) = (Stage::of(entry.model)?, entry.interface()?);
    let (companions, mut graphics) = companions(stage, entry, &interface)?;
    let mut bindings = Vec::new();
    for group in interface.groups()? {
        let binding = LayoutBinding { set: group.set, binding: group.binding, kind: group.kind, count: group.count };
        if let Some(image) = group.image {
            graphics.add_inputs(binding, image.chosen_format(), image.multisampled);
        }
        bindings.push(binding);
    }
    let subject = Shader {
        stage,
        code: Bytes(entry.module.to_bytes()),
        entry_point: entry.name.clone(),
        spec_constants: entry.constants.specialized(),
    };
    let words = interface.push_constants.map_or(0, |shape| shape.size().div_ceil(4));
    let push_constant_bytes = u32::try_from(words).unwrap_or(u32::MAX).saturating_mul(4);
    Ok(Pipeline { subject, companions, bindings, push_constant_bytes, graphics })
}

fn companions(stage: Stage, entry: &Entry, interface: &Interface) -> Result<(Vec<Shader>, Graphics), String> {
    let Interface { inputs, outputs, .. } = interface;
    let relay = |relay: Relay| Shader::companion(relay.stage, relay.shader());
    let vertex = |outputs: &[Varying]| {
        Shader::companion(
            Stage::Vertex,
            vertex::shader(&outputs.iter().map(stage_inputs::describe).collect::<Vec<_>>()),
        )
    };
    let fragment = |inputs| relay(Relay { inputs, ..Relay::new(Stage::Fragment) });
    // A task shader may have a payload and not hand it on.
    let is_handed_on = |id| entry.module.users(id).any(|user| entry.module.op(user) == Op::EmitMeshTasksEXT);
    let payload =
        entry.listed_in(StorageClass::TaskPayloadWorkgroupEXT).find(|it| stage == Stage::Mesh || is_handed_on(it.id));
    let payload = payload.map(|it| entry.shape(it.pointee)).transpose()?;
    if payload.as_ref().is_some_and(|shape| shape.scalars() > MAX_PAYLOAD_SCALARS) {
        return Err(format!("its task payload has more than {MAX_PAYLOAD_SCALARS} components"));
    }
    let payload = payload.as_ref();

    let colour = Colour { location: 0, format: Format::RGBA8, write_mask: 0xF };
    let mut graphics = Graphics { colours: vec![colour], ..Graphics::default() };
    let shaders = match stage {
        Stage::Compute | Stage::RayGeneration => return Ok((Vec::new(), Graphics::default())),
        Stage::AnyHit | Stage::ClosestHit | Stage::Miss | Stage::Intersection | Stage::Callable => {
            return Ok((vec![relay(Relay::new(Stage::RayGeneration))], Graphics::default()));
        }
        Stage::Fragment => {
            graphics = Graphics::for_draw(&setup::draw(entry, interface, &Inputs::default())?);
            vec![vertex(inputs)]
        }
        Stage::Vertex => {
            graphics.attributes = attributes(inputs);
            vec![fragment(outputs)]
        }
        Stage::TessellationControl => {
            graphics.topology = Topology::Patches(patch_size(inputs));
            let modes = missing_tessellation_modes(entry, patch_size(outputs));
            let evaluation = Relay { inputs: outputs, modes, ..Relay::new(Stage::TessellationEvaluation) };
            vec![vertex(inputs), relay(evaluation), fragment(&[])]
        }
        Stage::TessellationEvaluation => {
            graphics.topology = Topology::Patches(3);
            let vertices = entry.mode_value(Mode::OutputVertices).unwrap_or(patch_size(inputs));
            let mut modes = missing_tessellation_modes(entry, vertices);
            modes.extend(entry.has_mode(Mode::OutputVertices).then(|| (Mode::OutputVertices, vec![vertices])));
            let control = Relay { outputs: inputs, modes, vertices, ..Relay::new(Stage::TessellationControl) };
            vec![vertex(&[]), relay(control), fragment(outputs)]
        }
        Stage::Geometry => {
            let topologies = [
                (Mode::InputPoints, Topology::Points),
                (Mode::InputLines, Topology::Lines),
                (Mode::InputLinesAdjacency, Topology::LinesWithAdjacency),
                (Mode::InputTrianglesAdjacency, Topology::TrianglesWithAdjacency),
            ];
            graphics.topology =
                topologies.iter().find(|(mode, _)| entry.has_mode(*mode)).map_or(Topology::Triangles, |it| it.1);
            vec![vertex(inputs), fragment(outputs)]
        }
        Stage::Task => vec![relay(Relay { payload, ..Relay::new(Stage::Mesh) }), fragment(&[])],
        Stage::Mesh => {
            let task = payload.map(|_| relay(Relay { payload, ..Relay::new(Stage::Task) }));
            task.into_iter().chain([fragment(outputs)]).collect()
        }
    };
    Ok((shaders, graphics))
}

fn patch_size(varyings: &[Varying]) -> u32 {
    varyings.iter().filter_map(|it| it.vertices).find(|count| *count < OPEN_PATCH_SIZE).unwrap_or(3)
}

/// Either tessellation stage may state each of these, and one of them must.
fn missing_tessellation_modes(entry: &Entry, vertices: u32) -> Vec<(Mode, Vec<u32>)> {
    let choices: [(&[Mode], &[u32]); 4] = [
        (&[Mode::Triangles, Mode::Quads, Mode::Isolines], &[]),
        (&[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd], &[]),
        (&[Mode::VertexOrderCcw, Mode::VertexOrderCw], &[]),
        (&[Mode::OutputVertices], &[vertices]),
    ];
    let missing = choices.iter().filter(|(modes, _)| !modes.iter().any(|mode| entry.has_mode(*mode)));
    missing.map(|(modes, operands)| (modes[0], operands.to_vec())).collect()
}

/// One for each location. A vector of three or four 64-bit numbers has only one for its two.
fn attributes(inputs: &[Varying]) -> Vec<Attribute> {
    let mut by_location = BTreeMap::new();
    for it in inputs.iter().flat_map(|input| input.shape.placed_scalars(input.slot)) {
        let (location, lanes) = match it.scalar.size {
            8 if it.lane >= 2 && it.path.last() >= Some(&2) => (it.location - 1, it.lane + 1),
            8 => (it.location, it.component / 2 + 1),
            _ => (it.location, 4),
        };
        let attribute = by_location.entry(location).or_insert(Attribute { location, scalar: it.scalar, lanes });
        attribute.lanes = attribute.lanes.max(lanes).min(4);
    }
    by_location.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Module;
    use crate::testing::{Case, validate_for_vulkan};

    #[test]
    fn every_stage_gets_valid_neighbours_that_match_it() {
        let variables = |input: &str, output: &str| {
            format!(
                "OpCapability Float64 | OpCapability StorageInputOutput16 | OpDecorate %in Location 1
                 OpDecorate %out Location 2 | %in = OpVariable %ptr_Input_{input} Input
                 %out = OpVariable %ptr_Output_{output} Output"
            )
        };
        let mesh = "; version 1.4 | OpCapability MeshShadingEXT | OpExtension \"SPV_EXT_mesh_shader\"
                    OpExecutionMode %main LocalSize 1 1 1
                    %load = OpVariable %ptr_TaskPayloadWorkgroupEXT_arr4_v2int TaskPayloadWorkgroupEXT";
        let cases = [
            ("Vertex", variables("v3double", "arr2_v2ushort"), 1),
            ("TessellationControl", "OpCapability Tessellation\n".to_owned() + &variables("arr4_half", "arr2_int"), 3),
            (
                "TessellationEvaluation",
                "OpCapability Tessellation\n".to_owned() + &variables("arr32_v4double", "mat2v2float"),
                3,
            ),
            (
                "Geometry",
                "OpCapability Geometry | OpExecutionMode %main InputLines | OpExecutionMode %main OutputLineStrip
                 OpExecutionMode %main OutputVertices 2\n"
                    .to_owned()
                    + &variables("arr2_float", "double"),
                2,
            ),
            (
                "TessellationControl",
                "OpCapability Tessellation | OpDecorate %Block Block | OpMemberDecorate %Block 0 Patch
                 OpDecorate %out Location 0 | %Block = OpTypeStruct %float
                 %out = OpVariable %ptr_Output_arr2_Block Output"
                    .into(),
                3,
            ),
            ("TaskEXT", format!("{mesh} | OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_1 %load"), 2),
            (
                "MeshEXT",
                format!(
                    "{mesh} | OpExecutionMode %main OutputVertices 3 | OpExecutionMode %main OutputPrimitivesEXT 1
                     OpExecutionMode %main OutputTrianglesEXT | OpDecorate %out Location 0
                     OpDecorate %out PerPrimitiveEXT | %out = OpVariable %ptr_Output_arr1_uint Output"
                ),
                2,
            ),
            ("MissKHR", "; version 1.4 | OpCapability RayTracingKHR | OpExtension \"SPV_KHR_ray_tracing\"".into(), 1),
        ];
        let places = |varyings: &[Varying]| -> Vec<_> {
            let scalars = varyings.iter().flat_map(|it| it.shape.placed_scalars(it.slot));
            scalars.map(|it| (it.location, it.component, it.scalar)).collect()
        };
        for (stage, text, count) in cases {
            let case = Case::new(&format!("; stage {stage}\n{text}"));
            let constants = Inputs::default().constants(case.module());
            let built = pipeline(&Entry::all(&constants).next().unwrap()).unwrap();
            assert_eq!(built.companions.len(), count, "{stage}");
            let mut shaders: Vec<_> = built.shaders().collect();
            shaders.sort_by_key(|it| (it.stage == Stage::Fragment, it.stage.bit()));
            let mut written = None;
            for shader in shaders {
                let module = Module::read(&shader.code.0).unwrap();
                validate_for_vulkan(&module).unwrap_or_else(|error| panic!("{stage}, {:?}: {error}", shader.stage));
                let constants = Inputs::default().constants(&module);
                let interface = Entry::all(&constants).next().unwrap().interface().unwrap();
                if let Some(written) = written.replace(places(&interface.outputs)) {
                    assert_eq!(written, places(&interface.inputs), "{stage}, {:?}", shader.stage);
                }
            }
        }
    }
}
