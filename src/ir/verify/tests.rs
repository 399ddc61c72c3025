use super::*;
use crate::catalogue::Random;
use crate::ir::Module;
use crate::testing::{assemble, validate};

const HEAD: &str = r#"OpCapability Shader | OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" | OpExecutionMode %main LocalSize 1 1 1"#;
const TYPES: &str = "%void = OpTypeVoid | %fn = OpTypeFunction %void | %bool = OpTypeBool | %int = OpTypeInt 32 1
    %ptr = OpTypePointer Function %int | %yes = OpConstantTrue %bool | %one = OpConstant %int 1";

fn module(head: &str, globals: &str, body: &str) -> Module {
    let text =
        format!("{head} {TYPES} {globals} %main = OpFunction %void None %fn %entry = OpLabel {body} OpFunctionEnd");
    Module::read(&assemble(&text.replace(" | ", "\n"), 3)).unwrap()
}

/// Khronos' validator must refuse the module too.
#[track_caller]
fn assert_refused(module: &Module, problem: &str) {
    assert!(validate(module).is_err(), "valid, though it {problem}");
    let message = verify(module).expect_err(problem).to_string();
    assert!(message.contains(problem), "{message}");
}

#[test]
fn a_module_needs_a_memory_model_and_an_entry_point() {
    assert_refused(&module("OpCapability Shader", "", "OpReturn"), "no OpMemoryModel");
    assert_refused(&module("OpCapability Shader | OpMemoryModel Logical GLSL450", "", "OpReturn"), "no entry point");
    let head = HEAD.replace("GLCompute %main", "GLCompute %one");
    assert_refused(&module(&head, "", "OpReturn"), "is not a function with a body");
}

#[test]
fn malformed_declarations_are_named() {
    let nest = |level: u32| format!("%s{level} = OpTypeStruct %s{} ", level - 1);
    let deep = format!("%s0 = OpTypeStruct %int {}", (1..300).map(nest).collect::<String>());
    for (globals, problem) in [
        ("%s = OpTypeStruct %s", "is not declared before it"),
        ("%a = OpTypeArray %int %yes", "is not a well-formed type"),
        ("%v = OpTypeVector %void 2", "is not a well-formed type"),
        ("%c = OpConstantNull %one", "is not a type"),
        ("%v = OpTypeVector %int 2 | %c = OpConstantComposite %v %one", "wrong type"),
        ("%g = OpVariable %int Private", "wrong type"),
        ("%x = OpIAdd %int %one %one", "is outside any function"),
        (&deep, "more than 255 deep"),
    ] {
        assert_refused(&module(HEAD, globals, "OpReturn"), problem);
    }
}

#[test]
fn malformed_code_is_named() {
    let choice = "OpSelectionMerge %m None | OpBranchConditional %yes %a %m | %a = OpLabel";
    for (body, problem) in [
        ("%x = OpCopyObject %int %y | OpReturn".into(), "is not defined"),
        ("%x = OpCopyObject %int %int | OpReturn".into(), "is not a value"),
        ("OpBranch %one".into(), "is not a block of its function"),
        ("%x = OpFunctionCall %void %one | OpReturn".into(), "is not a function"),
        ("%x = OpLoad %int %one | OpReturn".into(), "wrong type"),
        ("OpReturnValue %one".into(), "wrong type"),
        ("%x = OpCopyObject %int %x | OpReturn".into(), "does not dominate it"),
        ("%x = OpCopyObject %int %one | %v = OpVariable %ptr Function | OpReturn".into(), "start of its function"),
        ("OpSelectionMerge %m None | OpBranch %m | %m = OpLabel | OpReturn".into(), "a branch that suits it"),
        ("OpBranch %entry".into(), "is an entry block"),
        ("OpBranch %a | %b = OpLabel | OpReturn | %a = OpLabel | OpBranch %b".into(), "before a block that dominates"),
        (
            format!("{choice} | %x = OpNot %int %one | OpBranch %m | %m = OpLabel | %y = OpNot %int %x | OpReturn"),
            "dominate it",
        ),
        (format!("{choice} | OpBranch %m | %m = OpLabel | %x = OpPhi %int %one %a | OpReturn"), "each predecessor"),
    ] {
        assert_refused(&module(HEAD, "", &body), problem);
    }
}

