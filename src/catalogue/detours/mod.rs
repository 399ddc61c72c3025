//! Roundabout ways to compute a value that the module has already, and what those need declared.

mod add_built_in_variable;
mod add_capability;
mod add_float_detour;
mod add_integer_identity;
mod add_lane_dependent_zero;
mod add_logical_copy;
mod add_packed_dot_product;
mod change_integer_width;
mod import_glsl_set;
mod replace_constant_with_spec_expression;

pub(crate) use add_capability::OPTIONAL_CAPABILITIES;

family! {
    kinds: [
        add_lane_dependent_zero: AddLaneDependentZero(TransformationAddLaneDependentZero),
        replace_constant_with_spec_expression: ReplaceConstantWithSpecExpression(TransformationReplaceConstantWithSpecExpression),
        change_integer_width: ChangeIntegerWidth(TransformationChangeIntegerWidth),
        add_integer_identity: AddIntegerIdentity(TransformationAddIntegerIdentity),
        add_float_detour: AddFloatDetour(TransformationAddFloatDetour),
        add_packed_dot_product: AddPackedDotProduct(TransformationAddPackedDotProduct),
        add_logical_copy: AddLogicalCopy(TransformationAddLogicalCopy),
        add_capability: AddCapability(TransformationAddCapability),
        add_built_in_variable: AddBuiltInVariable(TransformationAddBuiltInVariable),
        import_glsl_set: ImportGlslSet(TransformationImportGlslSet),
    ]
    passes: [
        add_lane_dependent_zero::PASS,
        replace_constant_with_spec_expression::PASS,
        change_integer_width::PASS,
        add_integer_identity::PASS,
        add_float_detour::PASS,
        add_packed_dot_product::PASS,
        add_logical_copy::PASS,
    ]
}
