//! Completes the few lines that a test gives into a module, and keeps the numbers of its names.

use std::cell::RefCell;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::tools;
use crate::ir::{Id, Module, Op, opcodes};

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%([A-Za-z0-9_]+)").unwrap());

/// The lines of `text`, trimmed and with single spaces.
pub(super) fn lines(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().flat_map(|line| line.split(" | "));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty())
}

fn names(text: &str) -> impl Iterator<Item = String> {
    NAME.captures_iter(text).map(|found| found[1].to_owned())
}

fn defined_by(line: &str) -> Option<&str> {
    line.strip_prefix('%')?.split_once(" = ").map(|(name, _)| name)
}

fn op_of(line: &str) -> Op {
    let name = line.split(' ').find_map(|word| word.strip_prefix("Op"));
    rspirv::grammar::INSTRUCTION_TABLE
        .iter()
        .find(|entry| Some(entry.opname) == name)
        .map_or(Op::Nop, |entry| entry.opcode)
}

/// What a well-known name stands for.
fn conventional(name: &str) -> Option<String> {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rules = [
            ("glsl", r#"OpExtInstImport "GLSL.std.450""#),
            ("void", "OpTypeVoid"),
            ("bool", "OpTypeBool"),
            ("short", "OpTypeInt 16 1"),
            ("ushort", "OpTypeInt 16 0"),
            ("int", "OpTypeInt 32 1"),
            ("uint", "OpTypeInt 32 0"),
            ("long", "OpTypeInt 64 1"),
            ("ulong", "OpTypeInt 64 0"),
            ("half", "OpTypeFloat 16"),
            ("float", "OpTypeFloat 32"),
            ("double", "OpTypeFloat 64"),
            ("true", "OpConstantTrue %bool"),
            ("false", "OpConstantFalse %bool"),
            (r"v([234])(bool|u?short|u?int|u?long|half|float|double)", "OpTypeVector %$2 $1"),
            (r"mat([234])(v[234][a-z]+)", "OpTypeMatrix %$2 $1"),
            (r"arr(\d+)_(\w+)", "OpTypeArray %$2 %uint_$1"),
            (r"ptr_([A-Z][A-Za-z]+)_(\w+)", "OpTypePointer $1 %$2"),
            (r"null_(\w+)", "OpConstantNull %$1"),
            (r"undef_(\w+)", "OpUndef %$1"),
            (r"(u?short|u?int|u?long|half|float|double)_(\d+)", "OpConstant %$1 $2"),
            (r"(short|int|long|half|float|double)_n(\d+)", "OpConstant %$1 -$2"),
        ];
        rules.map(|(pattern, text)| (Regex::new(&format!("^{pattern}$")).unwrap(), text)).into()
    });
    if let Some(signature) = name.strip_prefix("fn_") {
        return Some(format!("OpTypeFunction %{}", signature.replace('_', " %")));
    }
    RULES.iter().find(|(pattern, _)| pattern.is_match(name)).map(|(pattern, text)| pattern.replace(name, *text).into())
}

/// The names of one test.
#[derive(Clone)]
pub(super) struct Source {
    /// Name number N has the id N + 1.
    names: RefCell<Vec<String>>,
    /// All of the test's text. What it names and does not define is declared in each of its modules alike.
    whole: String,
}

impl Source {
    pub(super) fn new(whole: &str) -> Source {
        Source { names: RefCell::default(), whole: whole.to_owned() }
    }

    pub(super) fn id(&self, name: &str) -> Id {
        let mut names = self.names.borrow_mut();
        Id(name.parse().unwrap_or_else(|_| {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
            names.iter().position(|known| known == name).unwrap() as u32 + 1
        }))
    }

    pub(super) fn render(&self, module: &Module) -> String {
        let (text, names) = (tools::disassemble(module), self.names.borrow());
        let named = NAME.replace_all(&text, |found: &Captures| {
            names
                .get(found[1].parse::<usize>().unwrap_or(0).wrapping_sub(1))
                .map_or(found[0].into(), |name| format!("%{name}"))
        });
        lines(&named).map(|line| line + "\n").collect()
    }

    #[track_caller]
    pub(super) fn assemble(&self, text: &str) -> Module {
        let setting = |key: &str| lines(text).find_map(|line| line.strip_prefix(key).map(str::to_owned));
        let minor = setting("; version 1.").map_or(3, |minor| minor.parse().unwrap());
        let mut all: Vec<String> = lines(text).filter(|line| !line.starts_with(';')).collect();
        let mut code = take_code(&mut all);
        complete_main(&mut code);
        add_preamble(&mut all, &setting("; stage ").unwrap_or("GLCompute".into()), minor);

        let needed = format!(
            "{} {}",
            code.iter().filter(|line| line.starts_with("%main =")).cloned().collect::<String>(),
            self.whole
        );
        let mut declarations = Declarations::new(&self.whole, &all);
        names(&needed).for_each(|name| declarations.add_conventional(&name, false));
        for line in all {
            declarations.add(line);
        }
        names(&needed).for_each(|name| declarations.add_conventional(&name, true));
        declarations.lines.sort_by_key(|line| rank(op_of(line)));

        let text = [declarations.lines, code].concat().join("\n");
        let numbered = NAME.replace_all(&text, |found: &Captures| self.id(&found[1]).to_string());
        Module::read(&tools::assemble(&numbered, minor)).unwrap()
    }
}

