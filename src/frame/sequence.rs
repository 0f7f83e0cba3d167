//! Runs frames one after another, and starts each before the results of the previous one have arrived.

use super::{Costs, FrameDescriptor, Run, StripOutput, Tracer};
use crate::monitor::Progress;
use crate::{Error, Result};

/// Given a frame's number, returns its descriptor and an empty container for its results.
pub(crate) type Describe<'a, T> = &'a mut dyn FnMut(&mut Tracer, usize) -> Result<(FrameDescriptor, T)>;

/// `T` is the container for one frame's results.
pub(crate) struct Sequence<T> {
    len: usize,
    /// The next frame and its number, if it has been started.
    ahead: Option<(usize, Run, T)>,
}

impl<T> Sequence<T> {
    pub fn new(len: usize) -> Self {
        Self { len, ahead: None }
    }

    /// Finishes frame `number`, and leaves the device working on the next. `on_progress` receives the share
    /// of this frame that is done.
    pub fn finish(
        &mut self,
        tracer: &mut Tracer,
        number: usize,
        describe: Describe<'_, T>,
        take: &dyn Fn(&mut T, StripOutput<'_>),
        on_progress: Progress<'_>,
    ) -> Result<(T, Costs)> {
        let (mut run, mut results) = match self.ahead.take() {
            Some((begun, run, results)) if begun == number => (run, results),
            _ => describe(tracer, number).map(|(frame, results)| (Run::new(frame), results))?,
        };
        let (mut next, mut ahead) = (Some(number + 1).filter(|&next| next < self.len), None);
        while !run.is_finished() {
            if let Some(next) = next.take_if(|_| run.is_recorded()) {
                ahead = match describe(tracer, next)
                    .and_then(|(frame, results)| Ok((next, begin(tracer, frame)?, results)))
                {
                    Err(error @ Error::Device(_)) => return Err(error),
                    // Any other error belongs to the next frame, and recurs when that frame is asked for.
                    begun => begun.ok(),
                };
            }
            run.advance(tracer, &mut |strip| take(&mut results, strip))
                .and_then(|()| on_progress(run.progress()))
                // The strips that are abandoned have not been checked for unfinished rays.
                .inspect_err(|_| tracer.forget_hits())?;
        }
        self.ahead = ahead;
        Ok((results, run.costs))
    }
}

fn begin(tracer: &mut Tracer, frame: FrameDescriptor) -> Result<Run> {
    let mut run = Run::new(frame);
    while run.record(tracer)? {}
    Ok(run)
}
