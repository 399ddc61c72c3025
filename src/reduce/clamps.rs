//! Cuts that keep one half of a clamp. Compilers make a clamp of a minimum and a maximum, so its bugs are often theirs.

use super::draft::{Cut, cut};
use super::view::View;
use crate::arithmetic::Glsl::{self, *};
use crate::ir::Op;
use crate::ir::grammar::ExtSet;

/// Each with its maximum and its minimum.
const CLAMPS: [[Glsl; 3]; 4] = [[SClamp, SMax, SMin], [UClamp, UMax, UMin], [FClamp, FMax, FMin], [NClamp, NMax, NMin]];

/// Drops the value, the lower bound or the upper bound, as `DROPPED` is 0, 1 or 2.
pub(super) fn halve<const DROPPED: usize>(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let halve = |inst| {
        let [_, max, min] =
            CLAMPS.into_iter().find(|it| module.ext_inst(inst) == Some((ExtSet::Glsl, it[0] as u32)))?;
        Some(cut(inst, move |draft| {
            let mut operands = draft.operands(inst).to_vec();
            operands[1] = if DROPPED == 2 { max } else { min } as u32;
            operands.remove(2 + DROPPED);
            draft.rewrite(inst, Op::ExtInst, operands);
        }))
    };
    view.code().filter_map(halve).collect()
}
