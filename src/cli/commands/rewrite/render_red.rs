//! `--force-render-red`.

use anyhow::{Context, Result};

use super::job::Job;
use crate::render_red::render_red;

pub(super) fn run(job: &Job) -> Result<()> {
    let red = render_red(&job.input.module.0);
    let red = red.with_context(|| format!("cannot make {} render red", job.input.path.display()))?;
    job.write_without_steps(&red.to_bytes())?;
    job.console.summary(format_args!("wrote {}, which renders red", job.output.display()));
    Ok(())
}
