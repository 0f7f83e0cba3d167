//! Runs frames one after another, and begins each before the last one's results are in.

use super::{Costs, FrameDescriptor, Run, StripOutput, Tracer};
use crate::{Error, Result};

/// Takes a frame's number, and gives the frame and what its results are to be gathered in.
pub(crate) type Describe<'a, T> = &'a mut dyn FnMut(&Tracer, usize) -> Result<(FrameDescriptor, T)>;

/// `T` is what a frame's results are gathered in.
pub(crate) struct Sequence<T> {
    len: usize,
    /// A frame that was begun, with its number.
    ahead: Option<(usize, Run, T)>,
}

impl<T> Sequence<T> {
    pub fn new(len: usize) -> Self {
        Self { len, ahead: None }
    }

    /// Finishes frame `number`, and leaves the device at work on the next. `on_progress` hears the
    /// share of this one that is done.
    pub fn finish(
        &mut self,
        tracer: &mut Tracer,
        number: usize,
        describe: Describe<'_, T>,
        take: &dyn Fn(&mut T, StripOutput<'_>),
        on_progress: &mut dyn FnMut(f64),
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
                    // Any other fault is that frame's own, and comes again in its turn.
                    begun => begun.ok(),
                };
            }
            run.advance(tracer, &mut |strip| take(&mut results, strip))?;
            on_progress(run.progress());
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
