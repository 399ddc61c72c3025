//! Vulkan's number for a texel format.

use std::sync::LazyLock;

use ash::vk;
use rustc_hash::FxHashMap;

use crate::exec::format::Format;

pub(super) fn vulkan(format: Format) -> vk::Format {
    static BY_NAME: LazyLock<FxHashMap<String, vk::Format>> = LazyLock::new(|| {
        let core = (0..=vk::Format::D16_UNORM.as_raw()).map(vk::Format::from_raw);
        core.map(|format| (format!("{format:?}"), format)).collect()
    });
    BY_NAME.get(&format.name()).copied().unwrap_or(vk::Format::UNDEFINED)
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;
    use spirv::ImageFormat;

    use super::*;

    #[test]
    fn each_format_of_spirv_has_its_own() {
        let declared = (1..).map_while(ImageFormat::from_u32).filter_map(Format::declared);
        assert_eq!(declared.map(vulkan).collect::<FxHashSet<_>>().len(), 41);
        assert_eq!(Format::declared(ImageFormat::Rg16Snorm).map(vulkan), Some(vk::Format::R16G16_SNORM));
        assert_eq!(vulkan(Format::DEPTH), vk::Format::D16_UNORM);
    }
}
