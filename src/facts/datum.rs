//! A value, or one element of a composite value.

use smallvec::SmallVec;

use crate::ir::{Id, Module, Op, Type};
use crate::proto;

/// What OpCompositeExtract would give for `object` and `path`; with no path, the object itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Datum {
    pub object: Id,
    pub path: SmallVec<[u32; 4]>,
}

impl Datum {
    pub(crate) fn new(object: Id, path: &[u32]) -> Datum {
        let mut datum = Datum::from(object);
        path.iter().for_each(|&index| datum.path.push(index));
        datum
    }

    pub(crate) fn element(&self, index: u32) -> Datum {
        let mut element = Datum::from(self);
        element.path.push(index);
        element
    }

    /// The object, if the datum is the whole of it.
    pub(crate) fn as_id(&self) -> Option<Id> {
        self.path.is_empty().then_some(self.object)
    }

    /// The datum's type, if the object is still a value and has such an element.
    #[inline]
    pub(crate) fn ty(&self, m: &Module) -> Option<Id> {
        m.walk_type(m.type_of(self.object)?, &self.path)
    }
}

impl From<Id> for Datum {
    fn from(object: Id) -> Datum {
        Datum { object, path: SmallVec::new() }
    }
}

impl From<&Datum> for Datum {
    fn from(datum: &Datum) -> Datum {
        Datum::new(datum.object, &datum.path)
    }
}

impl From<&proto::DataDescriptor> for Datum {
    fn from(descriptor: &proto::DataDescriptor) -> Datum {
        Datum::new(Id(descriptor.object), &descriptor.index)
    }
}

/// Whether values of the two types can have the same bits: the types are one, or numbers of one shape and width.
pub(super) fn are_comparable(m: &Module, a: Id, b: Id) -> bool {
    let width = |ty| match m.ty(m.lanes(ty).0) {
        Type::Int { width, .. } | Type::Float { width } => Some(width),
        _ => None,
    };
    if a == b {
        m.def_op(a) != Some(Op::TypeVoid)
    } else {
        width(a).is_some() && width(a) == width(b) && m.have_same_lanes(a, b)
    }
}
