//! Declares a job's resources and pipeline, runs it, and expects the reference's results.

use std::fmt::{Display, Write};

use super::expectations::{self, Bounds, MAX_CHECKED_BYTES};
use super::header::header;
use super::lanes::{self, WORDS};
use super::mip_levels;
use crate::exec::format::Format;
use crate::exec::job::{
    Binding, DescriptorKind as Kind, Dimension, Draw, Image, Job, Place, Resource, Stage, TARGET_SIZE,
};
use crate::exec::shape::Scalar;
use crate::exec::{Output, Results};
use crate::vulkan::needs;
use crate::vulkan::pipeline::Pipeline;

/// What the command expects the script to be called.
const NAME: &str = "reproduce.amber";
const MAX_SCRIPT_BYTES: usize = 4 << 20;

pub(crate) struct Script {
    pub text: String,
    /// What the script loads besides the shader, by name.
    pub files: Vec<(String, Vec<u8>)>,
    /// Runs it, in its folder.
    pub command: Vec<String>,
}

/// Runs the module in `shader_file` as `job`. `expected` holds the reference's results for job number `index`. The
/// error says what Amber cannot express.
pub(crate) fn script(job: &Job, expected: Option<&Results>, index: usize, shader_file: &str) -> Result<Script, String> {
    let is_letter = |it: char| it.is_ascii_alphabetic() || it == '_';
    if !job.entry_point.starts_with(is_letter)
        || !job.entry_point.chars().all(|it| is_letter(it) || it.is_ascii_digit())
    {
        return Err("the name of the entry point".into());
    } else if job.spec_constants.iter().any(|it| it.size != 4) {
        return Err("a specialization constant that is not 32 bits wide".into());
    } else if expected.is_some() && mip_levels::matter(job) {
        return Err("the mip levels of an image".into());
    }
    let pipeline = Pipeline::for_job(job);
    let header = header(&needs::of_job(job, &pipeline)?);
    let command = ["amber", "-d", "-v", &format!("1.{}", header.minor), NAME].map(String::from).to_vec();
    let outputs =
        expected.iter().filter(|it| it.spoiled.is_none()).flat_map(|it| &it.outputs).filter(|it| it.job == index);
    let mut writer = Writer {
        job,
        outputs: outputs.collect(),
        script: Script {
            text: format!("#!amber\n# Written by spirv-fuzz. Run: {}\n\n", command.join(" ")),
            files: Vec::new(),
            command,
        },
        views: vec![WORDS],
        view: WORDS,
        body: Vec::new(),
        checks: Vec::new(),
    };
    header.lines.iter().for_each(|line| writer.line(line));
    writer.line("SET ENGINE_DATA fence_timeout_ms 30000\n");
    let stage = if matches!(job.stage, Stage::Fragment(_)) { "fragment" } else { "compute" };
    let environment = format!("SPIRV-BIN TARGET_ENV vulkan1.{} FILE", header.minor);
    writer.line(format!("SHADER {stage} shader {environment} {shader_file}"));
    for vertex in &pipeline.companions {
        let file = writer.file("vertex", &vertex.code.0);
        writer.line(format!("SHADER vertex vertex_shader {environment} {file}"));
    }
    writer.line("SAMPLER nearest MAX_LOD 16.0");
    // A run adds the views that its buffers need.
    let mut runs = 0;
    while let Some(&view) = writer.views.get(runs) {
        (writer.view, runs) = (view, runs + 1);
        writer.run()?;
    }
    Ok(writer.script)
}

