//! What `--target-env` can name.

/// As `spirv-val` spells them, each with the newest SPIR-V 1.N that it accepts.
const ALL: &[(&str, u8)] = &[
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("opencl1.2", 0),
    ("opencl1.2embedded", 0),
    ("opencl2.0", 0),
    ("opencl2.0embedded", 0),
    ("opencl2.1", 0),
    ("opencl2.1embedded", 0),
    ("opencl2.2", 2),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|(name, _)| *name)
}

/// The N of the newest SPIR-V 1.N that `environment` accepts.
pub(crate) fn newest_minor(environment: &str) -> Option<u8> {
    ALL.iter().find(|(name, _)| *name == environment).map(|(_, minor)| *minor)
}

/// The oldest Vulkan that takes SPIR-V 1.`minor` with no extension.
pub(crate) fn oldest_vulkan(minor: u8) -> Option<&'static str> {
    names().find(|name| name.starts_with("vulkan") && !name.contains("spv") && newest_minor(name) >= Some(minor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_has_its_vulkan() {
        let minors = (0..=7).map(|minor| oldest_vulkan(minor).map_or('-', |name| name.chars().next_back().unwrap()));
        assert_eq!(minors.collect::<String>(), "0111223-");
    }
}
