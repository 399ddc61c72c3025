//! What float controls need, width by width.

use spirv::{ExecutionMode as Mode, FPFastMathMode as FastMath};

use super::list::Needs;
use crate::exec::entry::Entry;
use crate::ir::{Decoration, Id, Inst, Module, Type};

impl Needs {
    /// 06289 to 06307, and 09559 to 09563.
    pub(super) fn float_controls(&mut self, entry: &Entry) {
        let widths = |mode| entry.modes(mode).filter_map(|operands| operands.first().copied());
        let denormals = [Mode::DenormPreserve, Mode::DenormFlushToZero];
        let roundings = [Mode::RoundingModeRTE, Mode::RoundingModeRTZ];
        for mode in denormals.into_iter().chain(roundings).chain([Mode::SignedZeroInfNanPreserve]) {
            widths(mode).for_each(|width| self.feature(&format!("shader{mode:?}Float{width}")));
        }
        for (property, [one, other]) in
            [("denormBehaviorIndependence", denormals), ("roundingModeIndependence", roundings)]
        {
            for pair in widths(one).flat_map(|a| widths(other).map(move |b| [a, b])) {
                let narrower = if pair.contains(&32) { format!("|{property}.32BitOnly") } else { String::new() };
                self.offer(format!("the {property} that these modes need"), &format!("{property}.all{narrower}"));
            }
        }
        for operands in entry.modes(Mode::FPFastMathDefault) {
            if let &[ty, flags] = operands {
                self.fast_math(entry.module, Id(ty), entry.constants.value(Id(flags), &[]).unwrap_or(0));
            }
        }
    }

    /// 09560 to 09564.
    pub(super) fn fast_math_decoration(&mut self, module: &Module, inst: Inst) {
        if let Some(&[flags]) = module.decoration(module.result(inst), Decoration::FPFastMathMode) {
            let operands = module.id_operands(inst).filter_map(|(_, id)| module.type_of(id));
            operands.chain([module.result_type(inst)]).for_each(|ty| self.fast_math(module, ty, flags));
        }
    }

    fn fast_math(&mut self, module: &Module, ty: Id, flags: u32) {
        let vector = if let Type::Matrix { column, .. } = module.ty(ty) { column } else { ty };
        let careless = FastMath::NSZ | FastMath::NOT_INF | FastMath::NOT_NAN;
        if let Type::Float { width } = module.ty(module.lanes(vector).0)
            && !FastMath::from_bits_retain(flags).contains(careless)
        {
            self.feature(&format!("shaderSignedZeroInfNanPreserveFloat{width}"));
        }
    }
}
