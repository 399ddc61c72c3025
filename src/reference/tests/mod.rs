//! Each rule of `docs/reference.md`, on either side of its boundary.
