//! The objects and the one command buffer of a job.

use ash::prelude::VkResult;
use ash::vk;

use super::device::Driver;
use super::readback::Readback;
use crate::exec::job::Bytes;
use crate::vulkan::protocol::Failure;

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

pub(super) struct Scope<'device> {
    pub driver: &'device Driver,
    pub vk: &'device ash::Device,
    /// Recording from `begin` until `submit_and_read_back`.
    pub commands: vk::CommandBuffer,
    pub readbacks: Vec<Readback>,
    destructors: Vec<Box<dyn FnOnce() + 'device>>,
}

impl<'device> Scope<'device> {
    pub fn begin(driver: &'device Driver) -> Result<Self, Failure> {
        let vk = &driver.vk;
        let mut scope =
            Self { driver, vk, commands: vk::CommandBuffer::null(), readbacks: Vec::new(), destructors: Vec::new() };
        let pool_info = vk::CommandPoolCreateInfo::default().queue_family_index(driver.queue_family);
        // SAFETY: the module's invariants. The pool frees its buffer.
        unsafe {
            let pool = vk.create_command_pool(&pool_info, None);
            let pool = scope.own("vkCreateCommandPool", pool, ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            scope.commands = vk.allocate_command_buffers(&info).map_err(failed("vkAllocateCommandBuffers"))?[0];
            vk.begin_command_buffer(scope.commands, &vk::CommandBufferBeginInfo::default())
                .map_err(failed("vkBeginCommandBuffer"))?;
        }
        Ok(scope)
    }

    /// Takes the object that `call` has just created, to destroy it with the scope.
    pub fn own<T: Copy + 'static>(
        &mut self,
        call: &'static str,
        created: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<T, Failure> {
        let (vk, object) = (self.vk, created.map_err(failed(call))?);
        // SAFETY: this runs once, in `drop`, with the device idle.
        self.destructors.push(Box::new(move || unsafe { destroy(vk, object, None) }));
        Ok(object)
    }

    pub fn own_pipeline(
        &mut self,
        call: &'static str,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<vk::Pipeline, Failure> {
        self.own(call, made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
    }

    /// Orders all that was recorded so far before all that follows, the host's reads included.
    pub fn barrier(&self) {
        self.barrier_with(&[]);
    }

    pub fn barrier_with(&self, transitions: &[vk::ImageMemoryBarrier]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        // SAFETY: the command buffer is recording, outside a render pass.
        unsafe {
            self.vk.cmd_pipeline_barrier(
                self.commands,
                Stages::ALL_COMMANDS,
                Stages::ALL_COMMANDS | Stages::HOST,
                vk::DependencyFlags::empty(),
                &[memory],
                &[],
                transitions,
            );
        }
    }

    /// Waits for as long as the shader takes: the parent process keeps the time.
    pub fn submit_and_read_back(self) -> Result<Vec<Bytes>, Failure> {
        self.barrier();
        self.readbacks.iter().for_each(|readback| readback.record_copy(self.vk, self.commands));
        self.barrier();
        let commands = [self.commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: the module's invariants. The contents are read once the queue is idle and before `self` is dropped.
        unsafe {
            self.vk.end_command_buffer(self.commands).map_err(failed("vkEndCommandBuffer"))?;
            self.vk.queue_submit(self.driver.queue, &[submit], vk::Fence::null()).map_err(failed("vkQueueSubmit"))?;
            self.vk.queue_wait_idle(self.driver.queue).map_err(failed("vkQueueWaitIdle"))?;
            Ok(self.readbacks.iter().map(|readback| readback.contents()).collect())
        }
    }
}

/// Names the call in a Vulkan error.
pub(super) fn failed(call: &'static str) -> impl Fn(vk::Result) -> Failure {
    move |result| {
        let (error, is_device_lost) =
            (format!("{call} returned VK_{result:?}"), result == vk::Result::ERROR_DEVICE_LOST);
        if matches!(call, "vkAllocateMemory" | "vkMapMemory") && !is_device_lost {
            return Failure::Unsupported(format!("the device has too little memory for its resources: {error}"));
        }
        Failure::Driver { error, is_device_lost }
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is alive. If it is lost, its objects may still be destroyed.
        let _ = unsafe { self.vk.device_wait_idle() };
        self.destructors.drain(..).rev().for_each(|destroy| destroy());
    }
}
