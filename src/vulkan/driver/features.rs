//! Opens a device with every extension and feature that a shader could ask for, so that it serves every module.

use std::collections::BTreeSet;
use std::ffi::{CString, c_void};

use ash::vk;

use super::structures::{CORE, OTHERS, PLAIN_EXTENSIONS, Structure};

/// A device without the portability subset has all of its features.
const PORTABILITY_SUBSET: &str = "VK_KHR_portability_subset";

/// The layout of every feature structure, with room for the longest.
#[repr(C)]
struct Flags {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    values: [vk::Bool32; 64],
}

/// Also returns the names of the versions, extensions and features that it has. `minor` is 1 to 3.
pub(super) fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    minor: u32,
    queue_family: u32,
) -> Result<(ash::Device, BTreeSet<String>), vk::Result> {
    // SAFETY: `physical` came from `instance`.
    let available = unsafe { instance.enumerate_device_extension_properties(physical) }?;
    let available: BTreeSet<_> =
        available.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok()).collect();
    let (structures, extensions) = choose(minor, &available);

    let blank = |it: &&Structure| Flags {
        s_type: vk::StructureType::from_raw(it.s_type),
        p_next: std::ptr::null_mut(),
        values: [0; 64],
    };
    let mut chain: Vec<_> = structures.iter().map(blank).collect();
    // SAFETY: the head has the layout of this structure, and each link that of one which the device's version or
    // extensions define.
    unsafe { instance.get_physical_device_features2(physical, &mut *link(&mut chain).cast()) };
    let mut offers: BTreeSet<String> = (structures.iter().zip(&chain))
        .flat_map(|(structure, flags)| structure.names.split(' ').zip(flags.values))
        .filter(|(_, value)| *value == vk::TRUE)
        .map(|(name, _)| name.into())
        .collect();
    // No shader needs these, and some devices forbid them beside robust buffer access.
    offers.retain(|name| !name.ends_with("UpdateAfterBind"));
    // Enabled without this, the memory model would forbid the scope that front ends give every atomic operation.
    if !offers.contains("vulkanMemoryModelDeviceScope") {
        offers.retain(|name| !name.starts_with("vulkanMemoryModel"));
    }
    for (structure, flags) in structures.iter().zip(&mut chain) {
        structure
            .names
            .split(' ')
            .zip(&mut flags.values)
            .for_each(|(name, value)| *value = offers.contains(name).into());
    }

    let names: Vec<_> = extensions.iter().filter_map(|name| CString::new(*name).ok()).collect();
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
    info.p_next = link(&mut chain).cast();
    // SAFETY: this asks only for what the device has just said that it supports, and `chain` outlives the call.
    let device = unsafe { instance.create_device(physical, &info, None) }?;

    if !extensions.contains(&PORTABILITY_SUBSET) {
        let subset = OTHERS.iter().filter(|it| it.extension == PORTABILITY_SUBSET);
        offers.extend(subset.flat_map(|it| it.names.split(' ')).map(String::from));
    }
    offers.extend(extensions.into_iter().map(String::from).chain((0..=minor).map(|it| format!("VK_VERSION_1_{it}"))));
    Ok((device, offers))
}

/// The structures to chain, and the extensions to enable.
fn choose(minor: u32, available: &BTreeSet<&str>) -> (Vec<&'static Structure>, Vec<&'static str>) {
    let is_known =
        |it: &&Structure| it.minors.contains(&minor) && (it.extension.is_empty() || available.contains(it.extension));
    let structures: Vec<_> = [&CORE].into_iter().chain(OTHERS).filter(is_known).collect();
    let wanted = structures.iter().map(|it| it.extension).chain(PLAIN_EXTENSIONS.split(' '));
    let extensions = wanted.filter(|name| available.contains(name)).collect();
    (structures, extensions)
}

/// Points each structure at the next, and returns the first.
fn link(chain: &mut [Flags]) -> *mut Flags {
    chain.iter_mut().rfold(std::ptr::null_mut(), |next: *mut Flags, flags| {
        flags.p_next = next.cast();
        flags
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_is_asked_for_each_feature_once() {
        let everything = OTHERS.iter().map(|it| it.extension).filter(|it| !it.is_empty()).collect();
        for minor in 1..=3 {
            let names = |available| -> Vec<_> {
                choose(minor, available).0.iter().flat_map(|it| it.names.split(' ')).collect()
            };
            let nothing = BTreeSet::new();
            assert!(["storageBuffer16BitAccess", "variablePointers"].iter().all(|it| names(&nothing).contains(it)));
            let all = names(&everything);
            assert!(["shaderFloat16", "maintenance4", "tessellationIsolines"].iter().all(|it| all.contains(it)));
            assert_eq!(all.len(), all.iter().collect::<BTreeSet<_>>().len());
        }
    }

    #[test]
    fn the_layouts_agree_with_the_bindings() {
        fn check<T: vk::TaggedStructure>(name: &str, offset: usize) {
            let found = [&CORE].into_iter().chain(OTHERS).find(|it| it.s_type == T::STRUCTURE_TYPE.as_raw()).unwrap();
            let index = found.names.split(' ').position(|it| it == name).unwrap();
            assert_eq!(std::mem::offset_of!(Flags, values) + 4 * index, offset, "{name}");
        }
        use std::mem::offset_of;
        use vk::{
            PhysicalDeviceFeatures2 as Core, PhysicalDeviceMeshShaderFeaturesEXT as Mesh,
            PhysicalDeviceVulkan12Features as Twelve,
        };
        check::<Core>("inheritedQueries", offset_of!(Core, features.inherited_queries));
        check::<Twelve>("subgroupBroadcastDynamicId", offset_of!(Twelve, subgroup_broadcast_dynamic_id));
        check::<Mesh>("meshShader", offset_of!(Mesh, mesh_shader));
        assert!([&CORE].into_iter().chain(OTHERS).all(|it| it.names.split(' ').count() <= 64));
    }
}
