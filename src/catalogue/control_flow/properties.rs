//! Aims steps blindly at the blocks of awkward modules. Whatever `check` lets through must leave a valid module.
//! `PROPERTY_ROUNDS=50` searches further than the default of one round.

use super::samples::{DIAMOND, LOOP, MAXIMAL, MID_EXIT, SWITCH, UNREACHABLE};
use crate::catalogue::prelude::*;
use crate::catalogue::{self, Random};
use crate::testing::validate;

/// A step of a random kind of either family, on random blocks. Its fresh ids start at `fresh`.
fn blind_step(case: &Case, random: &Random, fresh: u32) -> Option<proto::Transformation> {
    use proto::*;
    let module = case.module();
    let blocks: Vec<Block> = module.blocks(case.func("main")).collect();
    let (block, other) = (random.pick(&blocks)?, random.pick(&blocks)?);
    let (a, b, inst) = (module.label(block).0, module.label(other).0, random.pick_from(module.body(block))?);
    let (value, zeros) = (random.coin(), vec![case.id("int_0").0; random.pick(&[0, 8])?]);
    Some(match random.below(16) {
        0 => TransformationSplitBlock { instruction_to_split_before: case.cx.describe(inst), fresh_id: fresh }.into(),
        1 | 2 => TransformationMergeBlocks { block_id: a }.into(),
        3 => TransformationAddLoopPreheader {
            loop_header_block: a,
            fresh_id: fresh,
            phi_id: (fresh + 1..fresh + 9).collect(),
        }
        .into(),
        4 | 5 => TransformationWrapRegionInSelection {
            region_entry_block_id: a,
            region_exit_block_id: b,
            branch_condition: true,
        }
        .into(),
        6 => TransformationDuplicateRegionWithSelection {
            new_entry_fresh_id: fresh,
            merge_label_fresh_id: fresh + 1,
            condition_id: case.id("true").0,
            entry_block_id: a,
            exit_block_id: b,
            ..Default::default()
        }
        .into(),
        7 => TransformationFlattenConditionalBranch {
            header_block_id: a,
            true_branch_first: value,
            ..Default::default()
        }
        .into(),
        8 => TransformationReplaceOpSelectWithConditionalBranch {
            select_id: module.result(inst).0,
            true_block_id: fresh,
            false_block_id: 0,
        }
        .into(),
        9 if random.percent(5) => TransformationMergeFunctionReturns {
            function_id: case.id("main").0,
            outer_header_id: fresh,
            outer_return_id: fresh + 1,
            unreachable_continue_id: fresh + 2,
            ..Default::default()
        }
        .into(),
        10 if value => {
            TransformationAddDeadBlock { fresh_id: fresh, existing_block: a, condition_value: random.coin() }.into()
        }
        11 => TransformationAddDeadContinue { from_block: a, continue_condition_value: value, phi_id: zeros }.into(),
        12 => TransformationReplaceBranchFromDeadBlockWithExit {
            block_id: a,
            opcode: Op::Return as u32,
            return_value_id: 0,
        }
        .into(),
        _ => TransformationAddDeadBreak { from_block: a, to_block: b, break_condition_value: value, phi_id: zeros }
            .into(),
    })
}

#[test]
fn whatever_is_accepted_leaves_a_valid_module() {
    let rounds: usize = std::env::var("PROPERTY_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let maximal = format!("{MAXIMAL} | {SWITCH}");
    let texts = [SWITCH, UNREACHABLE, MID_EXIT, LOOP, DIAMOND, &maximal];
    for (seed, text) in (0..).zip(texts.iter().cycle().take(rounds * texts.len())) {
        let mut case = Case::new(&format!("; needs %true %false %int_0 | %any = OpConstantTrue %bool | {text}"))
            .fact("{id_is_irrelevant: {result_id: %any}}");
        let (random, mut applied) = (Random::new(seed), 0);
        while applied < 25 {
            let fresh = case.module().bound().max(100);
            let Some(step) = blind_step(&case, &random, fresh) else { continue };
            let (name, kind) = catalogue::kind(&step).unwrap();
            case.cx.start_overflow_ids(fresh + 10);
            if kind.probe(&case.cx).is_ok() {
                let before = case.clone();
                kind.replay(&mut case.cx).unwrap();
                assert_eq!(
                    validate(case.module()),
                    Ok(()),
                    "seed {seed}, {name}: {}\n{}",
                    kind.explain(),
                    before.text()
                );
                case.module().audit();
                applied += 1;
                // Validity may not depend on whether a block is truly dead.
                let label =
                    random.pick_from(case.module().blocks(case.func("main"))).map(|block| case.module().label(block));
                label
                    .filter(|_| random.percent(15))
                    .into_iter()
                    .for_each(|label| case.cx.edit().facts.mark_dead(label));
            }
        }
    }
}
