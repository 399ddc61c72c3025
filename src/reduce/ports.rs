//! Cuts that read a value from a buffer, or write it to one. A *port* is a block of numbers for that.
//!
//! Code that only gives a bug its operands, or only carries its result, cannot become a constant without the bug going
//! too. These cuts remove it, so that what is left names the bug.

use super::draft::{Cut, Draft, cut};
use super::invocations::Grid;
use super::tidy::{binding, declarations};
use super::values::{ancestors, observed};
use super::view::View;
use super::widths::{is_conversion, width};
use crate::arithmetic::Format;
use crate::exec::BufferData;
use crate::exec::job::{Job, Stage};
use crate::ir::{Decoration, Id, Inst, Module, Op, Pos, Section, StorageClass, Type, Version, opcodes};

/// How many of a stored value's ancestors are tried in its place.
const MAX_EARLIER: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
}

fn size_in_bytes(module: &Module, ty: Id) -> u32 {
    width(module, ty).unwrap_or(0) / 8 * module.lanes(ty).1
}

/// Which way values go through `variable`, if it is a storage buffer of numbers that can be given another member.
fn direction(module: &Module, variable: Id) -> Option<Direction> {
    let (class, block) = module.pointer(variable).filter(|_| module.def_op(variable) == Some(Op::Variable))?;
    let Type::Struct { members } = module.ty(block) else { return None };
    let is_member_access = |user| opcodes::is_access_chain(module.op(user)) && module.operands(user).len() > 1;
    let is_port = (class == StorageClass::StorageBuffer || module.has_decoration(block, Decoration::BufferBlock))
        && members.iter().all(|member| width(module, member.into()).is_some())
        && [block, module.type_of(variable)?].iter().all(|&ty| module.users(ty).count() == 1)
        && module.users(variable).all(|user| module.op(user) == Op::EntryPoint || is_member_access(user));
    let is_read_only = module.member_decoration(block, 0, Decoration::NonWritable).is_some();
    is_port.then_some(if is_read_only { Direction::In } else { Direction::Out })
}

fn leads_to_port(module: &Module, pointer: Id, wanted: Direction) -> bool {
    let chain = module.def(pointer).filter(|&def| opcodes::is_access_chain(module.op(def)));
    chain.is_some_and(|chain| direction(module, module.operand(chain, 0)) == Some(wanted))
}

/// A port with no members, at a binding that is free.
fn declare_port(draft: &mut Draft) -> Inst {
    let (class, decoration) = match draft.version() >= Version(1, 3) {
        true => (StorageClass::StorageBuffer, Decoration::Block),
        false => (StorageClass::Uniform, Decoration::BufferBlock),
    };
    let taken: Vec<_> = declarations(draft).filter_map(|inst| binding(draft, inst)).collect();
    let free = (0..).find(|&number| !taken.contains(&(0, number))).expect("bindings are finitely many");
    let [block, pointer, variable] = [(); 3].map(|()| draft.fresh_id());
    draft.declare(Op::TypeStruct, Id::NONE, block, [0_u32; 0]);
    draft.declare(Op::TypePointer, Id::NONE, pointer, [class as u32, block.0]);
    draft.decorate(block, decoration, &[]);
    let inst = draft.add_global_variable(variable, pointer, None);
    draft.decorate(variable, Decoration::DescriptorSet, &[0]);
    draft.decorate(variable, Decoration::Binding, &[free]);
    draft.data.buffers.push(BufferData { binding: free, ..BufferData::default() });
    inst
}

