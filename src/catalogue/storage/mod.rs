//! Where values are kept, and where they are declared.

mod move_declaration;
mod pack_locals;
mod replace_phi_with_memory;

family! {
    kinds: [
        replace_phi_with_memory: ReplacePhiWithMemory(TransformationReplacePhiWithMemory),
        pack_locals: PackLocals(TransformationPackLocals),
        move_declaration: MoveDeclaration(TransformationMoveDeclaration),
    ]
    passes: [replace_phi_with_memory::PASS, pack_locals::PASS, move_declaration::PASS]
}
