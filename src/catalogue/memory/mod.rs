//! Variables, pointers, loads, stores and copies.

mod access_chain;
mod add_copy_memory;
mod add_global_variable;
mod add_local_variable;
mod atomic;
mod load;
mod mutate_pointer;
mod push_id_through_variable;
mod replace_copy_memory_with_load_store;
mod replace_copy_object_with_store_load;
mod replace_load_store_with_copy_memory;
mod scratch;
mod store;
mod toggle_access_chain_instruction;
mod transfer;

family! {
    kinds: [
        add_global_variable: AddGlobalVariable(TransformationAddGlobalVariable),
        add_local_variable: AddLocalVariable(TransformationAddLocalVariable),
        load: Load(TransformationLoad),
        store: Store(TransformationStore),
        access_chain: AccessChain(TransformationAccessChain),
        add_copy_memory: AddCopyMemory(TransformationAddCopyMemory),
        push_id_through_variable: PushIdThroughVariable(TransformationPushIdThroughVariable),
        mutate_pointer: MutatePointer(TransformationMutatePointer),
        replace_copy_object_with_store_load: ReplaceCopyObjectWithStoreLoad(TransformationReplaceCopyObjectWithStoreLoad),
        replace_copy_memory_with_load_store: ReplaceCopyMemoryWithLoadStore(TransformationReplaceCopyMemoryWithLoadStore),
        replace_load_store_with_copy_memory: ReplaceLoadStoreWithCopyMemory(TransformationReplaceLoadStoreWithCopyMemory),
        toggle_access_chain_instruction: ToggleAccessChainInstruction(TransformationToggleAccessChainInstruction),
    ]
    passes: [
        add_global_variable::PASS,
        add_local_variable::PASS,
        load::PASS,
        store::PASS,
        access_chain::PASS,
        add_copy_memory::PASS,
        push_id_through_variable::PASS,
        mutate_pointer::PASS,
        replace_copy_object_with_store_load::PASS,
        replace_copy_memory_with_load_store::PASS,
        replace_load_store_with_copy_memory::PASS,
        toggle_access_chain_instruction::PASS,
    ]
}
