//! Finds a device and opens it once, with every feature that a shader could ask for.

use std::ffi::CStr;

use ash::vk;

use super::{features, limits};
use crate::vulkan::device::Device;

const NO_DRIVER: &str = "Install one: lavapipe needs no GPU and no display server, only its package \
                         (`apt install mesa-vulkan-drivers libvulkan1`, or `dnf install mesa-vulkan-drivers`)";

/// Lives until the worker process ends, so it is never destroyed.
pub(in crate::vulkan) struct Driver {
    /// Keeps the loader's library mapped.
    _entry: ash::Entry,
    pub(super) instance: ash::Instance,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) vk: ash::Device,
    pub(super) queue: vk::Queue,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
}

impl Driver {
    /// Opens the device with this index in the loader's order. The error is a message for the user.
    pub fn open(index: usize) -> Result<(Self, Device), String> {
        // SAFETY: loading the system's Vulkan loader runs its initialisers, which is what the user asked for.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| format!("no Vulkan driver: cannot load the Vulkan library ({error}). {NO_DRIVER}"))?;
        let instance =
            create_instance(&entry).map_err(|error| format!("no Vulkan driver (VK_{error:?}). {NO_DRIVER}"))?;
        // SAFETY: `instance` is alive.
        let all = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        if all.is_empty() {
            return Err(format!("no Vulkan driver has a device. {NO_DRIVER}"));
        }
        let Some(&physical) = all.get(index) else {
            let list: String = all
                .iter()
                .enumerate()
                .map(|(index, it)| format!("\n  {index}: {}", describe(&instance, *it).description))
                .collect();
            return Err(format!("there is no Vulkan device {index}. The devices are:{list}"));
        };
        let mut device = describe(&instance, physical);
        let description = &device.description;

        // SAFETY: `physical` came from `instance`.
        let (properties, memory, families) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
            )
        };
        if properties.api_version < vk::API_VERSION_1_1 {
            return Err(format!("{description} is older than Vulkan 1.1"));
        }
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let Some(queue_family) = families.iter().position(|family| family.queue_flags.contains(both)) else {
            return Err(format!("{description} has no queue for both graphics and compute"));
        };
        let queue_family = queue_family as u32;
        let minor = vk::api_version_minor(properties.api_version).min(3);
        let (vk, offers) = features::create_device(&instance, physical, minor, queue_family)
            .map_err(|error| format!("cannot open {description}: VK_{error:?}"))?;
        // SAFETY: the device was created with one queue of this family.
        let queue = unsafe { vk.get_device_queue(queue_family, 0) };
        device.offers = offers;
        limits::add(&mut device, &instance, physical);
        Ok((Self { _entry: entry, instance, physical, vk, queue, queue_family, memory }, device))
    }
}

fn create_instance(entry: &ash::Entry) -> Result<ash::Instance, vk::Result> {
    let application = vk::ApplicationInfo::default().application_name(c"spirv-fuzz").api_version(vk::API_VERSION_1_3);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: `entry` is loaded.
    let extensions = unsafe { entry.enumerate_instance_extension_properties(None) }?;
    // Without this, the loader hides layered drivers such as MoltenVK.
    let portability = ash::khr::portability_enumeration::NAME;
    let names = [portability.as_ptr()];
    if extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(portability)) {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR).enabled_extension_names(&names);
    }
    // SAFETY: `info` borrows all that it points to, and the extension's name is static.
    unsafe { entry.create_instance(&info, None) }
}

fn describe(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Device {
    let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
    // SAFETY: `physical` came from `instance`.
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    let version = properties.api_version;
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    if version >= vk::API_VERSION_1_2 {
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: as above, and Vulkan 1.2 knows the chained structure.
        unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
    }
    let uuid: String = properties.pipeline_cache_uuid.iter().map(|byte| format!("{byte:02x}")).collect();
    let vk::PhysicalDeviceProperties { vendor_id, device_id, driver_version, .. } = properties;
    let fingerprint = format!("{vendor_id:04x}:{device_id:04x} {:?} {driver_version:#x} {uuid}", driver.driver_id);
    let driver = match text(driver.driver_info_as_c_str()) {
        info if info.is_empty() => format!("driver {:#x}", properties.driver_version),
        info => info,
    };
    let description = format!(
        "{}, {driver}, Vulkan {}.{}.{}",
        text(properties.device_name_as_c_str()),
        vk::api_version_major(version),
        vk::api_version_minor(version),
        vk::api_version_patch(version),
    );
    Device { description, fingerprint, ..Device::default() }
}
