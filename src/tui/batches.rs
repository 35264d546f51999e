//! The batches that this process works on, whichever view started them.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;

use super::action::AppAction;
use super::active::Active;
use super::consent;
use super::context::{Cx, Update, to_cx};
use super::dialog::{Item, Picker};
use super::request::Request;
use crate::engine::{
    Choices, Engine, Event, Order, Plan, Prepared, Run, RunId, RunKind, RunState, Work,
};
use crate::file::file_name;
use crate::llm::{Delta, Stage};
use crate::text::{count, dollars, duration};

/// Which process works on a batch.
#[derive(Clone, Copy, PartialEq)]
pub enum Process {
    This,
    Detached,
}

/// Prepares the batch that `order` gives, and starts it once its estimate is agreed to.
pub fn launch(cx: &mut Cx, order: impl FnOnce(&Engine) -> Result<Order> + Send + 'static) {
    let workspace = cx.setup.workspace.clone();
    cx.query_first(move |engine| {
        let prepared = engine.prepare(&workspace, &order(engine)?)?;
        Ok(to_cx(|cx| confirm(prepared, |_, _| (), cx)))
    });
}

/// Starts the batch at once, unless it is costly or downloads a model. `started` gets its number.
pub fn start(
    prepared: Prepared<Plan>,
    started: impl FnOnce(RunId, &mut Cx) + Send + 'static,
    cx: &mut Cx,
) {
    if consent::question(&prepared.preview, cx).is_some() {
        return confirm(prepared, started, cx);
    }
    cx.say(consent::summary(&prepared.preview));
    store(prepared, Process::This, started, cx);
}

/// Shows what the batch will take, and offers to start it.
pub fn confirm(
    prepared: Prepared<Plan>,
    started: impl FnOnce(RunId, &mut Cx) + Send + 'static,
    cx: &mut Cx,
) {
    let summary = consent::summary(&prepared.preview);
    // Whichever item is chosen takes the plan.
    let shared = Arc::new(Mutex::new(Some((prepared, started))));
    let choice = |process| -> Update {
        let shared = shared.clone();
        to_cx(move |cx| {
            if let Some((prepared, started)) =
                shared.lock().ok().and_then(|mut shared| shared.take())
            {
                store(prepared, process, started, cx);
            }
        })
    };

    let items = [
        Item::new("Start", "while this window is open", choice(Process::This)),
        Item::new(
            "Start detached",
            "goes on after you quit or SSH drops",
            choice(Process::Detached),
        ),
    ];
    cx.open(Picker::new("Start this batch?", items).intro(summary));
}

fn store(
    prepared: Prepared<Plan>,
    process: Process,
    started: impl FnOnce(RunId, &mut Cx) + Send + 'static,
    cx: &mut Cx,
) {
    let plan = consent::agree(prepared, cx);
    cx.query_first(move |engine| {
        let work = engine.start(plan)?;
        Ok(to_cx(move |cx| {
            started(work.run.id, cx);
            begin(work, process, cx);
        }))
    });
}

/// Goes on with a stored run.
pub fn resume(run: Run, process: Process, cx: &mut Cx) {
    cx.query_first(move |engine| {
        let prepared = engine.prepare_resume(run, &Choices::default())?;
        let notes = prepared.preview.notes.join("\n");
        Ok(consent::ask(prepared, move |resumption, cx| {
            if !notes.is_empty() {
                cx.say(notes);
            }
            cx.query_first(move |engine| {
                let work = engine.resume(resumption)?;
                Ok(to_cx(move |cx| begin(work, process, cx)))
            });
        }))
    });
}

fn begin(work: Work, process: Process, cx: &mut Cx) {
    match process {
        Process::This => work_here(work, cx),
        Process::Detached => detach(work, cx),
    }
}

fn detach(work: Work, cx: &mut Cx) {
    let run = work.run.id;
    cx.query(move |engine| {
        engine.detach(work)?;
        Ok(to_cx(move |cx| {
            cx.say(format!("Run {run} goes on in the background, also after you quit."));
            cx.request(Request::BatchStarted);
        }))
    });
}

fn work_here(work: Work, cx: &mut Cx) {
    let id = work.run.id;
    let active = Active {
        run: Run { state: RunState::Running, errors: 0, message: None, ..work.run.clone() },
        successor: work.successor(),
        stop: work.stop.clone(),
        detach: false,
        preparing: None,
        last_progress: Instant::now(),
    };
    cx.active.insert(id, active);
    cx.request(Request::BatchStarted);

    cx.spawn(async move |engine, post| {
        let listener = |event| {
            let is_progress = match &event {
                Event::Delta { delta: Delta::Progress { stage, .. }, .. } => *stage != Stage::Read,
                event => matches!(event, Event::Answered(_)),
            };
            if is_progress {
                post.send(to_cx(move |cx| progress(cx, id, event)));
            }
        };
        let outcome = engine.work(work, &listener).await;
        post.send(to_cx(move |cx| ended(cx, id, outcome)));
        Ok(())
    });
}

fn progress(cx: &mut Cx, run: RunId, event: Event) {
    let Some(active) = cx.active.get_mut(&run) else { return };
    match event {
        Event::Answered(answer) => {
            active.run.count(&answer, active.last_progress.elapsed());
            active.last_progress = Instant::now();
            active.preparing = None;
            cx.request(Request::BatchAnswered);
        }
        Event::Delta { delta: Delta::Progress { stage, done, total }, .. } => {
            active.preparing = (done < total).then_some((stage, done, total));
            active.last_progress = Instant::now();
        }
        _ => {}
    }
}

fn ended(cx: &mut Cx, id: RunId, outcome: Result<Run>) {
    let Some(active) = cx.active.remove(&id) else { return };
    cx.request(Request::BatchEnded);

    let runs = cx.keymap.label(AppAction::ShowRuns);
    match outcome {
        Err(error) => cx.complain(error),
        Ok(run) if active.detach && run.state != RunState::Done => detach(active.successor, cx),
        Ok(Run { message: Some(why), .. }) => {
            cx.complain(format!("Run {id} stopped, and Runs ({runs}) can resume it: {why}"))
        }
        Ok(run) if run.kind == RunKind::Predict && run.graded > 0 => announce_predictions(id, cx),
        Ok(run) if run.errors > 0 => {
            cx.complain(format!("Run {id} has {}; {runs} shows why.", count(run.errors, "error")))
        }
        Ok(run) => {
            let cost =
                if run.spent > 0.0 { format!(", {}", dollars(run.spent)) } else { String::new() };
            let changes: String = run.notes.iter().map(|note| format!("\n{note}")).collect();
            cx.say(format!(
                "Run {id} {}: {} of {} in {}{cost}.{changes}",
                run.state,
                run.finished(),
                run.total,
                duration(run.seconds)
            ));
        }
    }
}

fn announce_predictions(run: RunId, cx: &mut Cx) {
    let runs = cx.keymap.label(AppAction::ShowRuns);
    cx.query(move |engine| {
        let table = engine.predicted(run)?;
        let file = table.output.as_deref().map(|path| format!("Wrote {}: ", file_name(path)));
        let message =
            format!("{}{}. Runs ({runs}) shows them.", file.unwrap_or_default(), table.summary());
        Ok(to_cx(|cx| cx.say(message)))
    });
}
