//! Peephole rules as text: `SDiv(x, p) => ShiftRightArithmetic(x, log)`.
//!
//! A name with operands is an opcode or a GLSL.std.450 instruction. `x`, `y`, `z` and `w` match any value that is no
//! constant, `c` and `d` any constant, `p` a power of two above 1, `n` a negative integer, `min` the least signed integer,
//! and a number itself. In a replacement, `log` is the logarithm of `p`. `ones` is a run of low bits, `top` the width less
//! one and `big` needs more than 32 bits. A rule that ends in `if 8`, `if 16`, `if 64` or `if vector` is only for an
//! instruction whose first value is such.

use std::collections::HashMap;

use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE};

use crate::arithmetic::Format;
use crate::ir::grammar::ExtSet;
use crate::ir::{Editor, Id, Inst, Module, Op, Pos, Type, opcodes};

enum Term {
    Name(String),
    Number(i64),
    Core(Op, Vec<Term>),
    Glsl(u32, Vec<Term>),
}

fn parse(rest: &mut &str) -> Term {
    let word;
    (word, *rest) = rest.split_at(rest.find(['(', ')', ',']).unwrap_or(rest.len()));
    let (word, mut operands) = (word.trim(), Vec::new());
    if !rest.starts_with('(') {
        return word.parse().map_or_else(|_| Term::Name(word.into()), Term::Number);
    }
    while !rest.starts_with(')') {
        *rest = &rest[1..];
        operands.push(parse(rest));
    }
    *rest = &rest[1..];
    match INSTRUCTION_TABLE.iter().find(|entry| entry.opname == word) {
        Some(entry) => Term::Core(entry.opcode, operands),
        None => Term::Glsl(
            GLSL_STD_450_INSTRUCTION_TABLE.iter().find(|it| it.opname == word).expect(word).opcode.into(),
            operands,
        ),
    }
}

/// The value of a constant whose lanes are all one whole number, and its width.
pub(super) fn whole(module: &Module, id: Id) -> Option<(i64, u32)> {
    let def = module.def(id)?;
    if module.op(def) == Op::ConstantComposite {
        let mut lanes = module.operands(def).iter().map(|lane| whole(module, lane.into()));
        let first = lanes.next()?;
        return first.filter(|_| lanes.all(|lane| lane == first));
    }
    let bits = if module.op(def) == Op::ConstantNull { 0 } else { module.constant_bits(id)? };
    match module.ty(module.lanes(module.type_of(id)?).0) {
        Type::Int { width, .. } => Some(((bits << (64 - width)) as i64 >> (64 - width), width)),
        Type::Float { width } => {
            Some(Format::of_width(width)?.decode(bits)).filter(|it| it.fract() == 0.0).map(|it| (it as i64, width))
        }
        _ => None,
    }
}

pub(super) fn declare(editor: &mut Editor, op: Op, ty: Id, operands: &[u32]) -> Id {
    let id = Id(editor.bound());
    editor.declare(op, ty, id, operands.iter().copied());
    id
}

pub(super) fn number(editor: &mut Editor, ty: Id, value: i64) -> Id {
    let (scalar, count) = editor.lanes(ty);
    let lane = match editor.ty(scalar) {
        Type::Bool => declare(editor, if value == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, scalar, &[]),
        Type::Int { .. } => declare(editor, Op::Constant, scalar, &editor.literal(scalar, value as u64)),
        Type::Float { width } if let Some(format) = Format::of_width(width) => {
            declare(editor, Op::Constant, scalar, &editor.literal(scalar, format.encode(value as f64)))
        }
        _ => return declare(editor, Op::ConstantNull, ty, &[]),
    };
    if count == 1 { lane } else { declare(editor, Op::ConstantComposite, ty, &vec![lane.0; count as usize]) }
}

pub(super) fn replace(editor: &mut Editor, inst: Inst, value: Id) -> Option<()> {
    let ty = editor.type_of(value).filter(|&ty| editor.same_but_for_sign(ty, editor.result_type(inst)))?;
    let op = if ty == editor.result_type(inst) { Op::CopyObject } else { Op::Bitcast };
    editor.rewrite(inst, op, [value]);
    Some(())
}

