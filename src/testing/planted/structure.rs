//! Wrong rewrites of composites, memory, control flow and calls.

use super::pattern::{number, replace, whole};
use crate::ir::{Decoration, Editor, Inst, Module, Op, Section, StorageClass, Type, opcodes};

pub(super) type Rewrite = fn(&mut Editor, Inst) -> Option<()>;

fn is(module: &Module, inst: Inst, op: Op) -> Option<()> {
    (module.op(inst) == op).then_some(())
}

/// The instruction that gives operand `index`, if it has the opcode `op`.
fn source(module: &Module, inst: Inst, index: usize, op: Op) -> Option<Inst> {
    module.def(module.operand(inst, index)).filter(|&def| module.op(def) == op)
}

/// Gives a load the value last stored to its pointer in the block, although `hazard` lies between the two.
fn forward_across(editor: &mut Editor, load: Inst, hazard: fn(Op) -> bool) -> Option<()> {
    is(editor, load, Op::Load)?;
    let is_same = |inst| editor.op(inst) == Op::Store && editor.operand(inst, 0) == editor.operand(load, 0);
    let earlier = || std::iter::successors(editor.prev(load), |&inst| editor.prev(inst));
    let store = earlier().find(|&inst| is_same(inst))?;
    earlier().take_while(|&inst| inst != store).find(|&inst| hazard(editor.op(inst)))?;
    replace(editor, load, editor.operand(store, 1))
}

fn swap_operands(editor: &mut Editor, inst: Inst, a: usize, b: usize) -> Option<()> {
    let mut operands = editor.operands(inst).to_vec();
    (editor.type_of(operands[a].into()) == editor.type_of(operands[b].into())).then_some(())?;
    operands.swap(a, b);
    editor.set_operands(inst, operands);
    Some(())
}

fn in_loop_header(module: &Module, inst: Inst) -> Option<()> {
    module.is_loop_header(module.block_of(inst)?).then_some(())
}

/// Changes a comparison that decides whether a loop goes on.
fn change_loop_test(editor: &mut Editor, branch: Inst, from: Op, to: Op) -> Option<()> {
    is(editor, branch, Op::BranchConditional)?;
    let mut targets = editor.successors(editor.block_of(branch)?);
    targets.find(|&it| editor.header_of_merge(it).is_some_and(|header| editor.is_loop_header(header)))?;
    drop(targets);
    let test = source(editor, branch, 0, from)?;
    editor.rewrite(test, to, editor.operands(test).to_vec());
    Some(())
}

fn change_cases(editor: &mut Editor, switch: Inst, width: u32, change: fn(&mut [u32])) -> Option<()> {
    is(editor, switch, Op::Switch)?;
    matches!(editor.value_type(editor.operand(switch, 0)), Type::Int { width: it, .. } if it == width).then_some(())?;
    let mut operands = editor.operands(switch).to_vec();
    operands[2..].chunks_mut(1 + width.div_ceil(32) as usize).for_each(change);
    editor.set_operands(switch, operands);
    Some(())
}

