//! The decorations of an id, direct or through a group.

use super::{Decoration, Id, Inst, Module, Op};

/// One decoration of an id, or of a member of a struct type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decorated<'a> {
    /// The instruction that spells it, which may target a group.
    pub inst: Inst,
    pub member: Option<u32>,
    /// The decoration's number, which the grammar may not know.
    pub number: u32,
    pub values: &'a [u32],
}

impl Decorated<'_> {
    pub(crate) fn is(&self, decoration: Decoration) -> bool {
        self.number == decoration as u32
    }
}

impl Module {
    fn direct_decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> {
        self.notes(id).filter(|note| note.operand == Some(0)).filter_map(|note| {
            let (member, rest) = match (self.op(note.inst), self.operands(note.inst)) {
                (Op::Decorate | Op::DecorateId | Op::DecorateString, [_, rest @ ..]) => (None, rest),
                (Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT, [_, member, rest @ ..]) => {
                    (Some(*member), rest)
                }
                _ => return None,
            };
            let (&number, values) = rest.split_first()?;
            Some(Decorated { inst: note.inst, member, number, values })
        })
    }

    /// The decorations of `id` and of its members. Direct ones come first, newest first.
    pub(crate) fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> {
        let groups = self.notes(id).filter_map(|note| {
            let index = note.operand.filter(|&index| index > 0)?;
            let member = match self.op(note.inst) {
                Op::GroupDecorate => None,
                Op::GroupMemberDecorate => Some(self.operand(note.inst, index + 1).0),
                _ => return None,
            };
            Some((self.operand(note.inst, 0), member))
        });
        let inherited = groups
            .flat_map(|(group, member)| self.direct_decorations(group).map(move |found| Decorated { member, ..found }));
        self.direct_decorations(id).chain(inherited)
    }

    #[inline]
    pub(crate) fn is_decorated(&self, id: Id) -> bool {
        self.notes(id).next().is_some() && self.has_any_decoration(id)
    }

    fn has_any_decoration(&self, id: Id) -> bool {
        self.decorations(id).next().is_some()
    }

    /// The values of a decoration of `id` itself.
    #[inline]
    pub(crate) fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.notes(id).next().and_then(|_| self.find_decoration(id, decoration))
    }

    fn find_decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.decorations(id).find(|found| found.member.is_none() && found.is(decoration)).map(|found| found.values)
    }

    pub(crate) fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// Whether the struct type `ty` is itself the block of a buffer or an interface.
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.has_decoration(ty, Decoration::Block) || self.has_decoration(ty, Decoration::BufferBlock)
    }

    /// The values of a decoration of one member of the struct type `id`.
    pub(crate) fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<&[u32]> {
        self.decorations(id)
            .find(|found| found.member == Some(member) && found.is(decoration))
            .map(|found| found.values)
    }
}
