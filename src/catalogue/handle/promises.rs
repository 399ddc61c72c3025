//! Withdraws the function and loop controls that stand in the way of new code.

use spirv::FunctionControl;

use super::Fuzzer;
use crate::analysis::promises::{Effect, INDEPENDENT, Promise, TRIP_COUNT, broken_promise};
use crate::ir::Block;
use crate::proto;

impl Fuzzer<'_> {
    /// Commits steps until code with this effect in `block` breaks no promise.
    pub(crate) fn drop_promises(&mut self, block: Block, effect: Effect) -> Option<()> {
        while let Some(promise) = broken_promise(self.module(), block, effect) {
            let module = self.module();
            match promise {
                Promise::Function(func) => {
                    let inlining = FunctionControl::INLINE | FunctionControl::DONT_INLINE;
                    let function_control = module.operand(module.func_inst(func), 0).0 & inlining.bits();
                    let function_id = module.func_id(func).0;
                    self.commit(proto::TransformationSetFunctionControl { function_id, function_control })?;
                }
                Promise::Loop(header) => {
                    let kept = if effect == Effect::LoopExit { INDEPENDENT } else { TRIP_COUNT };
                    let loop_control = module.operand(module.block_end(header), 2).0 & kept.bits();
                    let block_id = module.label(header).0;
                    self.commit(proto::TransformationSetLoopControl { block_id, loop_control, ..Default::default() })?;
                }
            }
        }
        Some(())
    }
}