/// The lines before the functions, with each conventional declaration ahead of its first use.
struct Declarations {
    lines: Vec<String>,
    /// Defined somewhere in the test.
    spelled_out: Vec<String>,
    given: Vec<String>,
}

impl Declarations {
    fn new(whole: &str, given: &[String]) -> Declarations {
        let spelled_out = lines(whole).filter_map(|line| defined_by(&line).map(str::to_owned)).collect();
        let given = given.iter().filter_map(|line| defined_by(line)).map(str::to_owned).collect();
        Declarations { lines: Vec::new(), spelled_out, given }
    }

    fn has(&self, name: &str) -> bool {
        self.lines.iter().any(|line| defined_by(line) == Some(name))
    }

    fn add(&mut self, line: String) {
        if rank(op_of(&line)) == GLOBALS {
            names(&line).for_each(|name| self.add_conventional(&name, true));
        }
        self.lines.push(line);
    }

    /// Declares `name` if it is conventional, once the test's own declarations that it needs are there.
    fn add_conventional(&mut self, name: &str, is_late: bool) {
        let is_open = !self.spelled_out.iter().any(|other| other == name) && !self.has(name);
        let Some(definition) = conventional(name).filter(|_| is_open) else { return };
        names(&definition).for_each(|needed| self.add_conventional(&needed, is_late));
        if names(&definition).all(|needed| self.has(&needed) && (is_late || !self.given.contains(&needed))) {
            self.lines.push(format!("%{name} = {definition}"));
        }
    }
}

const GLOBALS: usize = 9;

/// Which section an opcode belongs to, or 10 for one that belongs in a function.
fn rank(op: Op) -> usize {
    use Op::*;
    let sections: [&[Op]; 8] = [
        &[Capability],
        &[Extension],
        &[ExtInstImport],
        &[MemoryModel],
        &[EntryPoint],
        &[ExecutionMode, ExecutionModeId],
        &[String, Source, SourceExtension],
        &[Name, MemberName],
    ];
    match sections.iter().position(|section| section.contains(&op)) {
        Some(section) => section,
        None if op.is_annotation() => 8,
        None if op.is_type() || op.is_constant() || matches!(op, TypeForwardPointer | Variable | Undef | ExtInst) => {
            GLOBALS
        }
        None => GLOBALS + 1,
    }
}

/// Removes the lines that belong in functions. An OpUndef or OpExtInst does once some other line has.
fn take_code(all: &mut Vec<String>) -> Vec<String> {
    let mut in_code = false;
    let is_code = |line: &mut String| {
        let is_code = match op_of(line) {
            Op::Variable => line.split(' ').nth(4) == Some("Function"),
            Op::Undef => in_code,
            Op::ExtInst => in_code || line.contains("%glsl"),
            op => rank(op) > GLOBALS,
        };
        in_code |= is_code;
        is_code
    };
    all.extract_if(.., is_code).collect()
}

fn complete_main(code: &mut Vec<String>) {
    if code.iter().any(|line| defined_by(line) == Some("main")) {
        return;
    }
    // Whatever stands outside every function is the body of main.
    let mut inside = false;
    let is_loose = |line: &mut String| {
        let was_inside = inside || op_of(line) == Op::Function;
        inside = was_inside && op_of(line) != Op::FunctionEnd;
        !was_inside
    };
    let mut main: Vec<String> = code.extract_if(.., is_loose).collect();
    if main.first().is_none_or(|line| op_of(line) != Op::Label) {
        main.insert(0, "%entry = OpLabel".into());
    }
    if !main.last().is_some_and(|line| opcodes::is_terminator(op_of(line))) {
        main.push("OpReturn".into());
    }
    main.insert(0, "%main = OpFunction %void None %fn_void".into());
    main.push("OpFunctionEnd".into());
    code.splice(..0, main);
}

fn add_preamble(all: &mut Vec<String>, stage: &str, minor: usize) {
    let has = |all: &[String], op| all.iter().any(|line| op_of(line) == op);
    all.insert(0, "OpCapability Shader".into());
    if !has(all, Op::MemoryModel) {
        all.push("OpMemoryModel Logical GLSL450".into());
    }
    if !has(all, Op::EntryPoint) {
        let is_listed = |line: &&String| {
            op_of(line) == Op::Variable && (minor >= 4 || matches!(line.split(' ').nth(4), Some("Input" | "Output")))
        };
        let interface: String =
            all.iter().filter(is_listed).filter_map(|line| defined_by(line)).flat_map(|name| [" %", name]).collect();
        all.push(format!("OpEntryPoint {stage} %main \"main\"{interface}"));
        match stage {
            "GLCompute" => all.push("OpExecutionMode %main LocalSize 1 1 1".into()),
            "Fragment" => all.push("OpExecutionMode %main OriginUpperLeft".into()),
            _ => {}
        }
    }
}
