//! One QuickJS runtime with the step's script in it.
//!
//! A runtime must stay on its thread, and an ordered step is called from any. So each has a thread of its own, for
//! which the caller waits. That also gives a script a deep stack.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use samovar_plugin_api::{Batch, Error, Host, Output, Result};

use super::Program;
use super::runner::serve;

pub struct Worker {
    /// `None` is the end of the input. The thread ends when this is dropped.
    batches: Sender<Option<Batch>>,
    outputs: Receiver<Result<Output>>,
    _thread: Joined,
}

/// The thread holds the host, which must be gone when the run cleans up.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl Worker {
    pub fn new(program: &Arc<Program>, host: &Arc<dyn Host>) -> Result<Self> {
        let ((batches, asked), (answers, outputs)) = (channel(), channel());
        let (program, host) = (program.clone(), host.clone());
        let thread = std::thread::Builder::new().name("javascript".into()).stack_size(2 * program.limits.stack);
        let started = thread.spawn(move || {
            if let Err(error) = serve(&program, &host, &asked, &answers) {
                _ = answers.send(Err(error));
            }
        });
        let thread = started.map_err(|cause| Error::new(format!("cannot start a thread for the script: {cause}")))?;
        Ok(Self { batches, outputs, _thread: Joined(Some(thread)) })
    }

    pub fn run(&self, batch: Option<&Batch>, out: &mut Output) -> Result<()> {
        // A thread that has failed has left its error.
        _ = self.batches.send(batch.cloned());
        let output = self.outputs.recv().map_err(|_| Error::new("the script's thread has ended"))??;
        out.rows.extend(output.rows);
        out.rejects.extend(output.rejects);
        out.satisfied |= output.satisfied;
        Ok(())
    }
}
