//! Preconditions and hazards that several kinds of the family share.

use smallvec::SmallVec;

use crate::catalogue::prelude::*;

/// The bits of each lane of a constant.
pub(super) type Lanes = SmallVec<[u64; 4]>;

/// The type of a scalar, or of the lanes of a vector.
pub(super) fn lane_type(m: &Module, ty: Id) -> Type<'_> {
    m.ty(m.lanes(ty).0)
}

pub(super) fn is_in_dead_block(cx: &Context, inst: Inst) -> bool {
    cx.module().block_of(inst).is_some_and(|block| cx.facts().is_dead(cx.module().label(block)))
}

/// Requires that a value of `ty` may go into a composite or come out of one.
pub(super) fn may_be_element(cx: &Context, ty: Id) -> Result<(), Reject> {
    let m = cx.module();
    let is_logical = matches!(m.ty(ty), Type::Pointer { class, .. } if class != StorageClass::PhysicalStorageBuffer);
    require(!is_logical || m.has_capability(Capability::Addresses), Reject::Rule(ty, "is a logical pointer"))?;
    cx.computable(ty)
}

/// The type of the element of `composite` that a path of one or more indices leads to.
pub(super) fn element_at(cx: &Context, composite: Id, path: &[u32]) -> Result<Id, Reject> {
    let (m, ty) = (cx.module(), cx.type_of(composite)?);
    let element = m.walk_type(ty, path).filter(|_| (1..=limits::INDICES).contains(&path.len()));
    element.ok_or(Reject::Rule(composite, "has no such element"))
}

/// Requires that `id` may be an operand anywhere in its scope, which a sampled image may not.
pub(super) fn not_sampled_image(m: &Module, id: Id) -> Result<(), Reject> {
    require(m.def_op(id) != Some(Op::SampledImage), Reject::Rule(id, "is a sampled image"))
}

/// Requires that Vulkan lets values of `ty` be copied and taken apart.
pub(super) fn handling_hazard(m: &Module, ty: Id) -> Result<(), Hazard> {
    require(!m.holds(ty).intersects(Holds::OPAQUE | Holds::BUILT_IN), Hazard::Vulkan(ty, "is not ordinary data"))
}

/// Requires that `id` has no precision, uniformity or other decoration for a synonym to lose.
pub(super) fn decoration_hazard(m: &Module, id: Id) -> Result<(), Hazard> {
    require(!m.is_decorated(id), Hazard::Behaviour(id, "has a decoration that its synonym lacks"))
}

/// Requires that computing `inst` a second time gives the same, if that is recorded: no operand may be irrelevant,
/// since each use of it can change by itself.
pub(super) fn recomputing_hazard(cx: &Context, inst: Inst) -> Result<(), Hazard> {
    let loose = cx.module().id_operands(inst).find(|&(_, id)| cx.is_irrelevant(id));
    loose.map_or(Ok(()), |(_, id)| Err(Hazard::Behaviour(id, "is irrelevant, and would be read more than once")))
}

/// The lanes of a scalar or vector that is spelled out with OpConstant.
pub(super) fn constant_lanes(m: &Module, id: Id) -> Option<Lanes> {
    let inst = m.def(id)?;
    match (m.op(inst), m.value_type(id)) {
        (Op::ConstantComposite | Op::SpecConstantComposite, Type::Vector { .. }) => {
            m.operands(inst).iter().map(|lane| m.constant_bits(lane.into())).collect()
        }
        _ => m.constant_bits(id).map(|bits| Lanes::from_slice(&[bits])),
    }
}

/// Whether `id` is a constant whose lanes, read as floats, are all normal numbers. No driver may alter those.
pub(super) fn spells_normal_floats(m: &Module, id: Id) -> bool {
    let (fraction, exponent_mask) = match m.type_of(id).map(|ty| lane_type(m, ty)) {
        Some(Type::Int { width: 16, .. } | Type::Float { width: 16 }) => (10, 0x1f),
        Some(Type::Int { width: 32, .. } | Type::Float { width: 32 }) => (23, 0xff),
        Some(Type::Int { width: 64, .. } | Type::Float { width: 64 }) => (52, 0x7ff),
        _ => return false,
    };
    let is_normal = |bits: &u64| (1..exponent_mask).contains(&(bits >> fraction & exponent_mask));
    constant_lanes(m, id).is_some_and(|lanes| lanes.iter().all(is_normal))
}
