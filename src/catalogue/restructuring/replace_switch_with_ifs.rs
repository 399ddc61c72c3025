//! Guards each case of a switch by the selector values that reach it, directly or by falling through.
//!
//! A switch with only a default stays around the ifs, so that breaks keep their target.
//!
//! ```diff
//!   %x = OpIAdd %int %int_1 %int_2
//!   OpSelectionMerge %join None
//! - OpSwitch %x %join 1 %one 2 %two
//! + OpSwitch %x %test1
//! + %test1 = OpLabel
//! + %is1 = OpIEqual %bool %x %int_1
//! + OpSelectionMerge %test2 None
//! + OpBranchConditional %is1 %one %test2
//! + %test2 = OpLabel
//! + %is2 = OpIEqual %bool %x %int_2
//! + %either = OpLogicalOr %bool %is1 %is2
//! + OpSelectionMerge %neither None
//! + OpBranchConditional %either %two %neither
//! + %neither = OpLabel
//! + OpBranch %join
//!   %one = OpLabel
//! - OpBranch %two
//! + OpBranch %test2
//!   %two = OpLabel
//!   OpBranch %join
//!   %join = OpLabel
//! ```
//! ```json
//! {replace_switch_with_ifs: {header_id: %entry, fresh_ids: [%test1, %test2, %is1, %neither, %is2, %either]}}
//! ```

use super::area::{convergent_block, outer_exits, reach, runs_solo, workable};
use super::builder::Builder;
use super::carry::carry;
use super::replace_if_with_switch::convert_any;
use super::sampling::SCAFFOLD;
use crate::catalogue::control_flow::rules::reachable;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, is_word, with_fresh_ids};

const MAX_LITERALS: usize = 64;

struct Arm {
    entry: Block,
    /// The blocks of the arm before it that fall through to it.
    fallers: Vec<Block>,
}

struct Switch {
    selector: Id,
    default: Id,
    /// Each literal with its target.
    literals: Vec<(u32, Id)>,
    merge: Block,
    /// One that is fallen into comes right after the one that falls.
    arms: Vec<Arm>,
    blocks: Vec<Block>,
}

impl Switch {
    fn new(m: &Module, header: Block) -> Result<Switch, Reject> {
        let (label, branch) = (m.label(header), m.terminator(header));
        let merge = m.merge_block(header).filter(|_| m.op(branch) == Op::Switch);
        let merge = merge.ok_or(Reject::NotA(label, "the header of a switch"))?;
        workable(m, header)?;
        reachable(m, merge)?;
        let (selector, default) = (m.operand(branch, 0), m.operand(branch, 1));
        require(is_word(m, selector), Reject::NotA(selector, "a 32-bit integer"))?;
        let literals: Vec<(u32, Id)> = m.operands(branch)[2..].chunks(2).map(|pair| (pair[0], Id(pair[1]))).collect();
        require(literals.len() <= MAX_LITERALS, Reject::Rule(label, "has too many cases"))?;

        let mut entries: Vec<Block> = m.successors(header).filter(|&target| target != merge).collect();
        entries.sort_unstable_by_key(|&entry| m.block_order(entry));
        entries.dedup();
        let exits = outer_exits(m, header);
        let tangled = Reject::Rule(label, "has no cases that can be put in a row");
        let are_own = entries.iter().all(|&entry| m.strictly_dominates(header, entry) && !exits.contains(&entry));
        require(are_own && !entries.is_empty(), tangled)?;
        let stops = [&exits[..], &entries[..], &[merge]].concat();
        let bodies: Vec<Vec<Block>> = entries.iter().map(|&entry| reach(m, entry, &stops)).collect::<Result<_, _>>()?;

        let fallers = |index: usize| {
            let (entry, body) = (entries[index], &bodies[index]);
            m.predecessors(entry).into_iter().filter(move |from| *from != header && !body.contains(from))
        };
        let falls = |from: usize, to: usize| fallers(to).any(|block| bodies[from].contains(&block));
        let mut arms: Vec<Arm> = Vec::new();
        for first in (0..entries.len()).filter(|&index| fallers(index).next().is_none()) {
            let chain = std::iter::successors(Some(first), |&from| (0..entries.len()).find(|&to| falls(from, to)));
            let mut before: &[Block] = &[];
            for index in chain.take(entries.len()) {
                require(fallers(index).all(|block| before.contains(&block)), tangled)?;
                arms.push(Arm { entry: entries[index], fallers: fallers(index).collect() });
                before = &bodies[index];
            }
        }
        require(arms.len() == entries.len(), tangled)?;
        Ok(Switch { selector, default, literals, merge, arms, blocks: bodies.concat() })
    }