pub(super) const REWRITES: &[(&str, Rewrite)] = &[
    ("an extract skips an insert with a longer path", |editor, inst| {
        is(editor, inst, Op::CompositeExtract)?;
        let insert = source(editor, inst, 0, Op::CompositeInsert)?;
        (editor.operands(insert).len() - 2 > editor.operands(inst).len() - 1).then_some(())?;
        editor.set_operand(inst, 0, editor.operand(insert, 1));
        Some(())
    }),
    ("an extract of a shuffle takes its operands to be equally long", |editor, inst| {
        is(editor, inst, Op::CompositeExtract)?;
        let shuffle = source(editor, inst, 0, Op::VectorShuffle)?;
        let second = editor.operand(shuffle, 1);
        let count = editor.lanes(editor.type_of(second)?).1;
        let lane = editor.operands(shuffle)[2 + editor.operand(inst, 1).0 as usize].checked_sub(count)?;
        (lane < count).then(|| editor.set_operands(inst, [second.0, lane]))
    }),
    ("an extract of a construct counts a vector as one lane", |editor, inst| {
        is(editor, inst, Op::CompositeExtract)?;
        let construct = source(editor, inst, 0, Op::CompositeConstruct)?;
        replace(editor, inst, editor.operand(construct, editor.operand(inst, 1).0 as usize))
    }),
    ("a shuffle of a shuffle forgets the inner order", |editor, inst| {
        is(editor, inst, Op::VectorShuffle)?;
        let inner = source(editor, inst, 0, Op::VectorShuffle)?;
        let first = editor.operand(inner, 0);
        (editor.type_of(first)? == editor.result_type(inner)).then(|| editor.set_operand(inst, 0, first))
    }),
    ("an insert into a null is dropped", |editor, inst| {
        is(editor, inst, Op::CompositeInsert)?;
        replace(editor, inst, editor.result(source(editor, inst, 1, Op::ConstantNull)?))
    }),
    ("a select on a constant vector follows its first lane", |editor, inst| {
        is(editor, inst, Op::Select)?;
        let condition = editor.constant_bool(editor.operand(source(editor, inst, 0, Op::ConstantComposite)?, 0))?;
        replace(editor, inst, editor.operand(inst, if condition { 1 } else { 2 }))
    }),
    ("a matrix product ignores a transpose", |editor, inst| {
        is(editor, inst, Op::MatrixTimesVector)?;
        let transpose = source(editor, inst, 0, Op::Transpose)?;
        replace(editor, transpose, editor.operand(transpose, 0))
    }),
    ("a borrow is computed as a carry", |editor, inst| {
        is(editor, inst, Op::ISubBorrow)?;
        whole(editor, editor.operand(inst, 1))?;
        editor.rewrite(inst, Op::IAddCarry, editor.operands(inst).to_vec());
        Some(())
    }),
    ("a specialization's signed shift is folded as unsigned", |editor, inst| {
        let folded = editor.id_operands(inst).find_map(|(index, _)| source(editor, inst, index, Op::SpecConstantOp))?;
        (editor.operand(folded, 0).0 == Op::ShiftRightArithmetic as u32).then(|| {
            editor.set_operand(folded, 0, Op::ShiftRightLogical as u32);
        })
    }),
    ("a store is forwarded across a store that may alias", |editor, inst| {
        forward_across(editor, inst, |op| op == Op::Store)
    }),
    ("a store is forwarded across a call", |editor, inst| forward_across(editor, inst, |op| op == Op::FunctionCall)),
    ("a store is forwarded across a copy", |editor, inst| forward_across(editor, inst, |op| op == Op::CopyMemory)),
    ("a store is forwarded across an atomic", |editor, inst| forward_across(editor, inst, opcodes::is_atomic)),
    ("a variable that is only written in parts keeps its initialiser", |editor, inst| {
        is(editor, inst, Op::Load)?;
        let variable = source(editor, inst, 0, Op::Variable)?;
        let is_stored = editor.users(editor.result(variable)).any(|user| editor.op(user) == Op::Store);
        replace(editor, inst, Some(editor.operand(variable, 1)).filter(|_| !is_stored)?)
    }),
    ("a private variable that a callee writes is taken as unwritten", |editor, inst| {
        is(editor, inst, Op::Store)?;
        let is_private = editor.pointer(editor.operand(inst, 0))?.0 == StorageClass::Private;
        (is_private && !editor.is_entry_point(editor.func_of(inst)?)).then(|| editor.remove(inst))
    }),
    ("a store through a parameter is lost", |editor, inst| {
        is(editor, inst, Op::Store)?;
        source(editor, inst, 0, Op::FunctionParameter).map(|_| editor.remove(inst))
    }),
    ("phis that swap are copied one after the other", |editor, inst| {
        is(editor, inst, Op::Phi).and(in_loop_header(editor, inst))?;
        let earlier = |id| {
            editor.phis(editor.block_of(inst).unwrap()).take_while(|&it| it != inst).find(|&it| editor.result(it) == id)
        };
        let (index, other, from) =
            editor.phi_pairs(inst).enumerate().find_map(|(n, (id, from))| Some((2 * n, earlier(id)?, from)))?;
        editor.set_operand(inst, index, editor.phi_value(other, editor.block(from)?)?);
        Some(())
    }),
    ("a phi with three edges takes its first constant", |editor, inst| {
        is(editor, inst, Op::Phi)?;
        let values: Vec<_> = editor.phi_pairs(inst).map(|(value, _)| value).collect();
        let constant = *values.iter().find(|&&it| values.len() > 2 && editor.is_constant(it))?;
        editor.replace_uses(editor.result(inst), constant, |_, _| true);
        Some(())
    }),
    ("a loop's inclusive bound is exclusive", |editor, inst| {
        change_loop_test(editor, inst, Op::SLessThanEqual, Op::SLessThan)
    }),
    ("a loop's unsigned bound is signed", |editor, inst| change_loop_test(editor, inst, Op::ULessThan, Op::SLessThan)),
    ("a loop that counts down ends early", |editor, inst| {
        change_loop_test(editor, inst, Op::SGreaterThanEqual, Op::SGreaterThan)
    }),
    ("a conditional continue is never taken", |editor, inst| {
        is(editor, inst, Op::BranchConditional)?;
        editor.header_of_continue(editor.block(editor.operand(inst, 1))?)?;
        editor.header_of_merge(editor.block(editor.operand(inst, 2))?).is_none().then_some(())?;
        let never = number(editor, editor.type_of(editor.operand(inst, 0))?, 0);
        editor.set_operand(inst, 0, never);
        Some(())
    }),
    ("negative cases are never matched", |editor, inst| {
        change_cases(editor, inst, 32, |case| case[0] ^= case[0] >> 31 << 20)
    }),
    ("wide cases lose their high word", |editor, inst| change_cases(editor, inst, 64, |case| case[1] = 0)),
    ("a case that is fallen into is skipped", |editor, inst| {
        is(editor, inst, Op::Branch)?;
        let (block, target) = (editor.block_of(inst)?, editor.block(editor.operand(inst, 0))?);
        let header = editor.nesting(block).in_switch.filter(|&header| editor.has_edge(header, target))?;
        let merge = editor.merge_block(header).filter(|&merge| merge != target)?;
        let zeros: Vec<_> = editor.phis(merge).map(|phi| editor.result_type(phi)).collect();
        let zeros: Vec<_> = zeros.into_iter().map(|ty| number(editor, ty, 0)).collect();
        let (from, to) = (editor.label(block), editor.label(merge));
        editor.trim_phis(target, from);
        editor.extend_phis(merge, from, zeros);
        editor.set_operand(inst, 0, to);
        Some(())
    }),
    ("a return from inside a loop loses its value", |editor, inst| {
        is(editor, inst, Op::ReturnValue)?;
        editor.nesting(editor.block_of(inst)?).in_loop?;
        let zero = number(editor, editor.type_of(editor.operand(inst, 0))?, 0);
        editor.set_operand(inst, 0, zero);
        Some(())
    }),
    ("a signed atomic minimum is unsigned", |editor, inst| {
        is(editor, inst, Op::AtomicSMin).map(|()| editor.rewrite(inst, Op::AtomicUMin, editor.operands(inst).to_vec()))
    }),
    ("a demotion in a callee is dropped", |editor, inst| {
        is(editor, inst, Op::DemoteToHelperInvocation)?;
        (!editor.is_entry_point(editor.func_of(inst)?)).then(|| editor.remove(inst))
    }),
    ("a discard in a loop is a return", |editor, inst| {
        matches!(editor.op(inst), Op::Kill | Op::TerminateInvocation).then_some(())?;
        editor.nesting(editor.block_of(inst)?).in_loop?;
        editor.is_entry_point(editor.func_of(inst)?).then(|| editor.rewrite(inst, Op::Return, [0_u32; 0]))
    }),
    ("a discard in a callee is a return", |editor, inst| {
        matches!(editor.op(inst), Op::Kill | Op::TerminateInvocation).then_some(())?;
        let func = editor.func_of(inst).filter(|&func| !editor.is_entry_point(func))?;
        match editor.return_type(func) {
            ty if matches!(editor.ty(ty), Type::Void) => editor.rewrite(inst, Op::Return, [0_u32; 0]),
            ty => {
                let zero = number(editor, ty, 0);
                editor.rewrite(inst, Op::ReturnValue, [zero]);
            }
        }
        Some(())
    }),
    ("a local keeps its initialiser only for the first call", |editor, inst| {
        is(editor, inst, Op::Variable)?;
        let func = editor.func_of(inst).filter(|_| editor.operands(inst).len() == 2)?;
        (editor.calls_to(func).count() > 1).then_some(())?;
        let zero = number(editor, editor.pointer(editor.result(inst))?.1, 0);
        editor.set_operand(inst, 1, zero);
        Some(())
    }),
    ("a matrix in a buffer is taken as column-major", |editor, inst| {
        is(editor, inst, Op::Return)?;
        let is_row_major =
            |&it: &Inst| editor.op(it) == Op::MemberDecorate && editor.operand(it, 2).0 == Decoration::RowMajor as u32;
        let is_square = |&it: &Inst| {
            let ty = editor.element_type(editor.operand(it, 0), editor.operand(it, 1).0).map(|ty| editor.ty(ty));
            matches!(ty, Some(Type::Matrix { column, count }) if editor.lanes(column).1 == count)
        };
        let note = editor.section(Section::Annotations).filter(is_row_major).find(is_square)?;
        editor.set_operand(note, 2, Decoration::ColMajor as u32);
        Some(())
    }),
    ("an outer product takes its operands the other way round", |editor, inst| {
        is(editor, inst, Op::OuterProduct).and_then(|()| swap_operands(editor, inst, 0, 1))
    }),
    ("a product of square matrices commutes", |editor, inst| {
        is(editor, inst, Op::MatrixTimesMatrix).and_then(|()| swap_operands(editor, inst, 0, 1))
    }),
    ("a comparing exchange mixes up its value and its comparator", |editor, inst| {
        is(editor, inst, Op::AtomicCompareExchange).and_then(|()| swap_operands(editor, inst, 4, 5))
    }),
    ("an atomic that subtracts a constant adds it", |editor, inst| {
        is(editor, inst, Op::AtomicISub)?;
        whole(editor, editor.operand(inst, 3))?;
        editor.rewrite(inst, Op::AtomicIAdd, editor.operands(inst).to_vec());
        Some(())
    }),
    ("a subgroup's unsigned maximum is its own operand's complement", |editor, inst| {
        is(editor, inst, Op::GroupNonUniformUMax).map(|()| editor.rewrite(inst, Op::Not, [editor.operand(inst, 2)]))
    }),
    ("a store is forwarded across a barrier", |editor, inst| {
        forward_across(editor, inst, |op| op == Op::ControlBarrier)
    }),
    ("a dynamic insert at a constant index goes to the first lane", |editor, inst| {
        is(editor, inst, Op::VectorInsertDynamic)?;
        whole(editor, editor.operand(inst, 2))?;
        let operands = [editor.operand(inst, 1).0, editor.operand(inst, 0).0, 0];
        editor.rewrite(inst, Op::CompositeInsert, operands);
        Some(())
    }),
    ("an extract of a phi of composites takes its first edge's constant", |editor, inst| {
        is(editor, inst, Op::CompositeExtract)?;
        let first = editor.operand(source(editor, inst, 0, Op::Phi)?, 0);
        editor.is_constant(first).then(|| editor.set_operand(inst, 0, first))
    }),
    ("a switch on a constant takes the default", |editor, inst| {
        is(editor, inst, Op::Switch)?;
        let (value, _) = whole(editor, editor.operand(inst, 0)).filter(|&(value, _)| value < 0)?;
        let other = number(editor, editor.type_of(editor.operand(inst, 0))?, value ^ 0x55);
        editor.set_operand(inst, 0, other);
        Some(())
    }),
    ("a specialization's select takes the other arm", |editor, inst| {
        let folded = editor.id_operands(inst).find_map(|(index, _)| source(editor, inst, index, Op::SpecConstantOp))?;
        (editor.operand(folded, 0).0 == Op::Select as u32)
            .then(|| editor.set_operand(folded, 2, editor.operand(folded, 3)))
    }),
    ("the high half of a signed product by a constant is unsigned", |editor, inst| {
        is(editor, inst, Op::SMulExtended)?;
        whole(editor, editor.operand(inst, 1)).filter(|&(value, _)| value < 0)?;
        let one = number(editor, editor.type_of(editor.operand(inst, 1))?, 1);
        editor.set_operand(inst, 1, one);
        Some(())
    }),
];
