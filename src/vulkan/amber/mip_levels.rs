//! Amber takes data for an image's first level only, and fills each other level from the start of that data.

use std::slice;

use crate::exec::Ending;
use crate::exec::job::{Dimension, Image, Job, Resource};
use crate::reference::Reference;

/// Amber halves only the width and the height from one level to the next.
pub(super) fn count(image: &Image) -> u32 {
    if image.dimension == Dimension::Two { image.levels } else { 1 }
}

/// Whether `job` may give another result with Amber's levels.
pub(super) fn matter(job: &Job) -> bool {
    let (mut loaded, mut is_changed) = (job.clone(), false);
    for resource in loaded.bindings.iter_mut().flat_map(|binding| &mut binding.elements) {
        if let Resource::Image(image @ Image { levels: 2.., .. }) = resource {
            image.levels = count(image);
            image.texels.0 =
                (0..image.levels).flat_map(|level| &image.texels.0[..image.bytes_at(level)]).copied().collect();
            is_changed = true;
        }
    }
    let outputs = |job| match Reference::default().run(slice::from_ref(job)) {
        Ending::Finished(results) => Some(results.outputs.into_iter().map(|it| (it.contents, it.loose))),
        _ => None,
    };
    is_changed && !outputs(job).zip(outputs(&loaded)).is_some_and(|(ours, ambers)| ours.eq(ambers))
}