/// Gives a port another member that starts as `words`, and makes a pointer to that ahead of `user`.
fn add_member(draft: &mut Draft, wanted: Direction, ty: Id, words: &[u32], user: Inst) -> Option<Id> {
    let data_of = |draft: &Draft, inst| {
        draft.data.buffers.iter().position(|it| Some((it.set, it.binding)) == binding(draft, inst))
    };
    let is_port = |&inst: &Inst| direction(draft, draft.result(inst)) == Some(wanted) && data_of(draft, inst).is_some();
    let port = declarations(draft).find(is_port).unwrap_or_else(|| declare_port(draft));
    let (variable, data) = (draft.result(port), data_of(draft, port)?);
    let (class, block) = draft.pointer(variable)?;
    let (declaration, pointer) = (draft.def(block)?, draft.def(draft.result_type(port))?);

    let members = draft.operands(declaration).to_vec();
    let end = |(number, member): (u32, &u32)| {
        Some(draft.member_decoration(block, number, Decoration::Offset)?.first()? + size_in_bytes(draft, member.into()))
    };
    let end = (0..).zip(&members).filter_map(end).max().unwrap_or(0);
    let (number, offset) = (members.len() as u32, end.next_multiple_of(size_in_bytes(draft, ty).next_power_of_two()));
    // The member's type may have been declared after the block.
    for inst in [declaration, pointer, port] {
        draft.move_to(inst, Pos::Section(Section::Globals));
    }
    draft.set_operands(declaration, members.into_iter().chain([ty.0]));
    let annotations = Pos::Section(Section::Annotations);
    draft.insert_effect(annotations, Op::MemberDecorate, [block.0, number, Decoration::Offset as u32, offset]);
    if wanted == Direction::In {
        draft.insert_effect(annotations, Op::MemberDecorate, [block.0, number, Decoration::NonWritable as u32]);
    }
    let contents = &mut draft.data.buffers[data].words;
    contents.resize(offset as usize / 4, 0);
    contents.extend(words);

    let (pointer, index) = (draft.ensure(Op::TypePointer, Id::NONE, &[class as u32, ty.0]), draft.index(number));
    Some(draft.add(Pos::Before(user), Op::AccessChain, pointer, &[variable.0, index.0]))
}

/// The type in which every device can store a value of type `ty`, and the instruction that converts between the two.
fn storable(draft: &mut Draft, ty: Id) -> (Id, Option<Op>) {
    let (scalar, count) = draft.lanes(ty);
    let (op, operands, conversion): (_, &[u32], _) = match draft.ty(scalar) {
        Type::Bool => (Op::TypeInt, &[32, 0], Op::Select),
        Type::Int { width: ..32, signed: true } => (Op::TypeInt, &[32, 1], Op::SConvert),
        Type::Int { width: ..32, signed: false } => (Op::TypeInt, &[32, 0], Op::UConvert),
        Type::Float { width: ..32 } => (Op::TypeFloat, &[32], Op::FConvert),
        _ => return (ty, None),
    };
    let scalar = draft.ensure(op, Id::NONE, operands);
    (if count == 1 { scalar } else { draft.ensure(Op::TypeVector, Id::NONE, &[scalar.0, count]) }, Some(conversion))
}

fn read_from_port(draft: &mut Draft, inst: Inst, scalars: &[u64]) -> Option<()> {
    let (ty, at) = (draft.result_type(inst), Pos::Before(inst));
    let (stored, conversion) = storable(draft, ty);
    let words_per_lane = width(draft, stored)? as usize / 32;
    let words = scalars.iter().flat_map(|&bits| {
        let bits =
            if conversion == Some(Op::FConvert) { Format::Single.encode(Format::Half.decode(bits)) } else { bits };
        [bits as u32, (bits >> 32) as u32].into_iter().take(words_per_lane)
    });
    let pointer = add_member(draft, Direction::In, stored, &words.collect::<Vec<_>>(), inst)?;
    let loaded = draft.add(at, Op::Load, stored, &[pointer.0]);
    let value = match conversion {
        None => loaded,
        Some(Op::Select) => {
            let zero = draft.zero(stored);
            draft.add(at, Op::INotEqual, ty, &[loaded.0, zero.0])
        }
        Some(op) => draft.add(at, op, ty, &[loaded.0]),
    };
    draft.replace(inst, value);
    Some(())
}

