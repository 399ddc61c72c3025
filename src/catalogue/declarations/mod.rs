//! Types, constants and other declarations. Passes ask for them through `ensure_*`, and donation brings more.

mod add_constant_boolean;
mod add_constant_composite;
mod add_constant_null;
mod add_constant_scalar;
mod add_global_undef;
mod add_spec_constant_op;
mod add_type_array;
mod add_type_boolean;
mod add_type_float;
mod add_type_function;
mod add_type_int;
mod add_type_matrix;
mod add_type_pointer;
mod add_type_struct;
mod add_type_vector;
mod composite_types;
mod rules;

family! {
    kinds: [
        add_type_boolean: AddTypeBoolean(TransformationAddTypeBoolean),
        add_type_int: AddTypeInt(TransformationAddTypeInt),
        add_type_float: AddTypeFloat(TransformationAddTypeFloat),
        add_type_vector: AddTypeVector(TransformationAddTypeVector),
        add_type_matrix: AddTypeMatrix(TransformationAddTypeMatrix),
        add_type_array: AddTypeArray(TransformationAddTypeArray),
        add_type_struct: AddTypeStruct(TransformationAddTypeStruct),
        add_type_pointer: AddTypePointer(TransformationAddTypePointer),
        add_type_function: AddTypeFunction(TransformationAddTypeFunction),
        add_constant_boolean: AddConstantBoolean(TransformationAddConstantBoolean),
        add_constant_scalar: AddConstantScalar(TransformationAddConstantScalar),
        add_constant_composite: AddConstantComposite(TransformationAddConstantComposite),
        add_constant_null: AddConstantNull(TransformationAddConstantNull),
        add_spec_constant_op: AddSpecConstantOp(TransformationAddSpecConstantOp),
        add_global_undef: AddGlobalUndef(TransformationAddGlobalUndef),
    ]
    passes: [composite_types::PASS]
}
