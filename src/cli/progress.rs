//! Shows the progress of long work: as a bar on a terminal, and as an occasional line in a log.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::call::Call;
use super::messages::{BARS, print_labelled};
use crate::Monitor;

const STEPS: u64 = 100_000;
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A log gets its first line after this long. Later lines come further apart, up to `LONGEST_WAIT`.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Runs `work`, and shows the progress of the library calls that it makes. `doing` labels it, as in
/// "importing".
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let (call, (running, ended)) = (Call::current(), mpsc::channel());
    let monitor = &call.as_ref().map_or_else(Monitor::new, |call| call.monitor.clone());
    if let Some(call) = call.inspect(|call| call.start(doing))
        && !call.shows_progress
    {
        return monitor.watch(work);
    }
    std::thread::scope(|scope| {
        scope.spawn(move || show_until(&ended, doing, monitor));
        // This sender is dropped when the work returns or panics, which ends the display.
        let _running = running;
        monitor.watch(work)
    })
}

fn show_until(ended: &Receiver<()>, doing: &'static str, monitor: &Monitor) {
    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    let bar = BARS.add(ProgressBar::new(STEPS).with_message(doing).with_finish(ProgressFinish::AndClear));
    let mut next_line = FIRST_WAIT;
    while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let (share, spent) = (monitor.share_done().filter(|&share| share > 1e-9), bar.elapsed());
        bar.set_style(style(match share {
            Some(_) => "{spinner} {msg} {wide_bar} {percent:>3}%, {eta} left",
            None => "{spinner} {msg}, {elapsed}",
        }));
        bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
        bar.tick();
        if bar.is_hidden() && spent >= next_line {
            print_labelled(doing, log_line(share, spent));
            next_line = spent + (spent / 2).clamp(FIRST_WAIT, LONGEST_WAIT);
        }
    }
}

fn log_line(share: Option<f64>, spent: Duration) -> String {
    match share.filter(|&share| share < 1.0) {
        Some(share) => {
            let left = HumanDuration(spent.mul_f64(1.0 / share - 1.0));
            format!("{:.0}%, about {left} left", (100.0 * share).floor())
        }
        None => format!("{} so far", HumanDuration(spent)),
    }
}