type Bindings<'rule> = HashMap<&'rule str, Id>;

fn matches<'rule>(module: &Module, term: &'rule Term, id: Id, bound: &mut Bindings<'rule>) -> bool {
    let Some(def) = module.def(id) else { return false };
    let mut all = |terms: &'rule [Term], ids: &[u32]| {
        terms.len() == ids.len() && terms.iter().zip(ids).all(|(term, id)| matches(module, term, id.into(), bound))
    };
    match term {
        Term::Core(op, terms) => module.op(def) == *op && all(terms, module.operands(def)),
        Term::Glsl(op, terms) => {
            module.ext_inst(def) == Some((ExtSet::Glsl, *op)) && all(terms, &module.operands(def)[2..])
        }
        Term::Number(value) => whole(module, id).is_some_and(|(found, _)| found == *value),
        Term::Name(name) => {
            let fits = match (name.as_str(), whole(module, id)) {
                ("p", Some((value @ 2.., _))) => value.count_ones() == 1,
                ("n", Some((value, _))) => value < 0,
                ("min", Some((value, width))) => value == i64::MIN >> (64 - width),
                ("ones", Some((value @ 3.., _))) => value & value.wrapping_add(1) == 0,
                ("top", Some((value, _))) => [7, 15, 31, 63].contains(&value),
                ("big", Some((value, _))) => i32::try_from(value).is_err(),
                ("p" | "n" | "min" | "ones" | "top" | "big", _) => false,
                _ => opcodes::is_fixed_constant(module.op(def)) == matches!(name.as_str(), "c" | "d"),
            };
            fits && *bound.entry(name).or_insert(id) == id
        }
    }
}

/// A number, and an operation inside another, take the type of their first named value.
fn build(editor: &mut Editor, at: Inst, term: &Term, ty: Id, bound: &Bindings) -> Option<Id> {
    fn named(term: &Term, bound: &Bindings) -> Option<Id> {
        match term {
            Term::Name(name) => bound.get(name.as_str()).copied(),
            Term::Number(_) => None,
            Term::Core(_, terms) | Term::Glsl(_, terms) => terms.iter().find_map(|term| named(term, bound)),
        }
    }
    let (op, mut operands, terms) = match term {
        Term::Name(name) if name == "log" => {
            return Some(number(editor, ty, whole(editor, bound["p"])?.0.ilog2().into()));
        }
        Term::Name(name) => return Some(bound[name.as_str()]),
        Term::Number(value) => return Some(number(editor, ty, *value)),
        Term::Core(op, terms) => (*op, Vec::new(), terms),
        Term::Glsl(op, terms) => (Op::ExtInst, vec![editor.import_of(ExtSet::Glsl)?.0, *op], terms),
    };
    for inner in terms {
        let ty = editor.type_of(named(inner, bound).or(named(term, bound))?)?;
        operands.push(build(editor, at, inner, ty, bound)?.0);
    }
    let id = Id(editor.bound());
    editor.insert(Pos::Before(at), op, ty, id, operands);
    Some(id)
}

pub(super) fn rule(text: &str) -> impl Fn(&mut Editor, Inst) -> Option<()> + use<> {
    let (text, only) = text.split_once(" if ").map_or((text, None), |(rule, only)| (rule, Some(only.to_owned())));
    let (mut from, mut to) = text.split_once(" => ").unwrap();
    let (from, to) = (parse(&mut from), parse(&mut to));
    move |editor, inst| {
        let mut bound = Bindings::new();
        matches(editor, &from, editor.result(inst), &mut bound).then_some(())?;
        if let Some(only) = &only {
            let (scalar, count) = editor.lanes(editor.id_operands(inst).find_map(|(_, id)| editor.type_of(id))?);
            let (Type::Int { width, .. } | Type::Float { width }) = editor.ty(scalar) else { return None };
            (if only == "vector" { count > 1 } else { *only == width.to_string() }).then_some(())?;
        }
        let value = build(editor, inst, &to, editor.result_type(inst), &bound)?;
        replace(editor, inst, value)
    }
}
