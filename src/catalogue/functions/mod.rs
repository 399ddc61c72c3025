//! Adding, calling, outlining and inlining functions, and changing how they take their arguments.

mod add_early_terminator_wrapper;
mod add_function;
mod add_parameter;
mod calls;
mod cost;
mod donate_modules;
pub(super) mod draft;
mod function_call;
mod inline_function;
mod marks;
mod outline_function;
mod parameters;
mod permute_function_parameters;
mod replace_parameter_with_global;
mod replace_params_with_struct;
mod wrap_early_terminator_in_function;

pub(super) use add_function::wire;
pub(super) use function_call::call_livesafe;

family! {
    kinds: [
        add_function: AddFunction(TransformationAddFunction),
        function_call: FunctionCall(TransformationFunctionCall),
        outline_function: OutlineFunction(TransformationOutlineFunction),
        inline_function: InlineFunction(TransformationInlineFunction),
        add_parameter: AddParameter(TransformationAddParameter),
        permute_function_parameters: PermuteFunctionParameters(TransformationPermuteFunctionParameters),
        replace_parameter_with_global: ReplaceParameterWithGlobal(TransformationReplaceParameterWithGlobal),
        replace_params_with_struct: ReplaceParamsWithStruct(TransformationReplaceParamsWithStruct),
        add_early_terminator_wrapper: AddEarlyTerminatorWrapper(TransformationAddEarlyTerminatorWrapper),
        wrap_early_terminator_in_function: WrapEarlyTerminatorInFunction(TransformationWrapEarlyTerminatorInFunction),
    ]
    passes: [
        donate_modules::PASS,
        function_call::PASS,
        outline_function::PASS,
        inline_function::PASS,
        add_parameter::PASS,
        permute_function_parameters::PASS,
        replace_parameter_with_global::PASS,
        replace_params_with_struct::PASS,
        wrap_early_terminator_in_function::PASS,
    ]
}
