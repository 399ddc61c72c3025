//! The ways to make the body of an `add_function` step smaller.
//!
//! A cut is made on the message, since that is what gets recorded. It need only be valid often: the caller checks.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{ID_OPERAND, operand_id};
use crate::ir::{Module, Op, Section, opcodes};
use crate::proto::{Instruction, InstructionOperand};

/// What a body can use of the module around it.
pub(super) struct Scope {
    /// The first constant of each type.
    constants: FxHashMap<u32, u32>,
    void: Option<u32>,
    /// A function that may really run gets no undefined values.
    is_livesafe: bool,
}

impl Scope {
    pub(super) fn of(module: &Module, is_livesafe: bool) -> Self {
        let mut constants = FxHashMap::default();
        for inst in module.section(Section::Globals).filter(|&inst| opcodes::is_fixed_constant(module.op(inst))) {
            constants.entry(module.result_type(inst).0).or_insert(module.result(inst).0);
        }
        Self { constants, void: module.find_type(Op::TypeVoid, &[]).map(u32::from), is_livesafe }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// The number of the line to cut.
    pub(super) line: usize,
    how: How,
}

#[derive(Clone, Copy)]
enum How {
    /// Removes an instruction. Its users get a constant or an early value instead.
    Remove,
    /// Frees an instruction's operands: a value becomes OpUndef or a copy, and a variable loses its initializer.
    Hollow,
    /// Turns a branch into a return.
    Return,
    /// Makes a conditional branch or a switch always go to this label.
    Decide(u32),
    /// Removes a merge instruction, and makes its block go straight to this merge block or continue target.
    Bypass(u32),
    /// Removes an OpLoopMerge, and sends the back edge to the merge block.
    Unloop,
    /// Removes a branch to the next block, and that block's label.
    Join,
}

#[derive(Clone)]
struct Line {
    /// Its place in the body before any cut. Cuts never reorder lines.
    number: usize,
    inst: Rc<Instruction>,
}

impl Line {
    fn op(&self) -> Op {
        Op::from_u32(self.inst.opcode).unwrap_or(Op::Nop)
    }

    fn ids(&self) -> impl Iterator<Item = u32> {
        self.inst.input_operand.iter().filter_map(operand_id)
    }

    /// The labels that a branch goes to.
    fn targets(&self) -> impl Iterator<Item = u32> {
        let op = self.op();
        self.ids().skip(usize::from(op != Op::Branch)).filter(move |_| opcodes::is_branch(op))
    }

    fn rewrite(&mut self, op: Op, id: Option<u32>) {
        let operand = id.map(|id| InstructionOperand { operand_type: ID_OPERAND, operand_data: vec![id] });
        self.inst = Rc::new(Instruction { opcode: op as u32, input_operand: Vec::from_iter(operand), ..*self.inst });
    }

    fn rename(&mut self, old: u32, new: u32) {
        if self.ids().any(|id| id == old) {
            let operands = Rc::make_mut(&mut self.inst).input_operand.iter_mut();
            operands.filter(|it| operand_id(it) == Some(old)).for_each(|it| it.operand_data[0] = new);
        }
    }
}

#[derive(Clone)]
pub(super) struct Body {
    lines: Vec<Line>,
}

impl Body {
    pub(super) fn new(instructions: &[Instruction]) -> Self {
        let line = |(number, inst): (usize, &Instruction)| Line { number, inst: Rc::new(inst.clone()) };
        Self { lines: instructions.iter().enumerate().map(line).collect() }
    }

    pub(super) fn instructions(&self) -> Vec<Instruction> {
        self.lines.iter().map(|line| Instruction::clone(&line.inst)).collect()
    }

    fn position(&self, number: usize) -> Option<usize> {
        self.lines.binary_search_by_key(&number, |line| line.number).ok()
    }

    /// Whether the lines with these numbers are still as they were in `earlier`.
    pub(super) fn keeps(&self, earlier: &Body, numbers: &FxHashSet<usize>) -> bool {
        let inst = |body: &Body, number| body.position(number).map(|index| body.lines[index].inst.clone());
        numbers.iter().all(|&number| inst(self, number) == inst(earlier, number))
    }

