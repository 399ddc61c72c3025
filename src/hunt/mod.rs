//! Puts programs to compilers and drivers, and turns their failures into one reduced report for each bug.
//!
//! A program flows one way. A [`campaign`] makes it, a [`target`] runs it, and the [`oracle`] judges that run. [`triage`]
//! turns a failure into a finding, the [`store`] keeps it, and [`report`] shows it. [`recheck`] runs it again later.

pub(crate) mod bug;
pub(crate) mod campaign;
pub(crate) mod diagnose;
pub(crate) mod oracle;
pub(crate) mod recheck;
pub(crate) mod report;
pub(crate) mod store;
pub(crate) mod target;
pub(crate) mod triage;