    /// Computes whether the switch branches straight to `target`.
    fn goes_to(&self, build: &mut Builder, target: Id) -> Result<Id, Stop> {
        let (bool_type, ty) = (build.draft.bool_type()?, build.draft.cx.type_of(self.selector)?);
        let is_default = target == self.default;
        let (compare, combine) = if is_default { (Op::INotEqual, Op::LogicalAnd) } else { (Op::IEqual, Op::LogicalOr) };
        let mut all: Option<Id> = None;
        for &(literal, _) in self.literals.iter().filter(|&&(_, to)| (to == target) != is_default) {
            let constant = build.draft.scalar(ty, literal)?;
            let test = build.value(compare, bool_type, &[self.selector, constant]);
            all = Some(all.map_or(test, |earlier| build.value(combine, bool_type, &[earlier, test])));
        }
        all.map_or_else(|| build.draft.boolean(true), Ok)
    }
}

impl Recipe for proto::TransformationReplaceSwitchWithIfs {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m, header) = (draft.cx, draft.m, draft.cx.block(self.header_id)?);
        let switch = Switch::new(m, header)?;
        let selector = switch.selector;
        runs_solo(draft, &switch.blocks);
        let may_vary = cx.is_irrelevant(selector) || m.has_decoration(selector, Decoration::RelaxedPrecision);
        let is_dead = cx.facts().is_dead(m.label(header));
        draft.sound_if(is_dead || !may_vary, Hazard::Behaviour(selector, "may differ from one comparison to the next"));

        // The path on which no guard holds leads past every arm.
        let bypassed: Vec<Block> = m.bypassed(header, switch.merge).collect();
        let parts: Vec<&[Block]> = bypassed.chunks(1).collect();
        let joins: Vec<Block> = switch.arms.iter().map(|arm| arm.entry).chain([switch.merge]).collect();
        carry(draft, &parts, &joins)?;

        let (bool_type, mut test) = (draft.bool_type()?, draft.take_id());
        draft.rewrite(m.terminator(header), Op::Switch, &[selector, test]);
        let (mut build, mut guard) = (Builder::after(draft, header), Id::NONE);
        for arm in &switch.arms {
            let (entry, next) = (m.label(arm.entry), build.id());
            build.open(test);
            let direct = switch.goes_to(&mut build, entry)?;
            guard =
                if arm.fallers.is_empty() { direct } else { build.value(Op::LogicalOr, bool_type, &[guard, direct]) };
            arm.fallers.iter().for_each(|&from| build.retarget(m.label(from), entry, test));
            build.select(next, [guard, entry, next]);
            test = next;
        }
        build.open(test);
        build.branch(m.label(switch.merge));
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Turn the switch at %{} into a row of ifs.", self.header_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_switches_with_ifs", "Turns a switch into a row of ifs", attempt).weight(5).burst(1);

/// Where it finds no switch, it makes one from an if.
fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let suits = |header: Block| Switch::new(m, header).is_ok_and(|found| convergent_block(m, &found.blocks).is_none());
    let found = fuzz.pick_inst(&[Op::Switch], |inst| m.operands(inst).len() > 2 && m.block_of(inst).is_some_and(suits));
    let header = found.and_then(|inst| m.block_of(inst)).or_else(|| convert_any(fuzz))?;
    let m = fuzz.module();
    fuzz.afford(Some(m.block_func(header)), SCAFFOLD + 4 * m.operands(m.terminator(header)).len())?;
    let step = proto::TransformationReplaceSwitchWithIfs { header_id: m.label(header).0, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}
