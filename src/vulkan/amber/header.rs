//! What a script asks of its device.

use std::collections::BTreeSet;

use heck::{ToLowerCamelCase, ToUpperCamelCase};

use crate::vulkan::needs::Need;

/// Amber's prefix for the features of a structure, the extension that brings it, and the features that Amber knows.
const STRUCTURES: [(&str, &str, &str); 9] = [
    (
        "",
        "",
        "fragmentStoresAndAtomics geometryShader imageCubeArray independentBlend multiViewport sampleRateShading \
              shaderClipDistance shaderCullDistance shaderFloat64 shaderImageGatherExtended shaderInt16 shaderInt64 \
              shaderResourceMinLod shaderResourceResidency shaderSampledImageArrayDynamicIndexing \
              shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing \
              shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
              shaderTessellationAndGeometryPointSize shaderUniformBufferArrayDynamicIndexing tessellationShader",
    ),
    ("BufferDeviceAddressFeatures.", "VK_KHR_buffer_device_address", "bufferDeviceAddress"),
    ("Float16Int8Features.", "VK_KHR_shader_float16_int8", "shaderFloat16 shaderInt8"),
    ("ShaderSubgroupExtendedTypesFeatures.", "VK_KHR_shader_subgroup_extended_types", "shaderSubgroupExtendedTypes"),
    (
        "Storage16BitFeatures.",
        "VK_KHR_16bit_storage",
        "storageBuffer16BitAccess storageInputOutput16 storagePushConstant16 uniformAndStorageBuffer16BitAccess",
    ),
    (
        "Storage8BitFeatures.",
        "VK_KHR_8bit_storage",
        "storageBuffer8BitAccess storagePushConstant8 uniformAndStorageBuffer8BitAccess",
    ),
    ("VariablePointerFeatures.", "VK_KHR_variable_pointers", "variablePointers variablePointersStorageBuffer"),
    ("VulkanMemoryModelFeatures.", "VK_KHR_vulkan_memory_model", "vulkanMemoryModel vulkanMemoryModelDeviceScope"),
    (
        "ZeroInitializeWorkgroupMemoryFeatures.",
        "VK_KHR_zero_initialize_workgroup_memory",
        "shaderZeroInitializeWorkgroupMemory",
    ),
];

/// Parts of the names that need no enabling: properties, and features that only the portability subset can lack.
const GIVEN: [&str; 7] =
    ["Independence", "Denorm", "RoundingMode", "SignedZero", "subgroupQuad", "mutable", "InterpolationFunctions"];

pub(super) struct Header {
    /// The minor number of the oldest Vulkan that will do.
    pub minor: u32,
    pub lines: BTreeSet<String>,
}

pub(super) fn header(needs: &[Need]) -> Header {
    let mut header = Header { minor: 1, lines: ["DEVICE_FEATURE robustBufferAccess".into()].into() };
    for need in needs {
        if let Need::Offer { any_of, .. } = need {
            header.add(any_of.split('|').next().unwrap_or_default());
        }
    }
    header
}

impl Header {
    fn add(&mut self, name: &str) {
        let is_given = name.is_empty() || GIVEN.iter().any(|part| name.contains(part));
        let known = STRUCTURES.iter().find(|(.., features)| features.split(' ').any(|it| it == name));
        if let Some(minor) = name.strip_prefix("VK_VERSION_1_").and_then(|minor| minor.parse().ok()) {
            self.minor = self.minor.max(minor);
        } else if name.starts_with("VK_") {
            self.lines.insert(format!("DEVICE_EXTENSION {name}"));
        } else if let Some((prefix, extension, _)) = known {
            self.lines.insert(format!("DEVICE_FEATURE {prefix}{name}"));
            self.add(extension);
        } else if let Some((property, bit)) = name.split_once('.').filter(|_| name.starts_with("subgroupSupported")) {
            self.lines.insert(format!(
                "DEVICE_FEATURE {}.{}",
                property.to_upper_camel_case(),
                bit.to_lower_camel_case()
            ));
        } else if !is_given {
            self.lines.insert(format!("# The shader also needs {name}, which Amber cannot enable."));
        }
    }
}
