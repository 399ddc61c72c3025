//! The rewriting that makes a function livesafe: limited loops, clamped indices, and returns in place of aborts.

use rustc_hash::FxHashMap;

use crate::analysis::pointers::indexed_type;
use crate::catalogue::prelude::*;
use crate::ir::Editor;

struct Rewriter<'a> {
    step: &'a proto::TransformationAddFunction,
    cx: &'a Context,
    excerpt: Editor<'a>,
    func: Func,
}

/// The variable that counts the iterations of all the function's loops, and what its code needs.
struct Counter {
    variable: Id,
    uint: Id,
    one: Id,
    boolean: Id,
}

/// Rewrites the valid function `func` of an excerpt, and returns the ids that the bound must pass even if they are
/// unused. If that changes the function, it has to be verified again.
pub(super) fn rewrite(
    step: &proto::TransformationAddFunction,
    cx: &Context,
    excerpt: &mut Module,
    func: Func,
) -> Result<Vec<Id>, Reject> {
    let code: Vec<Inst> = excerpt.func_body(func).collect();
    let mut rewriter = Rewriter { step, cx, excerpt: Editor::new(excerpt), func };
    let set_aside = rewriter.limit_loops()?;
    // Where two entries are for one chain, the first counts.
    let clamps: FxHashMap<u32, &[proto::UInt32Pair]> = step
        .access_chain_clamping_info
        .iter()
        .rev()
        .map(|it| (it.access_chain_id, &it.compare_and_select_ids[..]))
        .collect();
    for inst in code {
        let (result, first) = (rewriter.excerpt.result(inst), rewriter.excerpt.operand(inst, 0));
        match rewriter.excerpt.op(inst) {
            Op::Kill | Op::Unreachable => rewriter.return_instead(inst),
            Op::FunctionCall => require(cx.facts().is_livesafe(first), Reject::NotA(first, "a livesafe function"))?,
            op if opcodes::is_access_chain(op) => {
                rewriter.clamp(inst, clamps.get(&result.0).ok_or(Reject::NoIdFor(result))?)?;
            }
            _ => {}
        }
    }
    Ok(set_aside)
}

