//! What a generated program may use, by name.
//!
//! With no feature at all, a program is straight-line arithmetic, comparisons and selects on 32-bit scalars.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spirv::Capability;

struct Row {
    name: &'static str,
    /// The feature of which this one is a part.
    parent: Option<Feature>,
    capabilities: &'static [Capability],
    /// The share of seeds that draw it, in percent.
    odds: u32,
    summary: &'static str,
}

macro_rules! features {
    (@parent) => { None };
    (@parent $parent:ident) => { Some(Feature::$parent) };
    ($($feature:ident $name:literal $(in $parent:ident)? [$($capability:ident),*] $odds:literal $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Feature { $($feature),* }

        impl Feature {
            /// Each comes after the feature of which it is a part.
            pub const ALL: &[Feature] = &[$(Feature::$feature),*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            parent: features!(@parent $($parent)?),
            capabilities: &[$(Capability::$capability),*],
            odds: $odds,
            summary: $summary,
        }),*];
    };
}

features! {
    Int8 "int8" [Int8] 14 "8-bit integers",
    Int16 "int16" [Int16] 18 "16-bit integers",
    Int64 "int64" [Int64] 25 "64-bit integers",
    Floats "floats" [] 45 "32-bit floats, where the result is exact",
    Float16 "float16" in Floats [Float16] 20 "16-bit floats",
    Float64 "float64" in Floats [Float64] 20 "64-bit floats",
    Storage8 "storage8" in Int8 [StorageBuffer8BitAccess] 40 "8-bit integers in storage buffers",
    Storage16 "storage16" [StorageBuffer16BitAccess] 40 "16-bit numbers in storage buffers",
    Vectors "vectors" [] 60 "vectors, with insert, extract and shuffle",
    VectorLogic "vector-logic" in Vectors [] 80 "and, or and not of boolean vectors",
    Matrices "matrices" in Floats [] 40 "matrices and their products; needs vectors too",
    Structs "structs" [] 45 "structs",
    Arrays "arrays" [] 55 "arrays",
    MixedSigns "mixed-signs" [] 65 "signed operations on unsigned types and the reverse, and operands of either sign",
    MixedWidths "mixed-widths" [] 50 "shift amounts, indices and bit field operands of other widths than 32 bits",
    Division "division" [] 80 "integer division and remainders",
    SignedModulo "signed-modulo" in Division [] 90 "OpSMod",
    Shifts "shifts" [] 85 "shifts",
    BitFields "bit-fields" [] 50 "OpBitFieldInsert and the two extractions",
    BitCounts "bit-counts" [] 50 "OpBitCount, OpBitReverse and the searches for a set bit",
    ExtendedArithmetic "extended-arithmetic" [] 35 "OpIAddCarry, OpISubBorrow and the extended products",
    PackedDots "packed-dots" [DotProduct, DotProductInput4x8BitPacked] 10 "dot products of four bytes, such as OpSDot",
    IntegerFunctions "integer-functions" [] 70 "abs, sign, min, max and clamp of integers",
    FloatFunctions "float-functions" in Floats [] 80 "the functions of GLSL.std.450 that can be exact",
    Exponents "exponents" in FloatFunctions [] 35 "Ldexp, FrexpStruct and ModfStruct",
    Approximations "approximations" in Floats [] 40 "division, roots, powers and the like, rounded until every driver agrees",
    UnorderedComparisons "unordered-comparisons" in Floats [] 60 "OpFUnordLessThan and its like",
    FloatClasses "float-classes" in Floats [] 60 "OpIsNan and OpIsInf",
    Packing "packing" in Floats [] 30 "OpQuantizeToF16, PackHalf2x16 and UnpackHalf2x16",
    Reshaping "reshaping" in Vectors [] 60 "bitcasts that change the number of components",
    WrapDecorations "wrap-decorations" [] 20 "NoSignedWrap and NoUnsignedWrap",
    Nulls "nulls" [] 50 "OpConstantNull",
    Undef "undef" [] 25 "OpUndef and undefined shuffle components, where they reach no output",
    SpecConstants "spec-constants" [] 30 "specialization constants",
    SpecOperations "spec-operations" in SpecConstants [] 75 "OpSpecConstantOp",
    SpecValues "spec-values" in SpecConstants [] 40 "inputs that give specialization constants other values",
    Variables "variables" [] 60 "variables in functions",
    Private "private" [] 35 "private variables",
    Workgroup "workgroup" [] 25 "workgroup variables",
    BufferMemory "buffer-memory" [] 35 "a storage buffer that is both read and written",
    Uniforms "uniforms" [] 25 "a uniform buffer",
    PushConstants "push-constants" [] 15 "push constants",
    Layouts "layouts" [] 40 "gaps between members, wide strides and row-major matrices in buffers",
    DynamicIndices "dynamic-indices" [] 75 "indices that are not constant",
    Aliasing "aliasing" [] 40 "parameters and buffers that are decorated Aliased, and do alias",
    CopyMemory "copy-memory" [] 45 "OpCopyMemory",
    CopyLogical "copy-logical" [] 60 "OpCopyLogical, from SPIR-V 1.4",
    VariablePointers "variable-pointers" in BufferMemory [VariablePointersStorageBuffer] 25 "selects between pointers",
    Selections "selections" [] 60 "if and else",
    Loops "loops" [] 50 "loops",
    Switches "switches" [] 40 "switches",
    FallThrough "fall-through" in Switches [] 70 "cases that run on into the next",
    WideSwitches "wide-switches" in Switches [] 80 "selectors of other widths than 32 bits",
    Breaks "breaks" [] 65 "early exits from loops and switches",
    Continues "continues" in Loops [] 60 "early ends of an iteration",
    EarlyReturns "early-returns" [] 45 "returns from inside selections, loops and switches",
    UnusualFlow "unusual-flow" [] 45 "structured control flow that no front end writes, and OpUnreachable",
    Phis "phis" [] 80 "OpPhi",
    Calls "calls" [] 45 "functions",
    PointerArguments "pointer-arguments" in Calls [] 70 "parameters that are pointers",
    Hints "hints" [] 50 "selection, loop and function controls, branch weights, Volatile and NoContraction",
    Barriers "barriers" in Workgroup [] 70 "values that invocations exchange between barriers",
    Atomics "atomics" [] 25 "atomic operations on 32-bit integers",
    Subgroups "subgroups" [GroupNonUniform] 10 "subgroup operations whose result is the same for any subgroup",
    SubgroupVote "subgroup-vote" in Subgroups [GroupNonUniformVote] 60 "all, any and all-equal",
    SubgroupArithmetic "subgroup-arithmetic" in Subgroups [GroupNonUniformArithmetic] 60 "reductions and scans",
    SubgroupBallot "subgroup-ballot" in Subgroups [GroupNonUniformBallot] 60 "broadcasts",
    SubgroupShuffle "subgroup-shuffle" in Subgroups [GroupNonUniformShuffle] 60 "shuffles",
    Discard "discard" [] 60 "OpKill, or from SPIR-V 1.6 OpTerminateInvocation",
    Demote "demote" [DemoteToHelperInvocation] 30 "OpDemoteToHelperInvocation",
}