struct Writer<'a> {
    job: &'a Job,
    outputs: Vec<&'a Output>,
    script: Script,
    /// The types in which storage buffers must be compared, and that of the current run.
    views: Vec<Scalar>,
    view: Scalar,
    /// What the current run has in its pipeline, and after it.
    body: Vec<String>,
    checks: Vec<String>,
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.script.text, "{line}");
    }

    fn file(&mut self, stem: &str, bytes: &[u8]) -> String {
        let name = format!("amber-{stem}.bin");
        if self.script.files.iter().all(|(known, _)| *known != name) {
            self.script.files.push((name.clone(), bytes.to_vec()));
        }
        name
    }

    /// Each run has its own resources.
    fn name(&self, stem: &str) -> String {
        if self.view == WORDS { stem.into() } else { format!("{stem}_as_{}", lanes::name(self.view)) }
    }

    fn output(&self, place: Place) -> Option<&'a Output> {
        self.outputs.iter().copied().find(|output| output.place == place)
    }

    fn write_mask(&self, place: Place) -> u32 {
        let Stage::Fragment(draw) = &self.job.stage else { return u32::MAX };
        let target = draw.colours.iter().find(|it| place == Place::Colour { location: it.location });
        target.map_or(u32::MAX, |it| it.write_mask)
    }

    fn check_size(&self) -> Result<(), String> {
        let size = self.script.text.len() + self.checks.iter().map(String::len).sum::<usize>();
        if size > MAX_SCRIPT_BYTES { Err(format!("this much data in {} MiB", MAX_SCRIPT_BYTES >> 20)) } else { Ok(()) }
    }

    fn run(&mut self) -> Result<(), String> {
        let (job, name) = (self.job, self.name("pipeline"));
        self.line(if self.view == WORDS {
            ""
        } else {
            "\n# The same again, for the values that only this type can compare."
        });
        let constants: String =
            job.spec_constants.iter().map(|it| format!(" SPECIALIZE {} AS uint32 {}", it.id, it.bits)).collect();
        self.body.push(format!("ATTACH shader ENTRY_POINT {}{constants}", job.entry_point));
        let (kind, command) = match &job.stage {
            Stage::Compute { .. } => ("compute", job.workgroups.map(|it| it.to_string()).join(" ")),
            Stage::Fragment(draw) => {
                self.draw(draw)?;
                ("graphics", "DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3".into())
            }
        };
        job.bindings.iter().try_for_each(|binding| self.binding(binding))?;
        if !job.push_constants.0.is_empty() {
            let name = self.buffer("push_constants", WORDS, &job.push_constants.0);
            self.body.push(format!("BIND BUFFER {name} AS push_constant"));
        }
        let (body, checks) = (std::mem::take(&mut self.body), std::mem::take(&mut self.checks));
        self.line(format!("\nPIPELINE {kind} {name}\n  {}\nEND\nRUN {name} {command}", body.join("\n  ")));
        checks.iter().for_each(|check| self.line(check));
        self.check_size()
    }

    fn data(&mut self, declaration: String, lane: Scalar, bytes: &[u8]) {
        let values: Vec<_> = bytes.chunks(lane.size).map(|it| lanes::spell(lane, lanes::bits(it))).collect();
        self.line(format!("{declaration} DATA"));
        values.chunks(16).for_each(|row| self.line(row.join(" ")));
        self.line("END");
    }

    /// Declares a buffer, and returns its name.
    fn buffer(&mut self, stem: &str, lane: Scalar, bytes: &[u8]) -> String {
        let name = self.name(stem);
        let declaration = format!("BUFFER {name} DATA_TYPE {}", lanes::name(lane));
        if bytes.len() > MAX_CHECKED_BYTES {
            let file = self.file(stem, bytes);
            self.line(format!("{declaration} SIZE {} FILE BINARY {file}", bytes.len() / lane.size));
        } else {
            self.data(declaration, lane, bytes);
        }
        name
    }

    fn storage_buffer(&mut self, stem: &str, bytes: &[u8], output: &Output) -> String {
        let name = self.buffer(stem, self.view, bytes);
        if output.contents.len() == bytes.len() && bytes.len() > MAX_CHECKED_BYTES && output.loose.is_empty() {
            if self.view == WORDS {
                let expected = self.buffer(&format!("{stem}_expected"), WORDS, &output.contents);
                self.checks.push(format!("EXPECT {name} EQ_BUFFER {expected}"));
            }
            return name;
        }
        for (view, bounds) in expectations::of_buffer(output) {
            if view == self.view {
                self.expect(&name, view, 1, bounds, bytes.len());
            } else if !self.views.contains(&view) {
                self.views.push(view);
            }
        }
        name
    }

    fn expect(&mut self, name: &str, lane: Scalar, lanes_per_texel: usize, mut bounds: Bounds, size: usize) {
        bounds.retain(|offset, _| *offset < size);
        self.checks.extend(expectations::lines(name, lane, lanes_per_texel, &bounds));
    }

    fn texels(
        &mut self,
        declaration: String,
        name: &str,
        format: Format,
        bytes: &[u8],
        place: Place,
    ) -> Result<(), String> {
        let lane = lanes::of_format(format)?;
        self.data(declaration, lane, bytes);
        if let Some(output) = self.output(place).filter(|_| self.view == WORDS) {
            let mut bounds = expectations::of_texels(output, lane);
            // Amber has no write masks, so it leaves a channel undefined that the shader does not declare.
            let mask = self.write_mask(place);
            bounds.retain(|offset, _| mask >> (offset / lane.size % format.channels) & 1 == 1);
            self.expect(name, lane, format.channels, bounds, bytes.len());
        }
        Ok(())
    }

    /// Declares an image, and returns its name.
    fn image(&mut self, stem: &str, image: &Image, place: Place) -> Result<String, String> {
        let ([width, height, depth], name) = (image.extent, self.name(stem));
        let shape = match image.dimension {
            _ if image.arrayed || image.multisampled => return Err("arrayed or multisampled images".into()),
            Dimension::Cube => return Err("cube maps".into()),
            Dimension::One => format!("DIM_1D WIDTH {width}"),
            Dimension::Two => format!("DIM_2D WIDTH {width} HEIGHT {height}"),
            Dimension::Three => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
        };
        let declaration =
            format!("IMAGE {name} FORMAT {} MIP_LEVELS {} {shape}", image.format.name(), mip_levels::count(image));
        self.texels(declaration, &name, image.format, &image.texels.0[..image.bytes_at(0)], place)?;
        Ok(name)
    }

    fn draw(&mut self, draw: &Draw) -> Result<(), String> {
        // The vertex shader reads no attribute, but older versions of Amber draw only if there is one.
        let corners = self.buffer("corners", WORDS, &[0; 12]);
        self.body.push("ATTACH vertex_shader".into());
        self.body.push(format!("VERTEX_DATA {corners} LOCATION 0"));
        self.body.push(format!("FRAMEBUFFER_SIZE {TARGET_SIZE} {TARGET_SIZE}"));
        let count = draw.colours.last().map_or(0, |target| target.location.saturating_add(1));
        // Amber allows no gap between locations.
        for location in 0..count {
            let stem = format!("colour{location}");
            let name = match draw.colours.iter().find(|target| target.location == location) {
                Some(target) => self.image(&stem, &target.image, Place::Colour { location })?,
                None => {
                    self.line(format!("BUFFER {} FORMAT R8G8B8A8_UNORM", self.name(&stem)));
                    self.name(&stem)
                }
            };
            self.body.push(format!("BIND BUFFER {name} AS color LOCATION {location}"));
            self.check_size()?;
        }
        if let Some(image) = &draw.depth {
            let name = self.image("depth", image, Place::Depth)?;
            self.body.push(format!("BIND BUFFER {name} AS depth_stencil"));
            self.body.push("DEPTH\n    TEST on\n    WRITE on\n    COMPARE_OP always\n  END".into());
        }
        Ok(())
    }

    fn binding(&mut self, Binding { set, binding, kind, compares, elements }: &Binding) -> Result<(), String> {
        let (what, role) = match kind {
            _ if *compares => return Err("the contents of a depth image".into()),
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
        let mut names = Vec::new();
        for (element, resource) in (0..).zip(elements) {
            let stem = format!("set{set}_binding{binding}_{element}");
            let place = Place::Descriptor { set: *set, binding: *binding, element };
            names.push(match (resource, self.output(place)) {
                (Resource::Buffer(bytes), Some(output)) => self.storage_buffer(&stem, &bytes.0, output),
                (Resource::Buffer(bytes), None) => self.buffer(&stem, WORDS, &bytes.0),
                (Resource::TexelBuffer(format, bytes), _) => {
                    let name = self.name(&stem);
                    self.texels(format!("BUFFER {name} DATA_TYPE {}", format.name()), &name, *format, &bytes.0, place)?;
                    name
                }
                (Resource::Image(image), _) => self.image(&stem, image, place)?,
                (Resource::Sampler, _) => "nearest".into(),
            });
            self.check_size()?;
        }
        let array = if names.len() > 1 { "_ARRAY" } else { "" };
        self.body.push(format!("BIND {what}{array} {}{role} DESCRIPTOR_SET {set} BINDING {binding}", names.join(" ")));
        Ok(())
    }
}
