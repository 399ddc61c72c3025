//! Writes a module in its binary form.

use super::grammar::ExtSet;
use super::{Inst, Module, Op, Section, opcodes};

impl Module {
    /// The module's words. What no edit has touched is as it was read.
    pub(crate) fn to_words(&self) -> Vec<u32> {
        let mut out = Vec::with_capacity(self.max_bytes() / 4 + 2);
        out.extend(self.header);
        for inst in
            Section::ALL.into_iter().take_while(|&it| it < Section::Graphs).flat_map(|section| self.section(section))
        {
            self.write_with_lines(inst, &mut out);
        }
        for &func in self.funcs() {
            for inst in std::iter::once(self.func_inst(func)).chain(self.parameters(func)) {
                self.write_with_lines(inst, &mut out);
            }
            for block in self.blocks(func) {
                self.write_with_lines(self.label_inst(block), &mut out);
                self.body(block).for_each(|inst| self.write_in_block(inst, &mut out));
            }
            self.list(self.funcs[func.index()].trailer).for_each(|inst| self.write_with_lines(inst, &mut out));
        }
        self.section(Section::Graphs).for_each(|inst| self.write_with_lines(inst, &mut out));
        if self.last_lines != 0 {
            self.list(self.last_lines).for_each(|line| self.write_inst(line, &mut out));
        }
        out
    }

    /// The module in the byte order that it was read in.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let encode = |word: u32| if self.big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
        self.to_words().into_iter().map(encode).collect::<Vec<[u8; 4]>>().into_flattened()
    }

    /// An edit can leave line instructions where they are not allowed: between a merge instruction and its branch,
    /// or, if they are non-semantic, ahead of a phi or variable. The first go ahead of the merge; the others are lost.
    fn write_in_block(&self, inst: Inst, out: &mut Vec<u32>) {
        let op = self.op(inst);
        let follows_merge =
            || opcodes::is_branch(op) && self.prev(inst).is_some_and(|prev| opcodes::is_merge(self.op(prev)));
        if opcodes::is_merge(op) {
            let lines = self.lines(inst).chain(self.next(inst).into_iter().flat_map(|branch| self.lines(branch)));
            lines.for_each(|line| self.write_inst(line, out));
        } else if self.lines(inst).next().is_some() && !follows_merge() {
            let is_early = matches!(op, Op::Phi | Op::Variable | Op::UntypedVariableKHR);
            let is_allowed =
                |&line: &Inst| !is_early || !matches!(self.ext_inst(line), Some((ExtSet::ShaderDebugInfo, _)));
            self.lines(inst).filter(is_allowed).for_each(|line| self.write_inst(line, out));
        }
        self.write_inst(inst, out);
    }

    fn write_with_lines(&self, inst: Inst, out: &mut Vec<u32>) {
        self.lines(inst).for_each(|line| self.write_inst(line, out));
        self.write_inst(inst, out);
    }

    /// Appends the words of one instruction.
    pub(crate) fn write_inst(&self, inst: Inst, out: &mut Vec<u32>) {
        let (ty, result, operands) = (self.result_type(inst), self.result(inst), self.operands(inst));
        let head = 1 + usize::from(ty.is_some()) + usize::from(result.is_some());
        let end = out.len() + head;
        // Three words are written whatever their number, which spares branches that are hard to predict.
        let first = ((head + operands.len()) as u32) << 16 | self.opcode(inst);
        out.extend([first, if ty.is_some() { ty.0 } else { result.0 }, result.0]);
        out.truncate(end);
        out.extend_from_slice(operands);
    }
}
