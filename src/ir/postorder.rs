//! The order of a depth-first walk.

use smallvec::SmallVec;

use super::handles::{Handle, HandleSet};

/// The blocks or functions that `edges` leads to from `roots`. Of two edges, what the first leads to comes last.
pub(crate) fn reverse_postorder<H: Handle, I: IntoIterator<Item = H>>(
    roots: impl IntoIterator<Item = H>,
    edges: impl Fn(H) -> I,
) -> SmallVec<[H; 16]> {
    let (mut seen, mut order, mut stack) = (HandleSet::default(), SmallVec::new(), SmallVec::<[_; 8]>::new());
    for root in roots {
        if seen.insert(root) {
            stack.push((root, edges(root).into_iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.next() {
                Some(next) if seen.insert(next) => stack.push((next, edges(next).into_iter())),
                Some(_) => {}
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