impl Rewriter<'_> {
    /// Brings into the excerpt a declaration that was looked up in the module.
    fn need(&mut self, found: Option<Id>, what: &'static str) -> Result<Id, Reject> {
        let id = found.ok_or(Reject::Missing(what))?;
        self.excerpt.quote(self.cx.module(), id);
        Ok(id)
    }

    fn boolean(&mut self) -> Result<Id, Reject> {
        self.need(self.cx.module().find_bool_type(), "a boolean type")
    }

    fn compute(&mut self, before: Inst, op: Op, ty: Id, id: u32, operands: &[Id]) -> Result<Id, Reject> {
        let id = self.cx.fresh(id)?;
        self.excerpt.insert(Pos::Before(before), op, ty, id, operands.iter().copied());
        Ok(id)
    }

    fn limit_loops(&mut self) -> Result<Vec<Id>, Reject> {
        let m = &*self.excerpt;
        let headers: Vec<Block> = m.blocks(self.func).filter(|&block| m.is_loop_header(block)).collect();
        if headers.is_empty() {
            return Ok(Vec::new());
        }
        let counter = self.add_counter()?;
        let mut set_aside = Vec::new();
        // The dominators stay those of the function as it was given.
        for header in headers {
            let m = &*self.excerpt;
            let Some(latch) = m.incoming(header).find(|&from| m.dominates(header, from)) else { continue };
            let label = m.label(header);
            let merge = m.merge_block(header).filter(|&merge| m.dominates(header, merge));
            let merge = merge.ok_or(Reject::Rule(label, "is a loop whose merge block cannot be reached"))?;
            let limiter = self.step.loop_limiter_info.iter().find(|limiter| limiter.loop_header_id == label.0);
            let limiter = limiter.ok_or(Reject::NoIdFor(label))?;
            self.limit_loop(latch, merge, limiter, &counter)?;
            set_aside.push(Id(limiter.logical_op_id));
        }
        Ok(set_aside)
    }

    fn add_counter(&mut self) -> Result<Counter, Reject> {
        let (m, limit) = (self.cx.module(), Id(self.step.loop_limit_constant_id));
        let is_limit =
            m.def_op(limit) == Some(Op::Constant) && matches!(m.value_type(limit), Type::Int { width: 32, .. });
        require(is_limit, Reject::NotA(limit, "a 32-bit integer constant"))?;
        let uint = self.need(m.find_int_type(32, false), "a 32-bit unsigned integer type")?;
        let zero = self.need(m.find_number(uint, 0), "the unsigned constant 0")?;
        let one = self.need(m.find_number(uint, 1), "the unsigned constant 1")?;
        let pointer = m.declared(Op::TypePointer, Id::NONE, &[StorageClass::Function as u32, uint.0]).next_back();
        let pointer = self.need(pointer, "a Function pointer to an unsigned integer")?;
        let variable = self.cx.fresh(self.step.loop_limiter_variable_id)?;
        self.excerpt.add_local_variable(self.func, variable, pointer, Some(zero));
        Ok(Counter { variable, uint, one, boolean: self.boolean()? })
    }

    /// Makes the back edge from `latch` give way to `merge` once the counter has reached the limit.
    fn limit_loop(
        &mut self,
        latch: Block,
        merge: Block,
        limiter: &proto::LoopLimiterInfo,
        &Counter { variable, uint, one, boolean }: &Counter,
    ) -> Result<(), Reject> {
        let m = &*self.excerpt;
        let (end, branch) = (m.block_end(latch), m.terminator(latch));
        let (header, exit, limit) = (Id(limiter.loop_header_id), m.label(merge), Id(self.step.loop_limit_constant_id));
        let (condition, targets) = (m.operand(branch, 0), [m.operand(branch, 1), m.operand(branch, 2)]);
        let (compare, combine) = match m.op(branch) {
            Op::Branch => (Op::UGreaterThanEqual, None),
            Op::BranchConditional if targets == [exit, header] => (Op::UGreaterThanEqual, Some(Op::LogicalOr)),
            Op::BranchConditional if targets == [header, exit] => (Op::ULessThan, Some(Op::LogicalAnd)),
            _ => return Err(Reject::Rule(header, "has a back edge that cannot be limited")),
        };
        let count = self.compute(end, Op::Load, uint, limiter.load_id, &[variable])?;
        let next = self.compute(end, Op::IAdd, uint, limiter.increment_id, &[count, one])?;
        self.excerpt.insert_effect(Pos::Before(end), Op::Store, [variable, next]);
        let verdict = self.compute(end, compare, boolean, limiter.compare_id, &[count, limit])?;
        if let Some(op) = combine {
            let combined = self.compute(end, op, boolean, limiter.logical_op_id, &[condition, verdict])?;
            self.excerpt.set_operand(branch, 0, combined);
            return Ok(());
        }
        let phis: Vec<Inst> = self.excerpt.phis(merge).collect();
        require(phis.len() <= limiter.phi_id.len(), Reject::Rule(exit, "has a phi for which no value is given"))?;
        require(self.excerpt.phis_have_room(merge, 1), Reject::Rule(exit, "has a phi that is full"))?;
        for (phi, &value) in phis.into_iter().zip(&limiter.phi_id) {
            self.excerpt.push_operands(phi, [value, self.excerpt.label(latch).0]);
        }
        self.excerpt.rewrite(branch, Op::BranchConditional, [verdict, exit, header]);
        Ok(())
    }

    fn return_instead(&mut self, abort: Inst) {
        if self.excerpt.ty(self.excerpt.return_type(self.func)) == Type::Void {
            self.excerpt.rewrite(abort, Op::Return, NO_OPERANDS);
        } else {
            self.excerpt.rewrite(abort, Op::ReturnValue, [self.step.kill_unreachable_return_value_id]);
        }
    }

    /// Replaces each index that is not a constant within range by the lesser of itself and the last index.
    fn clamp(&mut self, chain: Inst, ids: &[proto::UInt32Pair]) -> Result<(), Reject> {
        let (result, base) = (self.excerpt.result(chain), self.excerpt.operand(chain, 0));
        require(ids.len() + 1 == self.excerpt.operands(chain).len(), Reject::NoIdFor(result))?;
        let mut ty = self.excerpt.pointer(base).map_or(Id::NONE, |(_, pointee)| pointee);
        for (operand, pair) in (1..).zip(ids) {
            let m = &*self.excerpt;
            let (index, count) = (m.operand(chain, operand), m.element_count(ty).filter(|&count| count > 0));
            let count = count.ok_or(Reject::NotA(ty, "a composite type of known size"))?;
            let int = m.type_of(index).filter(|&int| matches!(m.ty(int), Type::Int { width: 32, .. }));
            let int = int.ok_or(Reject::NotA(index, "a 32-bit index"))?;
            ty = indexed_type(m, ty, index).unwrap_or_default();
            if m.constant_bits(index).is_none_or(|value| value >= count.into()) {
                let last = self.cx.module().find_number(int, (count - 1).into());
                let (last, boolean) = (self.need(last, "a constant for the last index")?, self.boolean()?);
                let fits = self.compute(chain, Op::ULessThanEqual, boolean, pair.first, &[index, last])?;
                let clamped = self.compute(chain, Op::Select, int, pair.second, &[fits, index, last])?;
                self.excerpt.set_operand(chain, operand, clamped);
            }
        }
        Ok(())
    }
}
