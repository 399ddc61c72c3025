//! The types that each common instruction takes and gives.

use crate::ir::{Id, Inst, Module, Op, Type, Version, limits, opcodes};

pub(super) const ILL_TYPED: &str = "has a result or an operand of the wrong type";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    /// Not a scalar or a vector.
    Other,
}

/// A type, seen as a scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    pub id: Id,
    pub kind: Kind,
    pub component: Id,
    pub lanes: u32,
    pub width: u32,
    pub is_unsigned: bool,
}

impl Shape {
    pub(super) fn of(m: &Module, id: Id) -> Shape {
        let (component, lanes) = m.lanes(id);
        let (kind, width, is_unsigned) = match m.ty(component) {
            Type::Bool => (Kind::Bool, 0, false),
            Type::Int { width, signed } => (Kind::Int, width, !signed),
            Type::Float { width } => (Kind::Float, width, false),
            _ => (Kind::Other, 0, false),
        };
        Shape { id, kind, component, lanes, width, is_unsigned }
    }

    pub(super) fn is(self, kind: Kind, lanes: u32) -> bool {
        self.kind == kind && self.lanes == lanes
    }

    /// Whether both are integers that differ in signedness at most.
    pub(super) fn is_int_like(self, other: Shape) -> bool {
        self.is(Kind::Int, other.lanes) && other.kind == Kind::Int && self.width == other.width
    }

    fn is_vector_of(self, component: Id) -> bool {
        self.lanes > 1 && self.component == component
    }
}

/// An instruction, or the operation inside an OpSpecConstantOp.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub m: &'a Module,
    pub result: Id,
    pub words: &'a [u32],
    /// The return type of the function that it is in.
    pub returns: Id,
    /// Allows what a validator's options can allow, and gives unfamiliar types the benefit of the doubt.
    pub is_lenient: bool,
}

