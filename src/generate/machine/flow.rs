//! Moves rows from block to block, and replays loops, functions and the whole program.

use std::mem;

use smallvec::SmallVec;

use super::state::{Arrivals, Machine};
use crate::generate::cells::{self, ALL_ROWS, Column, Rows};
use crate::generate::code::{Action, BlockId, Code, Exit, FunctionId, Header, Node, Origin, Phi, Value};
use crate::generate::types::Ty;

/// What a caller was in the middle of.
pub(in crate::generate) struct Suspended {
    function: FunctionId,
    nodes: Vec<Node>,
    returned: Rows,
}

impl Machine<'_> {
    pub fn add_block(&mut self) -> BlockId {
        self.waiting.push(Arrivals::new());
        self.code.add_block()
    }

    /// Starts to build a block, with the rows that wait for it.
    pub fn begin_block(&mut self, block: BlockId) -> Arrivals {
        self.code[block].position = Some(self.code[self.function].blocks.len());
        self.code[self.function].blocks.push(block);
        self.enter(block)
    }

    /// Adds a phi to a block that has just begun.
    pub fn add_phi(&mut self, block: BlockId, arrivals: &Arrivals, ty: Ty, sources: &[(BlockId, Value)]) -> Value {
        let result = self.fresh(ty, Origin::Instruction);
        for &(from, source) in sources {
            let rows = arrivals.iter().find(|arrival| arrival.0 == from).map_or(0, |arrival| arrival.1);
            self.copy_value(result, source, rows);
        }
        self.size += 1;
        self.code[block].phis.push(Phi { result, sources: sources.into() });
        result
    }

    pub fn end_block(&mut self, block: BlockId, header: Option<Header>, exit: Exit) {
        self.size += 2 + u32::from(header.is_some());
        let ended = &mut self.code[block];
        (ended.nodes, ended.header, ended.exit) = (mem::take(&mut self.nodes), header, exit);
        self.leave(block);
    }

    /// Runs the other iterations of a loop whose `last` block has just ended, and gives the header's phis `nexts`.
    pub fn finish_loop(&mut self, header: BlockId, last: BlockId, nexts: &[Value]) {
        self.code[header].phis.iter_mut().zip(nexts).for_each(|(phi, &next)| phi.sources.push((last, next)));
        self.replay(self.code[header].position.expect("the loop has begun"));
    }

    /// Starts the function's first run, for which its blocks are built.
    pub fn begin_function(&mut self, function: FunctionId, arguments: &[Value]) -> Suspended {
        for (index, &argument) in arguments.iter().enumerate() {
            self.copy_value(self.code[function].parameters[index], argument, self.active);
        }
        Suspended {
            function: mem::replace(&mut self.function, function),
            nodes: mem::take(&mut self.nodes),
            returned: mem::take(&mut self.returned),
        }
    }

    /// Sends the active rows to a function's first block.
    pub fn start_at(&mut self, block: BlockId) {
        self.send(block, block, self.active);
    }

    /// Adds the call that has been run since `begin_function`.
    pub fn end_function(&mut self, caller: Suspended, mut call: Node) -> Option<Value> {
        call.result = self.code[self.function].result.map(|result| self.fresh(self.ty(result), Origin::Instruction));
        self.resume(caller, &call);
        let result = call.result;
        self.record(call);
        result
    }

    pub(super) fn call(&mut self, function: FunctionId, call: &Node) {
        let caller = self.begin_function(function, &call.operands);
        self.run();
        self.resume(caller, call);
    }

    fn resume(&mut self, caller: Suspended, call: &Node) {
        debug_assert_eq!(call.action, Action::Call(self.function));
        self.active = self.returned & self.live;
        if let Some((to, from)) = call.result.zip(self.code[self.function].result) {
            self.copy_value(to, from, self.active);
        }
        (self.function, self.nodes, self.returned) = (caller.function, caller.nodes, caller.returned);
    }

    /// Replays the finished program until a run needs no repair. `reset` gives the buffers their first contents.
    pub fn settle(&mut self, reset: impl Fn(&mut Self)) {
        while mem::take(&mut self.is_stale) {
            reset(self);
            for &(to, from) in &self.initial {
                self.cells.copy(to, from, ALL_ROWS);
            }
            (self.function, self.active) = (Code::MAIN, self.live);
            self.run();
        }
    }

    fn run(&mut self) {
        for index in 0..self.code[self.function].variables.len() {
            self.initialise(self.code[self.function].variables[index], self.active);
        }
        self.start_at(self.code[self.function].blocks[0]);
        self.replay(0);
    }

    /// Always runs the earliest block that has rows, which brings them together again at merge blocks. Rows that reach
    /// a block that has not been built yet wait there.
    fn replay(&mut self, mut position: usize) {
        let was_replaying = mem::replace(&mut self.is_replaying, true);
        while let Some(&block) = self.code[self.function].blocks.get(position) {
            position += 1;
            if self.waiting[block.0 as usize].is_empty() {
                continue;
            }
            self.enter(block);
            let nodes = mem::take(&mut self.code[block].nodes);
            self.nodes.reserve(nodes.len());
            nodes.into_iter().for_each(|node| self.place(node));
            self.code[block].nodes = mem::take(&mut self.nodes);
            self.leave(block);
            for target in self.code[block].exit.targets() {
                position = position.min(self.code[target].position.unwrap_or(position));
            }
        }
        self.is_replaying = was_replaying;
    }

    fn enter(&mut self, block: BlockId) -> Arrivals {
        let arrivals = mem::take(&mut self.waiting[block.0 as usize]);
        self.active = arrivals.iter().fold(0, |rows, arrival| rows | arrival.1) & self.live;
        for &(from, rows) in &arrivals {
            let mut pairs: SmallVec<[(Column, Column); 8]> = SmallVec::new();
            for phi in &self.code[block].phis {
                let (_, source) = phi.sources.iter().find(|source| source.0 == from).expect("each edge has a source");
                pairs.extend(self.code[phi.result].columns.iter().copied().zip(self.code[*source].columns.clone()));
            }
            self.cells.copy_together(&pairs, rows);
        }
        arrivals
    }

    fn leave(&mut self, block: BlockId) {
        let mut rows = self.active;
        match self.code[block].exit.clone() {
            Exit::Branch(target) => self.send(block, target, rows),
            Exit::Conditional { condition, targets: [then, otherwise], .. } => {
                let taken = self.rows_where(condition);
                self.send(block, then, taken);
                self.send(block, otherwise, rows & !taken);
            }
            Exit::Switch { selector, default, cases } => {
                let lanes = *self.cells.bits(self.code[selector].columns[0]);
                for (literal, target) in cases {
                    let taken = cells::filter_densely(rows, |row| lanes[row] == literal);
                    self.send(block, target, taken);
                    rows &= !taken;
                }
                self.send(block, default, rows);
            }
            Exit::Return(value) => {
                if let Some((to, from)) = self.code[self.function].result.zip(value) {
                    self.copy_value(to, from, rows);
                }
                self.returned |= rows;
            }
            Exit::Discard => {}
            Exit::Unreachable => assert_eq!(rows, 0, "OpUnreachable is reached"),
        }
        self.active = 0;
    }

    fn send(&mut self, from: BlockId, to: BlockId, rows: Rows) {
        let waiting = &mut self.waiting[to.0 as usize];
        match waiting.iter_mut().find(|arrival| arrival.0 == from) {
            Some(arrival) => arrival.1 |= rows,
            None if rows != 0 => waiting.push((from, rows)),
            None => {}
        }
    }
}
