//! This shows a progress bar on a terminal, and prints a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rebound_eval::trials::progress;

use crate::terminal;

const MIN_LINE_INTERVAL: Duration = Duration::from_millis(500);

/// Shows on standard error how far a batch has come. The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    planned: usize,
    /// A resumed batch began with this many trials, which say nothing of the pace.
    resumed: usize,
    last_line: Option<Instant>,
}

impl Progress {
    /// Starts showing a batch of `planned` trials, of which `resumed` were done earlier.
    pub fn start(resumed: usize, planned: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(planned as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut progress = Self { bar, planned, resumed, last_line: None };
        progress.show(resumed);
        progress
    }

    /// Shows that `done` trials have finished, counting the resumed ones.
    pub fn show(&mut self, done: usize) {
        let pace = self.bar.elapsed().checked_div((done - self.resumed) as u32);
        let status = progress::running(done, self.planned, pace);
        if !self.bar.is_hidden() {
            self.bar.set_position(done as u64);
            self.bar.set_message(status);
        } else if done < self.planned && self.last_line.is_none_or(|last| last.elapsed() > MIN_LINE_INTERVAL) {
            terminal::eprint(&status);
            self.last_line = Some(Instant::now());
        }
    }
}