/// Blocks written as `label:merge,continue>targets`. Three targets or more make a switch; none, a return.
fn graph(blocks: &str) -> Module {
    let block = |text: &str| {
        let (head, targets) = text.split_once('>').unwrap_or((text, ""));
        let (label, declared) = head.split_once(':').unwrap_or((head, ""));
        let merge = match declared.split_once(',') {
            Some((merge, target)) => format!("OpLoopMerge %{merge} %{target} None"),
            None if declared.is_empty() => String::new(),
            None => format!("OpSelectionMerge %{declared} None"),
        };
        let branch = match targets.split_terminator(',').collect::<Vec<_>>()[..] {
            [] => "OpReturn".into(),
            [to] => format!("OpBranch %{to}"),
            [yes, no] => format!("OpBranchConditional %yes %{yes} %{no}"),
            [default, ref cases @ ..] => {
                let cases: String = cases.iter().zip(0..).map(|(to, value)| format!(" {value} %{to}")).collect();
                format!("OpSwitch %one %{default}{cases}")
            }
        };
        format!("%{label} = OpLabel {merge} {branch} ")
    };
    module(HEAD, "", &format!("OpBranch %a {}", blocks.split(' ').map(block).collect::<String>()))
}

#[test]
fn unstructured_control_flow_is_named() {
    for (blocks, problem) in [
        ("a>b,c b c", "lacks an OpSelectionMerge"),
        ("a>b b>a", "is not a loop header"),
        ("a:m,c>c c>m m", "without a back edge"),
        ("a:m,c>b b>a,c c>a m", "two back edges"),
        ("a:m>b,m b:m>c,m c>m m", "merge block of two headers"),
        ("a:m>b,m b:n>c,n c>m n>m m", "does not allow"),
        ("a:m,c>c c:l>r,l r l>a m", "from a continue construct"),
        ("a:m>m,b,c b>m c>b m", "fall through out of order"),
    ] {
        assert_refused(&graph(blocks), problem);
    }
}

#[test]
fn redirecting_an_edge_gets_the_validators_verdict() {
    const GRAPHS: [&str; 3] = [
        "a:m,c>b,m b:j>d,j d>m j:k>k,e,f,g e>f f>c g>k k>c c>a m",
        "a:m,c>b b:n,b>b,n n>c c:l>d,l d>l l>a,m m u>m",
        "a:m>d,b,c b:j>e,j e>m j>d d>c c:n,k>f f>n,k k>c n>m m",
    ];
    let (random, mut valid) = (Random::new(8), 0);
    for round in 0..600 {
        let mut text: Vec<u8> = GRAPHS[round % 3].into();
        let uses: Vec<usize> = (1..text.len()).filter(|&at| b":,>".contains(&text[at - 1])).collect();
        for _ in 0..=round % 4 {
            text[random.pick(&uses).unwrap()] = text[random.pick(&uses).unwrap()];
        }
        let text = String::from_utf8(text).unwrap();
        let module = graph(&text);
        let (ours, theirs) = (verify(&module), validate(&module));
        assert_eq!(ours.is_ok(), theirs.is_ok(), "{text}: {ours:?} {theirs:?}");
        valid += usize::from(ours.is_ok());
    }
    assert!(valid > 50, "{valid}");
}

#[test]
fn a_corrupted_shader_is_refused_only_if_it_is_invalid() {
    let shader = include_bytes!("../../../testdata/shaders/bytecode_machine.comp.spv");
    let (random, bound) = (Random::new(3), Module::read(shader).unwrap().bound());
    let mut refused = 0;
    for _ in 0..200 {
        let mut bytes = shader.to_vec();
        let at = 4 * random.range(5..=shader.len() as u32 / 4 - 1) as usize;
        bytes[at..at + 2].copy_from_slice(&(random.range(0..=bound) as u16).to_le_bytes());
        let Ok(module) = Module::read(&bytes) else { continue };
        if let Err(why) = verify(&module) {
            assert!(validate(&module).is_err(), "{why}");
            refused += 1;
        }
    }
    assert!(refused > 50, "{refused}");
}