impl<'a> Operation<'a> {
    pub(super) fn of(m: &'a Module, inst: Inst, is_lenient: bool) -> Operation<'a> {
        let is_return = opcodes::is_return(m.op(inst));
        let returns = is_return.then(|| m.func_of(inst)).flatten().map_or(Id::NONE, |func| m.return_type(func));
        Operation { m, result: m.result_type(inst), words: m.operands(inst), returns, is_lenient }
    }

    pub(super) fn id(&self, index: usize) -> Id {
        self.words.get(index).map_or(Id::NONE, Id::from)
    }

    pub(super) fn ty(&self, index: usize) -> Id {
        self.m.type_of(self.id(index)).unwrap_or(Id::NONE)
    }

    pub(super) fn shape(&self, index: usize) -> Shape {
        Shape::of(self.m, self.ty(index))
    }

    pub(super) fn pointee(&self, index: usize) -> Option<Id> {
        self.m.pointer(self.id(index)).map(|(_, pointee)| pointee)
    }

    pub(super) fn all(&self, test: impl Fn(Shape) -> bool) -> bool {
        (0..self.words.len()).all(|index| test(self.shape(index)))
    }

    /// Whether the instruction is well typed, or `None` if there is no rule for `op`.
    pub(super) fn judge(&self, op: Op) -> Option<bool> {
        let rules = [Self::scalars_and_vectors, Self::matrices, Self::composites, Self::memory, Self::control];
        rules.into_iter().find_map(|rule| rule(self, op))
    }

    fn scalars_and_vectors(&self, op: Op) -> Option<bool> {
        use Kind::{Bool, Float, Int};
        use Op::*;
        if !(ConvertFToU..=FwidthCoarse).contains(&op) {
            return None;
        }
        let (result, first) = (Shape::of(self.m, self.result), self.shape(0));
        let is_uniform = |kind| result.kind == kind && self.all(|operand| operand == result);
        let converts = |from, to| result.kind == to && first.is(from, result.lanes);
        let has_field = |at: usize| self.shape(at).is(Int, 1) && self.shape(at + 1).is(Int, 1);
        Some(match op {
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod => is_uniform(Float),
            QuantizeToF16 => is_uniform(Float) && result.width == 32,
            _ if (DPdx..=FwidthCoarse).contains(&op) => is_uniform(Float) && (result.width == 32 || self.is_lenient),
            UDiv | UMod => is_uniform(Int) && result.is_unsigned,
            SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd | Not => {
                self.all(|operand| operand.is_int_like(result))
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                self.m.ty(self.result) == (Type::Struct { members: &[first.id.0; 2] })
                    && first == self.shape(1)
                    && (first.is_unsigned || op == SMulExtended && first.kind == Int)
            }
            ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => {
                first.is_int_like(result) && self.shape(1).is(Int, result.lanes)
            }
            BitReverse => is_uniform(Int),
            BitCount => converts(Int, Int),
            BitFieldInsert => result.kind == Int && first == result && self.shape(1) == result && has_field(2),
            BitFieldSExtract | BitFieldUExtract => result.kind == Int && first == result && has_field(1),
            ConvertFToU => converts(Float, Int) && result.is_unsigned,
            ConvertFToS => converts(Float, Int),
            ConvertSToF | ConvertUToF => converts(Int, Float),
            UConvert => converts(Int, Int) && first.width != result.width && result.is_unsigned,
            SConvert => converts(Int, Int) && first.width != result.width,
            FConvert => converts(Float, Float) && first.width != result.width,
            Bitcast if result.kind == Kind::Other || first.kind == Kind::Other => self.is_lenient,
            Bitcast => {
                let bits = |shape: Shape| u64::from(shape.width) * u64::from(shape.lanes);
                bits(result) == bits(first) && result.kind != Bool
            }
            LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => is_uniform(Bool),
            Any | All => result.is(Bool, 1) && first.is_vector_of(result.id),
            IsNan | IsInf => converts(Float, Bool),
            _ if (IEqual..=SLessThanEqual).contains(&op) => converts(Int, Bool) && first.is_int_like(self.shape(1)),
            _ if (FOrdEqual..=FUnordGreaterThanEqual).contains(&op) => converts(Float, Bool) && first == self.shape(1),
            Select => {
                let is_lane_wise = first.is(Bool, result.lanes) && (result.kind != Kind::Other || self.is_lenient);
                let is_whole = first.is(Bool, 1) && self.m.version() >= Version(1, 4);
                (is_lane_wise || is_whole) && self.shape(1) == result && self.shape(2) == result
            }
            _ => return None,
        })
    }

    /// A matrix type's column and number of columns.
    pub(super) fn matrix(&self, ty: Id) -> Option<(Shape, u32)> {
        match self.m.ty(ty) {
            Type::Matrix { column, count } => Some((Shape::of(self.m, column), count)),
            _ => None,
        }
    }

    fn matrices(&self, op: Op) -> Option<bool> {
        if !(Op::VectorTimesScalar..=Op::Dot).contains(&op) && op != Op::Transpose {
            return None;
        }
        let (result, left, right) = (Shape::of(self.m, self.result), self.shape(0), self.shape(1));
        let is_vector = |shape: Shape, of: Shape, lanes: u32| shape.is_vector_of(of.component) && shape.lanes == lanes;
        Some(match (op, self.matrix(result.id), self.matrix(left.id), self.matrix(right.id)) {
            (Op::Dot, ..) => result.kind == Kind::Float && left.is_vector_of(result.id) && left == right,
            (Op::VectorTimesScalar, ..) => result.kind == Kind::Float && left == result && left.is_vector_of(right.id),
            (Op::MatrixTimesScalar, Some((column, _)), ..) => left == result && right.id == column.component,
            (Op::VectorTimesMatrix, _, _, Some((column, count))) => left == column && is_vector(result, column, count),
            (Op::MatrixTimesVector, _, Some((column, count)), _) => result == column && is_vector(right, column, count),
            (Op::MatrixTimesMatrix, Some(product), Some((column, inner)), Some((row, count))) => {
                product == (column, count) && is_vector(row, column, inner)
            }
            (Op::OuterProduct, Some((column, count)), ..) => left == column && is_vector(right, column, count),
            (Op::Transpose, Some((row, rows)), Some((column, count)), _) => {
                is_vector(row, column, count) && rows == column.lanes
            }
            _ => false,
        })
    }

    /// The type of an element of `ty`. The index is `None` where it is not known, or may be out of range.
    fn element(&self, ty: Id, index: Option<u32>) -> Option<Id> {
        match (self.m.ty(ty), index) {
            (Type::Array { element, length: None }, _) => Some(element),
            (_, Some(index)) => self.m.element_type(ty, index),
            (Type::RuntimeArray { element }, None) => Some(element),
            (Type::Struct { .. }, None) => None,
            (_, None) => self.m.element_type(ty, 0),
        }
    }

    /// Whether `count` steps of `index` lead from `ty` to `goal`.
    fn leads_to(&self, mut ty: Id, count: usize, index: impl Fn(Id, usize) -> Option<u32>, goal: Id) -> bool {
        for step in 0..count {
            match self.element(ty, index(ty, step)) {
                Some(element) => ty = element,
                None => return self.is_lenient && matches!(self.m.ty(ty), Type::Other(_)),
            }
        }
        ty == goal && count <= limits::INDICES
    }

    fn composites(&self, op: Op) -> Option<bool> {
        let (m, words) = (self.m, self.words);
        if !(Op::VectorExtractDynamic..=Op::CopyObject).contains(&op) && op != Op::CopyLogical {
            return None;
        }
        let (result, first) = (Shape::of(m, self.result), self.shape(0));
        let selects = |from: Id, path: &[u32], goal: Id| {
            !path.is_empty() && self.leads_to(from, path.len(), |_, step| Some(path[step]), goal)
        };
        Some(match op {
            Op::VectorExtractDynamic => first.is_vector_of(result.id) && self.shape(1).is(Kind::Int, 1),
            Op::VectorInsertDynamic => {
                first == result && result.is_vector_of(self.ty(1)) && self.shape(2).is(Kind::Int, 1)
            }
            Op::VectorShuffle => {
                let sources = first.lanes.saturating_add(self.shape(1).lanes);
                [result, first, self.shape(1)].iter().all(|shape| shape.is_vector_of(result.component))
                    && words.len() == result.lanes as usize + 2
                    && words[2..].iter().all(|&lane| lane < sources || lane == u32::MAX)
            }
            Op::CompositeConstruct if result.lanes > 1 => {
                let lanes: u64 = (0..words.len()).map(|index| u64::from(self.shape(index).lanes)).sum();
                words.len() > 1
                    && lanes == u64::from(result.lanes)
                    && self.all(|part| part.component == result.component)
            }
            Op::CompositeConstruct => lists_elements(m, result.id, words),
            Op::CompositeExtract => selects(first.id, words.get(1..)?, result.id),
            Op::CompositeInsert => self.shape(1) == result && selects(result.id, words.get(2..)?, first.id),
            Op::CopyLogical => first != result && (self.is_lenient || logically_match(m, first.id, result.id)),
            _ => first == result && m.ty(result.id) != Type::Void,
        })
    }

    /// A validator's options can relax equality to the same structure.
    fn agrees(&self, a: Id, b: Id) -> bool {
        let op = self.m.def_op(a);
        let is_relaxed = self.is_lenient && matches!(op, Some(Op::TypeStruct | Op::TypeArray | Op::TypePointer));
        a == b || is_relaxed && op == self.m.def_op(b)
    }

    fn memory(&self, op: Op) -> Option<bool> {
        let m = self.m;
        let points_to = |ty: Id| self.pointee(0).is_some_and(|pointee| self.agrees(pointee, ty));
        Some(match (op, m.ty(self.result)) {
            (Op::Load, _) => points_to(self.result),
            (Op::Store, _) => points_to(self.ty(1)),
            (Op::CopyMemory, _) => self.pointee(1).is_some_and(points_to),
            (Op::Variable, Type::Pointer { class, pointee }) => {
                let is_initializer = |id: Id| m.def(id).is_some_and(|def| m.is_global(def) && m.op(def) != Op::Undef);
                self.id(0).0 == class as u32
                    && (self.words.len() == 1 || self.ty(1) == pointee && is_initializer(self.id(1)))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, Type::Pointer { class, pointee }) => {
                let (base_class, base) = m.pointer(self.id(0)).unwrap_or((class, Id::NONE));
                let member = |ty: Id, step: usize| {
                    let index = m.constant_int(self.id(step + 1)).filter(|_| m.def_op(ty) == Some(Op::TypeStruct));
                    index.and_then(|index| index.try_into().ok())
                };
                base_class == class
                    && (1..self.words.len()).all(|index| self.shape(index).is(Kind::Int, 1))
                    && self.leads_to(base, self.words.len() - 1, member, pointee)
            }
            (Op::ArrayLength, Type::Int { width: 32 | 64, signed: false }) => {
                matches!(self.pointee(0).map(|ty| m.ty(ty)), Some(Type::Struct { members: [before @ .., last] })
                    if before.len() == self.id(1).0 as usize && m.def_op(last.into()) == Some(Op::TypeRuntimeArray))
            }
            (Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength, _) => false,
            _ => return None,
        })
    }

    fn control(&self, op: Op) -> Option<bool> {
        let (m, count) = (self.m, self.words.len());
        let is_value_type = |ty: Id| !matches!(m.ty(ty), Type::Void | Type::Function { .. });
        Some(match op {
            Op::Undef => is_value_type(self.result),
            Op::Phi => is_value_type(self.result) && (0..count).step_by(2).all(|index| self.ty(index) == self.result),
            Op::BranchConditional => self.shape(0).is(Kind::Bool, 1) && (count == 3 || count == 5),
            Op::Switch => self.shape(0).is(Kind::Int, 1),
            Op::Return => m.ty(self.returns) == Type::Void,
            Op::ReturnValue => is_value_type(self.returns) && self.ty(0) == self.returns,
            Op::FunctionCall => {
                let signature = m.def(self.id(0)).map(|callee| m.ty(m.operand(callee, 1)));
                matches!(signature, Some(Type::Function { returns, parameters })
                    if returns == self.result
                        && parameters.len() + 1 == count
                        && parameters.iter().zip(1..).all(|(ty, index)| self.agrees(ty.into(), self.ty(index))))
            }
            _ => return None,
        })
    }
}

/// Whether `values` are one value for each element of the composite type `ty`.
pub(super) fn lists_elements(m: &Module, ty: Id, values: &[u32]) -> bool {
    let types = values.iter().map(|value| m.type_of(value.into()));
    match m.ty(ty) {
        Type::Array { element, length: None } => types.into_iter().all(|ty| ty == Some(element)),
        _ => {
            m.element_count(ty) == Some(values.len() as u32)
                && types.zip(0..).all(|(found, index)| found == m.element_type(ty, index))
        }
    }
}

fn logically_match(m: &Module, a: Id, b: Id) -> bool {
    match (m.ty(a), m.ty(b)) {
        _ if a == b => true,
        (Type::Array { element: x, .. }, Type::Array { element: y, .. }) => {
            let length = |ty: Id| m.def(ty).map(|inst| m.operand(inst, 1));
            length(a) == length(b) && logically_match(m, x, y)
        }
        (Type::Struct { members: x }, Type::Struct { members: y }) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| logically_match(m, x.into(), y.into()))
        }
        _ => false,
    }
}

/// Whether an instruction of an input may be well typed. Extensions give old instructions new types, such as
/// cooperative matrices and untyped pointers, so an instruction that involves a type unknown to the IR passes.
pub(super) fn is_plausible(m: &Module, inst: Inst) -> bool {
    let is_unfamiliar = |ty: Id| match m.ty(m.lanes(ty).0) {
        Type::Other(op) => !matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage),
        Type::Matrix { column, .. } => matches!(m.ty(m.lanes(column).0), Type::Other(_)),
        _ => false,
    };
    let mut types = m.id_operands(inst).filter_map(|(_, id)| m.type_of(id)).chain([m.result_type(inst)]);
    Operation::of(m, inst, true).judge(m.op(inst)) != Some(false) || types.any(is_unfamiliar)
}
