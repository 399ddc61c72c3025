//! Shrinks against planted bugs.
