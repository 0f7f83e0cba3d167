//! Shows how far long work is, and the time left.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::tell;

const STEPS: u64 = 100_000;
/// A log gets its first line after this long, and each next one a half later, up to the longest wait.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Takes the share done. From the first call on it draws a bar on a terminal, and now and then writes a line elsewhere.
pub fn progress(doing: &'static str) -> impl FnMut(f64) {
    let start = move || {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent:>3}%, {eta} left")
            .expect("the template is valid");
        let bar = ProgressBar::new(STEPS)
            .with_style(style)
            .with_message(doing)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        (bar, Instant::now())
    };
    let (mut shown, mut next_line) = (None, FIRST_WAIT);
    move |share| {
        let (bar, started) = shown.get_or_insert_with(start);
        bar.set_position((share * STEPS as f64) as u64);
        let spent = started.elapsed();
        if bar.is_hidden() && spent >= next_line && (1e-9..1.0).contains(&share) {
            let left = HumanDuration(spent.mul_f64(1.0 / share - 1.0));
            tell(doing, format_args!("{:.0}%, about {left} left", (100.0 * share).floor()));
            next_line = line_after(spent);
        }
    }
}

/// For work that cannot tell how far it is. After a second it shows the time spent, where `progress` would show the time left.
pub fn while_busy<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let show = move || {
        let style =
            ProgressStyle::with_template("{spinner} {msg}, {elapsed}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner()
            .with_style(style)
            .with_message(doing)
            .with_finish(ProgressFinish::AndClear);
        let mut next_line = FIRST_WAIT;
        while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            spinner.tick();
            let spent = spinner.elapsed();
            if spinner.is_hidden() && spent >= next_line {
                tell(doing, format_args!("{} so far", HumanDuration(spent)));
                next_line = line_after(spent);
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(show);
        let _running = running;
        work()
    })
}

fn line_after(spent: Duration) -> Duration {
    spent + (spent / 2).clamp(FIRST_WAIT, LONGEST_WAIT)
}