/// Whether `inst` is what [`read_from_port`] makes.
fn comes_from_port(module: &Module, inst: Inst) -> bool {
    let is_load = |inst| module.op(inst) == Op::Load && leads_to_port(module, module.operand(inst, 0), Direction::In);
    let converts = match module.op(inst) {
        op if is_conversion(op) => width(module, module.result_type(inst)) < Some(32),
        Op::INotEqual => module.is_constant(module.operand(inst, 1)),
        _ => false,
    };
    is_load(inst) || converts && module.def(module.operand(inst, 0)).is_some_and(is_load)
}

/// A value that was always the same is read from a buffer, where no compiler can see it.
pub(super) fn to_input(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let is_computed = |&inst: &Inst| {
        width(module, module.result_type(inst)).is_some()
            && module.op(inst) != Op::Phi
            && module.uses(module.result(inst)).next().is_some()
            && !comes_from_port(module, inst)
    };
    let replace = |inst| {
        let (scalars, _) = observed(view, inst).filter(|&(_, is_constant)| is_constant)?;
        Some(cut(inst, move |draft| _ = read_from_port(draft, inst, &scalars)))
    };
    view.code().filter(is_computed).filter_map(replace).collect()
}

fn write_to_port(draft: &mut Draft, store: Inst, value: Id) -> Option<()> {
    let (ty, at) = (draft.type_of(value)?, Pos::Before(store));
    let (stored, conversion) = storable(draft, ty);
    let value = match conversion {
        None => value,
        Some(Op::Select) => {
            let (one, zero) = (draft.constant(stored, &mut std::iter::repeat(1)), draft.zero(stored));
            draft.add(at, Op::Select, stored, &[value.0, one.0, zero.0])
        }
        Some(op) => draft.add(at, op, stored, &[value.0]),
    };
    let words = vec![0; size_in_bytes(draft, stored) as usize / 4];
    let pointer = add_member(draft, Direction::Out, stored, &words, store)?;
    draft.set_operands(store, [pointer, value]);
    Some(())
}

/// What `value` is the storable form of, if it is what [`write_to_port`] makes, and else `value`.
fn unconverted(module: &Module, value: Id) -> Id {
    let converts = |&def: &Inst| match module.op(def) {
        op if is_conversion(op) => module.type_of(module.operand(def, 0)).and_then(|ty| width(module, ty)) < Some(32),
        Op::Select => (1..=2).all(|arm| module.is_constant(module.operand(def, arm))),
        _ => false,
    };
    module.def(value).filter(converts).map_or(value, |def| module.operand(def, 0))
}

/// A store to a buffer gives way to one that writes a port, and writes an earlier value if that is wrong already.
pub(super) fn to_output(view: &View) -> Vec<Cut> {
    let module = &view.module;
    // Several invocations would race.
    if Grid::of(view).is_some() || !matches!(view.jobs()[..], [Job { stage: Stage::Compute { .. }, .. }]) {
        return Vec::new();
    }
    let is_to_buffer = |&inst: &Inst| {
        let class = module.pointer(module.operand(inst, 0)).map(|(class, _)| class);
        module.op(inst) == Op::Store && matches!(class, Some(StorageClass::StorageBuffer | StorageClass::Uniform))
    };
    let mut cuts = Vec::new();
    for store in view.code().filter(is_to_buffer) {
        let is_computed = |&id: &Id| {
            module.def(id).is_some_and(|def| module.block_of(def).is_some() && !comes_from_port(module, def))
                && module.type_of(id).and_then(|ty| width(module, ty)).is_some()
                && module.is_available_before(id, store)
        };
        let is_done = leads_to_port(module, module.operand(store, 0), Direction::Out);
        let values = ancestors(module, unconverted(module, module.operand(store, 1))).into_iter().skip(is_done.into());
        for value in values.filter(is_computed).take(MAX_EARLIER) {
            cuts.push(cut(store, move |draft| _ = write_to_port(draft, store, value)));
        }
    }
    cuts
}
