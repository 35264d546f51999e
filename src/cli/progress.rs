//! Progress on standard error: a bar on a terminal, plain lines in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::out;
use crate::engine::{Answer, Run};
use crate::llm::Stage;
use crate::text::{dollars, duration};

const LOG_EVERY: Duration = Duration::from_secs(10);

/// Makes Ctrl+C and a scheduler's SIGTERM stop the work cleanly.
pub fn stop_on_signal(stop: &CancellationToken) -> std::io::Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = signal(kind)?;
        let stop = stop.clone();
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(())
}

/// One line of progress.
#[derive(Default)]
pub struct Meter {
    bar: Option<ProgressBar>,
    logged: Option<Instant>,
}

impl Meter {
    /// Writes a line that stays, above the bar.
    pub fn print_above(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| out::note(line)),
            None => out::note(line),
        }
    }

    pub fn show(&mut self, done: u64, total: u64, message: impl FnOnce() -> String) {
        if std::io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{bar:20} {wide_msg}");
                ProgressBar::new(total)
                    .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            });
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(crate::text::safe(&message()).into_owned());
        } else if done == total || self.logged.is_none_or(|last| last.elapsed() > LOG_EVERY) {
            self.logged = Some(Instant::now());
            out::note(message());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

/// What the embedded model does before its first token.
#[derive(Default)]
pub struct Preparation {
    meter: Meter,
    shown: Option<(Stage, u64)>,
}

impl Preparation {
    pub fn show(&mut self, stage: Stage, done: u64, total: u64) {
        let repeated = self.shown.replace((stage, done)) == Some((stage, done));
        if repeated || (stage == Stage::Read && !std::io::stderr().is_terminal()) {
            return;
        }
        self.meter.show(done, total, || stage.describe(done, total));
    }

    pub fn clear(&mut self) {
        self.meter = Meter::default();
    }
}

/// How far a batch has come.
pub struct Tally {
    run: Run,
    since: Instant,
    shows_accuracy: bool,
    meter: Meter,
    pub preparation: Preparation,
}

impl Tally {
    /// Errors start at none, since they are asked again.
    pub fn new(run: Run) -> Self {
        Self {
            run: Run { errors: 0, mae: None, ..run },
            since: Instant::now(),
            shows_accuracy: true,
            meter: Meter::default(),
            preparation: Preparation::default(),
        }
    }

    pub fn add(&mut self, answer: &Answer) {
        let mut run = self.run.clone();
        if answer.question.rubric.is_value_form() {
            // The share of answers within the tolerance is not what this run is measured by.
            self.shows_accuracy = false;
        }
        run.count(answer, self.since.elapsed());
        self.since = Instant::now();
        self.set(run);
    }

    pub fn set(&mut self, run: Run) {
        self.preparation.clear();
        self.meter
            .show(run.finished() as u64, run.total as u64, || summary(&run, self.shows_accuracy));
        self.run = run;
    }
}

fn summary(run: &Run, shows_accuracy: bool) -> String {
    let mae = run.mae.map(|mae| format!("MAE {}", crate::text::amount(mae)));
    let accuracy =
        run.accuracy.filter(|_| shows_accuracy).map(|share| format!("accuracy {share:.2}"));
    let parts = [
        Some(format!("run {}: {}/{}", run.id, run.finished(), run.total)),
        mae.or(accuracy),
        (run.errors > 0).then(|| crate::text::count(run.errors, "error")),
        (run.spent > 0.0).then(|| dollars(run.spent)),
        run.seconds_left()
            .filter(|left| *left > 0.0)
            .map(|left| format!("{} left", duration(left))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
