//! Float operations that mix the components of vectors and matrices.

use std::cmp::Ordering;

use super::convert::select;
use super::float::{Floats, not_negative};
use super::format::Kind;
use super::operator::Glsl;
use super::value::{Cause, Value};

impl Floats {
    /// A sum of products, in any order and fused or not. It is one component of any product of vectors and matrices.
    pub fn dot(self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let loose = Self { precise: false, ..self };
        let products = pairs.into_iter().map(|(a, b)| loose.multiply(a, b));
        products.reduce(|sum, product| loose.add(sum, product)).unwrap_or(Value::Bits(0))
    }

    /// The dot product of `a` with itself.
    pub fn squared_length(self, a: &[Value]) -> Value {
        let loose = Self { precise: false, ..self };
        let squares = a.iter().map(|a| loose.square(*a));
        squares.reduce(|sum, square| loose.add(sum, square)).map_or(Value::Bits(0), not_negative)
    }

    /// Length, Distance, Cross, Normalize, FaceForward, Reflect, Refract, Determinant or MatrixInverse. Operands that
    /// `op` lacks are empty.
    pub fn geometric(self, op: Glsl, [a, b, c]: [&[Value]; 3], result: &mut [Value]) {
        let this = Self { precise: false, ..self };
        let dot = |a: &[Value], b: &[Value]| this.dot(a.iter().copied().zip(b.iter().copied()));
        let is_negative = |x| this.compare(x, this.leaf(0.0), Ordering::is_lt, false);
        let mut each = |component: &dyn Fn(usize) -> Value| {
            result.iter_mut().enumerate().for_each(|(index, slot)| *slot = component(index));
        };
        let kind = Kind::Float(self.format);
        match op {
            Glsl::Length => each(&|_| this.sqrt(this.squared_length(a))),
            Glsl::Distance => {
                let apart: smallvec::SmallVec<[Value; 4]> =
                    a.iter().zip(b).map(|(a, b)| this.subtract(*a, *b)).collect();
                each(&|_| this.sqrt(this.squared_length(&apart)));
            }
            Glsl::Normalize => {
                let length = this.sqrt(this.squared_length(a));
                each(&|i| this.divide(a[i], length));
            }
            Glsl::Cross => each(&|i| {
                let (j, k) = ((i + 1) % a.len(), (i + 2) % a.len());
                this.subtract(this.multiply(a[j], b[k]), this.multiply(a[k], b[j]))
            }),
            Glsl::FaceForward => {
                let faces = is_negative(dot(c, b));
                each(&|i| select(kind, faces, this.multiply(a[i], this.leaf(1.0)), this.negate(a[i])));
            }
            Glsl::Reflect => {
                let twice = this.multiply(this.leaf(2.0), dot(b, a));
                each(&|i| this.subtract(a[i], this.multiply(twice, b[i])));
            }
            Glsl::Refract => {
                let (one, eta, cosine) = (this.leaf(1.0), c[0], dot(b, a));
                let k = this.subtract(one, this.multiply(this.square(eta), this.subtract(one, this.square(cosine))));
                let along = this.add(this.multiply(eta, cosine), this.sqrt(this.max(k, this.leaf(0.0))));
                let bent = |i: usize| this.subtract(this.multiply(eta, a[i]), this.multiply(along, b[i]));
                each(&|i| select(kind, is_negative(k), this.leaf(0.0), bent(i)));
            }
            _ => {
                let unknown = a.iter().filter_map(|a| this.limits(*a).err());
                let tainted =
                    unknown.fold(Cause::Unbounded.into(), |all, one| Value::tainted(&[all, one], Cause::Unbounded));
                each(&|_| tainted.softened());
            }
        }
    }
}
