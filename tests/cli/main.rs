//! The command line, as a user calls it.

mod bad_input;
mod fuzz;
mod generate;
mod help;
mod original;
mod records;
mod replay;
#[cfg(unix)]
mod shrink;
mod support;
