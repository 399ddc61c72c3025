//! The shaders that the runner writes, to stand before and after the one under test.

pub(super) mod relay;
pub(super) mod vertex;
pub(super) mod writer;
