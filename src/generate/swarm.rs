//! What one seed decides for a whole program. Programs that each stress a few things find more than average ones.

use super::features::{Feature, Features};
use super::operations::{Family, OPERATIONS, Operation, Sort};
use super::options::{MAX_SIZE, Options, Stage};
use super::types::{Basic, Class};
use crate::catalogue::Random;

/// What needs Vulkan 1.1, or the StorageBuffer class.
const FROM_SPIRV_1_3: [Feature; 6] = [
    Feature::PackedDots,
    Feature::Storage8,
    Feature::Storage16,
    Feature::VariablePointers,
    Feature::Subgroups,
    Feature::Demote,
];
const FROM_SPIRV_1_4: [Feature; 2] = [Feature::WrapDecorations, Feature::CopyLogical];
/// A fragment shader may run twice for a pixel, and need not be able to write buffers or use subgroups.
const COMPUTE_ONLY: [Feature; 4] = [Feature::Workgroup, Feature::BufferMemory, Feature::Atomics, Feature::Subgroups];
const FRAGMENT_ONLY: [Feature; 2] = [Feature::Discard, Feature::Demote];

/// Features that are interesting together, and that chance alone would seldom bring together.
const SPECIALITIES: &[&[Feature]] = {
    use Feature::*;
    &[
        &[Floats, FloatFunctions, UnorderedComparisons],
        &[Floats, FloatFunctions, Approximations, Float16, Float64],
        &[Floats, FloatFunctions, Vectors, Matrices, Layouts],
        &[Int8, Int16, Int64, Division, Shifts],
        &[Loops, Calls, Switches, EarlyReturns, Breaks, Continues, Phis, Discard, Demote],
    ]
};
const FLOW: usize = SPECIALITIES.len() - 1;

pub(super) struct Swarm {
    pub features: Features,
    /// Those of them that it stresses, if any.
    pub speciality: &'static [Feature],
    pub stage: Stage,
    pub spirv_minor: u8,
    pub size: u32,
    pub workgroup_size: u32,
    /// The invocation's index is an operand like any other.
    pub uses_index: bool,
    /// The type of the constants that pick members.
    pub index_type: Basic,
    /// Each with its weight.
    pub operations: Vec<(&'static Operation, u32)>,
    pub integer_widths: Vec<u8>,
    pub float_widths: Vec<u8>,
    /// These are in percent.
    pub float_odds: u32,
    pub vector_odds: u32,
    pub other_width_odds: u32,
    pub all_constant_odds: u32,
    pub spec_odds: u32,
    pub twin_odds: u32,
}

/// A factor that makes something rare, ordinary or frequent.
pub(super) fn skew(random: &Random) -> u32 {
    [1, 3, 3, 3, 3, 10][random.below(6)]
}

impl Swarm {
    pub fn new(random: &Random, options: &Options) -> Swarm {
        let allowed = options.features;
        // Whoever names a few features wants to see them.
        let least_odds = 100_u32.saturating_sub(5 * allowed.iter().count() as u32);
        let wants = |features: &[Feature]| least_odds > 0 && features.iter().any(|&feature| allowed.has(feature));
        let fragment_odds = match (wants(&COMPUTE_ONLY), wants(&FRAGMENT_ONLY)) {
            (false, true) => 90,
            (true, true) => 40,
            _ => 10,
        };
        let drawn_stage = if random.percent(fragment_odds) { Stage::Fragment } else { Stage::Compute };
        let stage = options.stage.unwrap_or(drawn_stage);
        let speciality = match stage {
            Stage::Fragment if random.coin() => SPECIALITIES[FLOW],
            _ if random.percent(40) => SPECIALITIES[random.below(SPECIALITIES.len())],
            _ => &[],
        };
        let odds = |feature: Feature| if speciality.contains(&feature) { 90 } else { feature.odds() };
        let features = allowed.filter(|feature| random.percent(odds(feature).max(least_odds)));
        let mut features = match stage {
            Stage::Compute => features.without(FRAGMENT_ONLY),
            Stage::Fragment => features.without(COMPUTE_ONLY),
        };

        let newest = options.spirv_minor.min(6);
        let may_be_old = features.without(FROM_SPIRV_1_3) == features;
        let spirv_minor = match newest {
            0..3 => newest,
            _ if may_be_old && random.percent(15) => 0,
            _ => random.range(3..=newest.into()) as u8,
        };
        if spirv_minor < 3 {
            features = features.without(FROM_SPIRV_1_3);
        }
        if spirv_minor < 4 {
            features = features.without(FROM_SPIRV_1_4);
        }
        if !features.has(Feature::Vectors) {
            features = features.without([Feature::Matrices]);
        }

        let pick = |choices: &[u32]| choices[random.below(choices.len())];
        // A fragment shader runs eight times as often, and has few words to show its values in.
        let scale =
            if stage == Stage::Fragment { pick(&[30, 60, 120]) } else { pick(&[30, 150, 500, 1000, 1000, 1000, 1000]) };
        let float_odds = if speciality.contains(&Feature::Floats) { 75 } else { 25 };
        let is_stressed = |it: &Operation| float_odds > 50 && [it.takes, it.gives].contains(&Sort::Float);
        let families: [u32; Family::COUNT] = std::array::from_fn(|_| skew(random));
        let possible = OPERATIONS.iter().filter(|operation| operation.is_possible(features) && !operation.is_inexact());
        let widths = |others: &[(Feature, u8)]| {
            [32].into_iter().chain(others.iter().filter(|other| features.has(other.0)).map(|other| other.1)).collect()
        };
        Swarm {
            features,
            speciality,
            stage,
            spirv_minor,
            size: options.size.unwrap_or(random.range(scale..=2 * scale)).min(MAX_SIZE),
            workgroup_size: pick(&[1, 4, 8, 16, 32, 32, 64, 64, 128]),
            uses_index: random.percent(8),
            index_type: Basic::INT.with_class(if random.coin() { Class::Signed } else { Class::Unsigned }),
            operations: possible
                .map(|it| (it, it.weight * families[it.family as usize] * if is_stressed(it) { 4 } else { 1 }))
                .collect(),
            integer_widths: widths(&[(Feature::Int8, 8), (Feature::Int16, 16), (Feature::Int64, 64)]),
            float_widths: widths(&[(Feature::Float16, 16), (Feature::Float64, 64)]),
            float_odds,
            vector_odds: if features.has(Feature::Vectors) { pick(&[5, 15, 30, 60]) } else { 0 },
            other_width_odds: if speciality.contains(&Feature::Int8) { 75 } else { pick(&[20, 45, 75]) },
            all_constant_odds: pick(&[10, 20, 30, 50]),
            twin_odds: pick(&[0, 30, 50, 60]),
            spec_odds: if features.has(Feature::SpecConstants) { pick(&[10, 25, 60]) } else { 0 },
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub fn widths(&self, class: Class) -> &[u8] {
        match class {
            Class::Bool => &[1],
            Class::Float => &self.float_widths,
            Class::Signed | Class::Unsigned => &self.integer_widths,
        }
    }

    /// Whether a storage buffer may hold it.
    pub fn can_store(&self, ty: Basic) -> bool {
        match ty.width {
            1 => false,
            8 => self.has(Feature::Storage8),
            16 => self.has(Feature::Storage16),
            _ => true,
        }
    }
}
