//! Which target it is, whatever its version.

use std::path::Path;

use super::spec::Spec;
use super::version::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub spec: Spec,
    /// Two failures can be the same bug only if their targets have the same name.
    pub name: String,
    /// Short, and safe in a path.
    pub slug: String,
    pub version: Version,
}

pub(crate) fn slug_of_program(program: &str) -> String {
    slug(&Path::new(program).file_stem().unwrap_or_default().to_string_lossy())
}

pub(super) fn slug(name: &str) -> String {
    name.chars().take(24).map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect()
}

/// The name and the slug of a driver, from the line that gives its device and versions.
pub(crate) fn driver_identity(description: &str) -> (String, String) {
    // The device's name ends at the first comma outside brackets. Mesa puts versions inside them too.
    let (device, remarks) = match description.split_once(" (").filter(|(device, _)| !device.contains(", ")) {
        Some((device, rest)) => (device, rest.split(')').next().unwrap_or_default()),
        None => (description.split(", ").next().unwrap_or_default(), ""),
    };
    let is_lasting = |remark: &&str| !remark.is_empty() && !remark.contains('.') && !remark.ends_with(" bits");
    let remarks: Vec<&str> = remarks.split(", ").filter(is_lasting).collect();
    let name = if remarks.is_empty() { device.to_owned() } else { format!("{device} ({})", remarks.join(", ")) };
    (format!("vulkan: {name}"), slug(&format!("vulkan-{}", device.split(' ').next().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_keeps_its_name_in_every_version() {
        for (description, name, slug) in [
            ("llvmpipe (LLVM 23.1.1, 256 bits), Mesa 26.2.3 (LLVM 23.1.1), Vulkan 1.4.354", "llvmpipe", "llvmpipe"),
            ("llvmpipe (LLVM 15.0.6, 128 bits), Mesa 22.3.6 (LLVM 15.0.6), Vulkan 1.3.230", "llvmpipe", "llvmpipe"),
            ("SwiftShader Device (Subzero), driver 0x14, Vulkan 1.3.0", "SwiftShader Device (Subzero)", "swiftshader"),
            ("AMD Radeon (RADV NAVI31), Mesa 25.0.1, Vulkan 1.4.305", "AMD Radeon (RADV NAVI31)", "amd"),
            ("NVIDIA H100, 550.54 (beta), Vulkan 1.3.277", "NVIDIA H100", "nvidia"),
        ] {
            assert_eq!(driver_identity(description), (format!("vulkan: {name}"), format!("vulkan-{slug}")));
        }
    }
}
