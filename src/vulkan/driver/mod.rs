//! Compiles and executes on a Vulkan device. This runs only in the worker process, and is the crate's only `unsafe`.
//!
//! Three invariants stand behind the SAFETY comments here:
//!
//! - A [`Scope`](scope::Scope) owns every object of a job and destroys them, newest first, once the device is idle. So
//!   each handle that is passed to Vulkan is alive, and belongs to the one device.
//! - Everything happens on one thread, which satisfies Vulkan's external synchronisation.
//! - ash's builders tie each pointer in a create-info to a Rust borrow that outlives the call.
//!
//! No check can make a driver safe against a shader that is invalid or that meets a driver bug. That is the reason for
//! the separate process.

#![allow(unsafe_code, reason = "Vulkan is a C API")]

mod descriptors;
mod device;
mod execute;
mod features;
mod formats;
mod graphics;
mod limits;
mod memory;
mod pipelines;
mod readback;
mod scope;
mod structures;

pub(super) use self::device::Driver;