impl Feature {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn summary(self) -> &'static str {
        self.row().summary
    }

    /// The optional capabilities that a program with this feature may declare.
    pub fn capabilities(self) -> &'static [Capability] {
        self.row().capabilities
    }

    pub(super) fn odds(self) -> u32 {
        self.row().odds
    }

    /// Itself, and each feature of which it is a part.
    fn lineage(self) -> impl Iterator<Item = Feature> {
        std::iter::successors(Some(self), |feature| feature.row().parent)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Feature {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|feature| feature.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| format!("there is no feature `{name}`; `spirv-fuzz generate --help` lists them"))
    }
}

impl Serialize for Feature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Feature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A set that never holds a part without its whole: no `fall-through` without `switches`. It is stored as its names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Feature>", into = "Vec<Feature>")]
pub(crate) struct Features(u128);

impl Features {
    pub const NONE: Features = Features(0);
    pub const ALL: Features = Features((1 << Feature::ALL.len()) - 1);

    /// These, and those of which they are parts.
    pub fn only(features: impl IntoIterator<Item = Feature>) -> Features {
        Features(features.into_iter().flat_map(Feature::lineage).fold(0, |bits, feature| bits | 1 << feature as u32))
    }

    /// Every feature that needs no capability but those that `supported` accepts.
    pub fn for_capabilities(supported: impl Fn(Capability) -> bool) -> Features {
        Self::ALL.filter(|feature| feature.capabilities().iter().all(|&capability| supported(capability)))
    }

    /// Removes these and their parts.
    pub fn without(self, features: impl IntoIterator<Item = Feature>) -> Features {
        let unwanted = features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32);
        self.filter(|feature| !Features(unwanted).has(feature))
    }

    pub fn intersection(self, other: Features) -> Features {
        Features(self.0 & other.0)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.has(feature))
    }

    /// Removes those that `keep` refuses, and their parts.
    pub(super) fn filter(self, mut keep: impl FnMut(Feature) -> bool) -> Features {
        self.iter().fold(Self::NONE, |kept, feature| {
            let stays = feature.row().parent.is_none_or(|parent| kept.has(parent)) && keep(feature);
            Features(kept.0 | u128::from(stays) << feature as u32)
        })
    }
}

impl Default for Features {
    fn default() -> Self {
        Self::ALL
    }
}

impl From<Vec<Feature>> for Features {
    fn from(features: Vec<Feature>) -> Self {
        Self::only(features)
    }
}

impl From<Features> for Vec<Feature> {
    fn from(features: Features) -> Self {
        features.iter().collect()
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(Feature::name)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_comes_and_goes_with_its_whole() {
        let named = Features::only([Feature::Exponents]);
        assert_eq!(Vec::from(named), [Feature::Floats, Feature::FloatFunctions, Feature::Exponents]);
        assert_eq!(named.without([Feature::Floats]), Features::NONE);
        assert_eq!(Features::ALL.filter(|_| true), Features::ALL);
    }

    #[test]
    fn a_missing_capability_removes_its_features() {
        let features = Features::for_capabilities(|capability| capability != Capability::Int8);
        assert_eq!(features, Features::ALL.without([Feature::Int8]));
        assert!(!features.has(Feature::Storage8));
    }

    #[test]
    fn names_are_read_as_typed_and_stored_plainly() {
        let features: Features = serde_json::from_str(r#"[" Fall-Through"]"#).unwrap();
        assert_eq!(serde_json::to_string(&features).unwrap(), r#"["switches","fall-through"]"#);
        assert!("int128".parse::<Feature>().unwrap_err().contains("`int128`"));
    }
}
