//! The child process that holds the driver.

use std::io::{self, Write};
use std::sync::mpsc;

use anyhow::{Context, Result};

use super::driver::Driver;
use super::known_answer;
use super::protocol::{MARK, Reply, Request};

/// Serves requests until standard input closes.
pub(crate) fn serve(device: usize, known_answer: bool) -> Result<()> {
    let (sender, lines) = mpsc::channel();
    // The end of input is seen even while the driver hangs, so a parent that is killed leaves no worker behind.
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        std::process::exit(0);
    });
    let (driver, device) = match Driver::open(device) {
        Ok(opened) => opened,
        Err(message) => return send(&Reply::Opened(Err(message))),
    };
    send(&Reply::Opened(Ok(device)))?;
    if known_answer {
        send(&Reply::Done(driver.execute(&known_answer::job(), || ())))?;
    }
    for line in lines {
        let request = serde_json::from_str(&line).context("cannot understand the job")?;
        drop(line);
        send(&Reply::Done(match request {
            // If the parent is gone, the next reply finds that out.
            Request::Run(job) => driver.execute(&job, || drop(send(&Reply::Submitting))),
            Request::Compile(pipeline) => driver.compile(&pipeline).map(|()| Vec::new()),
        }))?;
    }
    Ok(())
}

fn send(reply: &Reply) -> Result<()> {
    let line = format!("\n{MARK}{}\n", serde_json::to_string(reply)?);
    let mut out = io::stdout().lock();
    out.write_all(line.as_bytes()).and_then(|()| out.flush()).context("cannot answer")
}