    /// Every cut worth trying: instructions first, then control flow, each from the end so that users go first.
    pub(super) fn cuts(&self) -> Vec<Cut> {
        let (mut plain, mut flow) = (Vec::new(), Vec::new());
        for line in self.lines.iter().rev() {
            let cut = |how| Cut { line: line.number, how };
            match line.op() {
                Op::Branch => flow.extend([How::Return, How::Join].map(cut)),
                Op::BranchConditional | Op::Switch => flow.extend(line.targets().map(How::Decide).map(cut)),
                Op::SelectionMerge => flow.extend(line.ids().map(How::Bypass).map(cut)),
                Op::LoopMerge => flow.extend(line.ids().map(How::Bypass).chain([How::Unloop]).map(cut)),
                Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label => {}
                op if opcodes::is_terminator(op) => {}
                _ => plain.extend([How::Remove, How::Hollow].map(cut)),
            }
        }
        [plain, flow].concat()
    }

    /// The body after those of `cuts` that can be made, and which they were.
    pub(super) fn after(&self, cuts: &[Cut], scope: &Scope) -> (Body, Vec<Cut>) {
        let mut body = self.clone();
        let made = cuts.iter().copied().filter(|&cut| body.make(cut, scope).is_some()).collect();
        (body, made)
    }

    /// Changes nothing if it returns `None`.
    fn make(&mut self, cut: Cut, scope: &Scope) -> Option<()> {
        let at = self.position(cut.line)?;
        match cut.how {
            How::Remove => self.remove(at, scope),
            How::Hollow => self.hollow(at, scope),
            How::Return => self.return_at(at, scope),
            How::Decide(label) => self.decide(at, label),
            How::Bypass(label) => self.bypass(at, label),
            How::Unloop => self.unloop(at),
            How::Join => self.join(at),
        }
    }

    fn remove(&mut self, at: usize, scope: &Scope) -> Option<()> {
        let Instruction { result_id: id, result_type_id: ty, .. } = *self.lines[at].inst;
        if id != 0 && self.lines.iter().any(|line| line.ids().any(|used| used == id)) {
            let stand_in = self.value_of(ty, at, scope)?;
            self.lines.iter_mut().for_each(|line| line.rename(id, stand_in));
        }
        self.lines.remove(at);
        Some(())
    }

    /// A constant, or else a parameter or a value of the first block that comes ahead of `before`.
    fn value_of(&self, ty: u32, before: usize, scope: &Scope) -> Option<u32> {
        let mut early = self.lines.get(1..before)?.iter().take_while(|line| !opcodes::is_terminator(line.op()));
        let local = || early.find(|line| line.inst.result_type_id == ty).map(|line| line.inst.result_id);
        scope.constants.get(&ty).copied().or_else(local)
    }

    fn hollow(&mut self, at: usize, scope: &Scope) -> Option<()> {
        let ty = self.lines[at].inst.result_type_id;
        let value = self.value_of(ty, at, scope);
        let line = &mut self.lines[at];
        let first = line.ids().next().filter(|_| ty != 0 && Some(ty) != scope.void)?;
        match line.op() {
            op if opcodes::is_access_chain(op) => return None,
            Op::Variable if scope.is_livesafe => return None,
            Op::Variable => Rc::make_mut(&mut line.inst).input_operand.truncate(1),
            Op::CopyObject if Some(first) == value => return None,
            _ if scope.is_livesafe => line.rewrite(Op::CopyObject, Some(value?)),
            _ => line.rewrite(Op::Undef, None),
        }
        Some(())
    }

    fn return_at(&mut self, at: usize, scope: &Scope) -> Option<()> {
        self.lines[at].targets().next()?;
        let ty = self.lines[0].inst.result_type_id;
        match self.value_of(ty, at, scope) {
            _ if Some(ty) == scope.void => self.lines[at].rewrite(Op::Return, None),
            Some(value) => self.lines[at].rewrite(Op::ReturnValue, Some(value)),
            None => self.lines[at].rewrite(Op::Unreachable, None),
        }
        self.remove_merge(at, Op::LoopMerge);
        self.tidy();
        Some(())
    }

