//! Cuts that make the inputs smaller.

use std::ops::Range;

use super::draft::{Cut, Draft};
use super::tidy::{binding, declarations};
use super::view::View;
use crate::exec::BufferData;
use crate::ir::{Decoration, Inst, Module, Op, Type, opcodes};

/// Among more words than this, it is of little use to know which ones matter.
const MAX_CLEARED_WORDS: usize = 256;

/// A runtime array that is only indexed by constants. Sizes are in words.
struct Rows {
    start: usize,
    stride: usize,
    /// Each access chain, and the row that it selects.
    accesses: Vec<(Inst, usize)>,
}

/// The member of a buffer that is a runtime array, with its start and its stride in words.
fn runtime_array(module: &Module, variable: Inst) -> Option<(u32, usize, usize)> {
    let (_, block) = module.pointer(module.result(variable))?;
    let last = module.element_count(block)?.checked_sub(1)?;
    let array = module.element_type(block, last).filter(|&ty| matches!(module.ty(ty), Type::RuntimeArray { .. }))?;
    let in_words = |bytes: &[u32]| bytes.first().filter(|bytes| *bytes % 4 == 0).map(|bytes| *bytes as usize / 4);
    let start = in_words(module.member_decoration(block, last, Decoration::Offset)?)?;
    let stride = in_words(module.decoration(array, Decoration::ArrayStride)?)?;
    Some((last, start, stride))
}

/// A buffer that has a row for each of `count` invocations keeps those of `kept`.
pub(super) fn keep_rows(draft: &mut Draft, count: usize, kept: Range<usize>) {
    let Draft { editor, data, .. } = draft;
    for buffer in &mut data.buffers {
        let variable = declarations(editor).find(|&it| binding(editor, it) == Some((buffer.set, buffer.binding)));
        if let Some((_, start, stride)) = variable.and_then(|variable| runtime_array(editor, variable))
            && buffer.words.len() == start + count * stride
        {
            buffer.words.truncate(start + kept.end * stride);
            buffer.words.drain(start..start + kept.start * stride);
        }
    }
}

fn rows(module: &Module, variable: Inst) -> Option<Rows> {
    let (last, start, stride) = runtime_array(module, variable)?;
    let mut accesses = Vec::new();
    for user in module.users(module.result(variable)).filter(|&user| module.op(user) != Op::EntryPoint) {
        let index = |position| module.constant_int(module.operand(user, position));
        if index(1).filter(|_| opcodes::is_access_chain(module.op(user)))? == u64::from(last) {
            accesses.push((user, u32::try_from(index(2)?).ok()? as usize));
        }
    }
    Some(Rows { start, stride, accesses })
}

/// A buffer keeps only the rows of its runtime array that are accessed.
pub(super) fn keep_used_rows(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let gather = |(number, buffer): (usize, &BufferData)| -> Option<Cut> {
        let variables = declarations(module).filter(|&it| binding(module, it) == Some((buffer.set, buffer.binding)));
        let &[variable] = &variables.collect::<Vec<_>>()[..] else { return None };
        let Rows { start, stride, accesses } = rows(module, variable)?;
        let mut used: Vec<usize> = accesses.iter().map(|&(_, row)| row).collect();
        used.sort_unstable();
        used.dedup();
        let mut words = buffer.words.get(..start).filter(|_| !used.is_empty())?.to_vec();
        for row in &used {
            words.extend(buffer.words.get(start + row * stride..)?.get(..stride)?);
        }
        Some(Box::new(move |draft| {
            for &(chain, row) in &accesses {
                let index = draft.index(used.partition_point(|&other| other < row) as u32);
                draft.set_operand(chain, 2, index);
            }
            draft.data.buffers[number].words.clone_from(&words);
        }))
    };
    view.case.data.buffers.iter().enumerate().filter_map(gather).collect()
}

/// A word of the inputs becomes zero, so that those which matter stand out.
pub(super) fn clear_words(view: &View) -> Vec<Cut> {
    let buffers = view.case.data.buffers.iter().enumerate().filter(|(_, it)| it.words.len() <= MAX_CLEARED_WORDS);
    let words = buffers.flat_map(|(number, buffer)| {
        buffer.words.iter().enumerate().filter(|(_, word)| **word != 0).map(move |(index, _)| (number, index))
    });
    words.map(|(number, index)| -> Cut { Box::new(move |draft| draft.data.buffers[number].words[index] = 0) }).collect()
}
