//! Bounds on what a module can make the interpreter spend.

/// A simple instruction costs one unit, and the others about as much more as they are slower.
pub(crate) const DEFAULT_FUEL: u64 = 1_500_000_000;
/// What the paths that may not be taken, and helper invocations outside the picture, may use together.
pub(super) const SPECULATIVE_FUEL: u64 = 100_000_000;
/// How many ways one pixel may be run.
pub(super) const PATHS: u8 = 16;
/// The scalars that one invocation has room for: constants, results and variables.
pub(super) const REGISTERS: u32 = 1 << 22;
/// The scalars of all the types that are loaded from or stored to shared memory.
pub(super) const LAID_OUT_SCALARS: usize = 1 << 22;
/// The bytes of all invocations that wait for one another, and those of all shared memory that is touched.
pub(super) const THREAD_BYTES: usize = 512 << 20;
pub(super) const MEMORY_BYTES: usize = 256 << 20;
/// The instructions of the flat form.
pub(super) const CODE: u32 = 1 << 23;
pub(super) const WORKGROUP_INVOCATIONS: u64 = 1 << 16;
pub(super) const TYPE_DEPTH: u32 = 256;
/// How often a job is run again after more of its words turn out to be contended.
pub(super) const RERUNS: usize = 8;
