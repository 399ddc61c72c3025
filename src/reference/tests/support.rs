//! Runs a few lines as a shader, and puts how that ended into a short text.

use crate::exec::{self, Allowed, BufferData, Data, Ending, Inputs, Output, Results};
use crate::ir::Module;
use crate::reference::Reference;
use crate::testing::Case;

/// Enough for every test that is meant to end.
pub(super) const FUEL: u64 = 3_000_000;

/// A buffer `%buffer` of eight uints, which start as 100 to 107.
pub(super) const BUFFER: &str = "
    OpDecorate %words ArrayStride 4 | OpDecorate %block Block | OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
    %words = OpTypeRuntimeArray %uint | %block = OpTypeStruct %words
    %buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer";

pub(super) fn run(module: &Module, data: Data) -> Ending {
    Reference::with_fuel(FUEL).run(&exec::prepare(module, &Inputs::new(module, &[], data)).unwrap())
}

pub(super) fn data(workgroups: u32) -> Data {
    let buffers = vec![BufferData { words: (100..108).collect(), ..BufferData::default() }];
    Data { buffers, workgroups: Some([workgroups, 1, 1]), ..Data::default() }
}

/// Spells out `%p = word %i`, the pointer to a word of the buffer, and `put %i %x`, a store to one.
fn expand(text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split(" | ")).enumerate();
    let chain =
        |name: &str, index: &str| format!("{name} = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0 {index}");
    let expand = |(number, line): (usize, &str)| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "=", "word", index] => chain(name, index),
        ["put", index, value] => format!("{}\nOpStore %put{number} {value}", chain(&format!("%put{number}"), index)),
        _ => line.to_owned(),
    };
    lines.map(expand).collect::<Vec<_>>().join("\n")
}

/// A compute shader with the buffer, whose workgroups have `size` invocations. `%index` is LocalInvocationIndex.
pub(super) fn compute_module(size: u32, text: &str) -> Case {
    let interface = match (text.contains("; version 1.5"), text.contains("%lane =")) {
        (true, _) if text.contains("%shared =") => "%buffer %shared",
        (true, _) => "%buffer",
        (_, true) => "%lane",
        _ => "",
    };
    Case::new(&format!(
        "OpEntryPoint GLCompute %main \"main\" %index {interface} | OpExecutionMode %main LocalSize {size} 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
        {BUFFER}\n{}",
        expand(text)
    ))
}

fn scalar(output: &Output, offset: usize, size: usize) -> String {
    match output.allowed(offset, size) {
        Allowed::Bits { low, extent: 0 } => low.to_string(),
        Allowed::Bits { low, extent } => format!("{low}..{}", low + extent),
        Allowed::Floats { .. } => "range".into(),
        Allowed::Open => "open".into(),
        Allowed::Undefined => "poison".into(),
    }
}

fn summary(ending: Ending, describe: impl FnOnce(&Results) -> String) -> String {
    match ending {
        Ending::Finished(results) if results.spoiled.is_some() => "spoiled".into(),
        Ending::Finished(results) => describe(&results),
        Ending::Undefined(undefined) if undefined.is_certain => "undefined".into(),
        Ending::Undefined(_) => "maybe undefined".into(),
        Ending::TimedOut(_) => "timeout".into(),
        Ending::Unsupported(what) => format!("unsupported: {what}"),
        other => panic!("{other:?}"),
    }
}

/// The words that were written, in order, or else how the run ended.
pub(super) fn words(ending: Ending) -> String {
    summary(ending, |results| {
        let each = results.outputs.iter().flat_map(|it| it.writers.words().map(move |word| scalar(it, 4 * word, 4)));
        each.collect::<Vec<_>>().join(" ")
    })
}

#[track_caller]
pub(super) fn dispatch(size: u32, workgroups: u32, text: &str) -> String {
    words(run(compute_module(size, text).module(), data(workgroups)))
}

/// What one invocation writes.
#[track_caller]
pub(super) fn compute(text: &str) -> String {
    dispatch(1, 1, text)
}

/// What the uint `%r` is.
#[track_caller]
pub(super) fn result(text: &str) -> String {
    compute(&format!("{text}\nput %uint_0 %r"))
}

/// Draws with a float output `%colour`, and gives the red byte of the pixels (0, 0), (5, 0) and (31, 31). The code finds
/// FragCoord in `%x` and `%y`, and `declarations` may add an input `%varying`.
#[track_caller]
pub(super) fn fragment(declarations: &str, code: &str) -> String {
    let buffer = if code.contains("word") || code.contains("put") { BUFFER } else { "" };
    let case = Case::new(&expand(&format!(
        "; stage Fragment\n{buffer}\n{declarations}
        OpDecorate %colour Location 0 | %colour = OpVariable %ptr_Output_float Output
        OpDecorate %coord BuiltIn FragCoord | %coord = OpVariable %ptr_Input_v4float Input
        %where = OpLoad %v4float %coord | %x = OpCompositeExtract %float %where 0 | %y = OpCompositeExtract %float %where 1
        {code}"
    )));
    summary(run(case.module(), Data::default()), |results| {
        let last = results.outputs.last().unwrap();
        let size = last.contents.len() / 1024 / if last.picture().is_some() { 4 } else { 1 };
        [0, 5, 1023].map(|pixel| scalar(last, pixel * last.contents.len() / 1024, size)).join(" ")
    })
}