    fn decide(&mut self, at: usize, label: u32) -> Option<()> {
        self.lines[at].targets().find(|&target| target == label && self.lines[at].op() != Op::Branch)?;
        self.lines[at].rewrite(Op::Branch, Some(label));
        self.remove_merge(at, Op::SelectionMerge);
        self.tidy();
        Some(())
    }

    fn bypass(&mut self, at: usize, label: u32) -> Option<()> {
        self.lines[at + 1].rewrite(Op::Branch, Some(label));
        if self.lines[at].op() == Op::LoopMerge {
            return self.unloop(at);
        }
        self.lines.remove(at);
        self.tidy();
        Some(())
    }

    fn remove_merge(&mut self, terminator: usize, op: Op) {
        if self.lines[terminator - 1].op() == op {
            self.lines.remove(terminator - 1);
        }
    }

    fn unloop(&mut self, at: usize) -> Option<()> {
        let header = self.lines[..at].iter().rfind(|line| line.op() == Op::Label)?.inst.result_id;
        let merge = self.lines[at].ids().next()?;
        self.lines.remove(at);
        for line in self.lines[at..].iter_mut().filter(|line| line.targets().any(|target| target == header)) {
            line.rewrite(Op::Branch, Some(merge));
        }
        self.tidy();
        Some(())
    }

    fn join(&mut self, at: usize) -> Option<()> {
        let label = self.lines[at].targets().next()?;
        let own = self.lines[..at].iter().rfind(|line| line.op() == Op::Label)?.inst.result_id;
        let users = self.lines.iter().filter(|line| line.op() != Op::Phi && line.ids().any(|id| id == label));
        if self.lines[at + 1].inst.result_id != label || users.count() > 1 || self.lines[at - 1].op() == Op::LoopMerge {
            return None;
        }
        self.lines.drain(at..at + 2);
        // Each phi of the second block has one value left.
        for line in self.lines[at..].iter_mut().take_while(|line| line.op() == Op::Phi) {
            let value = line.ids().next();
            line.rewrite(Op::CopyObject, value);
        }
        self.lines.iter_mut().for_each(|line| line.rename(label, own));
        Some(())
    }

    /// Each block's label, and its lines from the label to the terminator.
    fn blocks(&self) -> Vec<(u32, Range<usize>)> {
        let find = |wanted: fn(Op) -> bool| (0..self.lines.len()).filter(move |&index| wanted(self.lines[index].op()));
        let spans = find(|op| op == Op::Label).zip(find(opcodes::is_terminator));
        spans.map(|(first, last)| (self.lines[first].inst.result_id, first..last + 1)).collect()
    }

    /// Removes the blocks that no branch or merge instruction leads to, and phi operands for edges that are gone.
    fn tidy(&mut self) {
        let blocks = self.blocks();
        let spans: FxHashMap<u32, Range<usize>> = blocks.iter().cloned().collect();
        let (mut live, mut edges) = (FxHashSet::default(), FxHashSet::default());
        let mut pending = Vec::from_iter(blocks.first().map(|(label, _)| *label));
        while let Some(label) = pending.pop() {
            if let Some(span) = spans.get(&label).filter(|_| live.insert(label)) {
                let [.., before, last] = &self.lines[span.clone()] else { continue };
                edges.extend(last.targets().map(|target| (label, target)));
                pending.extend(last.targets().chain(before.ids().filter(|_| opcodes::is_merge(before.op()))));
            }
        }
        for (label, span) in blocks.into_iter().rev() {
            if !live.contains(&label) {
                self.lines.drain(span);
                continue;
            }
            for phi in self.lines[span].iter_mut().filter(|line| line.op() == Op::Phi) {
                let has_edge = |pair: &&[InstructionOperand]| {
                    operand_id(&pair[1]).is_some_and(|from| edges.contains(&(from, label)))
                };
                let kept = phi.inst.input_operand.chunks_exact(2).filter(has_edge).flatten().cloned().collect();
                phi.inst = Rc::new(Instruction { input_operand: kept, ..*phi.inst });
                if phi.inst.input_operand.is_empty() {
                    phi.rewrite(Op::Undef, None);
                }
            }
        }
    }
}
