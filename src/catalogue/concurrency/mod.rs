//! Shared memory, atomics, barriers and subgroup operations that change no result.

mod add_atomic_arithmetic;
mod add_barrier;
mod add_shared_memory_detour;
mod add_subgroup_self_read;
mod add_subgroup_uniform_read;
mod respell_atomic;
mod slot;
mod strengthen_atomic;

family! {
    kinds: [
        add_shared_memory_detour: AddSharedMemoryDetour(TransformationAddSharedMemoryDetour),
        add_atomic_arithmetic: AddAtomicArithmetic(TransformationAddAtomicArithmetic),
        respell_atomic: RespellAtomic(TransformationRespellAtomic),
        strengthen_atomic: StrengthenAtomic(TransformationStrengthenAtomic),
        add_barrier: AddBarrier(TransformationAddBarrier),
        add_subgroup_self_read: AddSubgroupSelfRead(TransformationAddSubgroupSelfRead),
        add_subgroup_uniform_read: AddSubgroupUniformRead(TransformationAddSubgroupUniformRead),
    ]
    passes: [
        add_shared_memory_detour::PASS,
        add_atomic_arithmetic::PASS,
        respell_atomic::PASS,
        strengthen_atomic::PASS,
        add_barrier::PASS,
        add_subgroup_self_read::PASS,
        add_subgroup_uniform_read::PASS,
    ]
}
