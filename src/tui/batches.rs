//! The batches that this process works on, whichever view started them.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;

use super::dialog::{Item, Picker};

use super::action::AppAction;
use super::active::Active;
use super::context::{Cx, Update, to_cx};
use super::request::Request;
use crate::engine::{Engine, Event, Order, Plan, Work};
use crate::llm::{Delta, Stage};
use crate::store::{Run, RunId, RunState, Session, Settings};
use crate::text::{count, dollars, duration};

/// How a planned batch begins.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// At once, unless it is dear.
    Now,
    /// After its estimate is shown and agreed to.
    Confirmed,
}

/// Plans the batch that `order` gives and starts it. `started` hears of its number.
pub fn launch(
    cx: &mut Cx,
    start: Start,
    order: impl FnOnce(&Engine) -> Result<Order> + Send + 'static,
    started: impl Fn(&mut Cx, RunId) + Send + Sync + 'static,
) {
    let setup = cx.setup.clone();
    cx.query_first(move |engine| {
        let order = order(engine)?;
        let plan = engine.plan(&setup.session, &setup.dataset, &order)?;
        let estimate = engine.estimate(&plan)?;
        let mut about = estimate.to_string();
        for model in plan
            .run
            .trials
            .iter()
            .map(|trial| &trial.model)
            .collect::<std::collections::BTreeSet<_>>()
        {
            let size = engine.model(model, order.settings.base_url.as_deref())?.download_size();
            about.extend(size.map(|size| {
                format!(". First it downloads {model} ({})", crate::text::bytes(size))
            }));
        }
        about.extend(plan.leaks.first().map(|leak| format!(". The prompt leaks on {leak}")));
        let batch = PlannedBatch {
            session: setup.session,
            plan: Arc::new(Mutex::new(Some(plan))),
            started: Arc::new(started),
        };
        if start == Start::Now && estimate.dear().is_none() {
            return Ok(to_cx(move |cx| {
                cx.say(about);
                batch.start(false)(cx);
            }));
        }
        let items = [
            Item::new("Start", "while this window is open", batch.start(false)),
            Item::new("Start detached", "goes on after you quit or SSH drops", batch.start(true)),
        ];
        Ok(to_cx(move |cx| cx.open(Picker::new("Start this batch?", items).intro(about))))
    });
}

type Started = dyn Fn(&mut Cx, RunId) + Send + Sync;

/// A plan that one of several choices will start.
struct PlannedBatch {
    session: Session,
    plan: Arc<Mutex<Option<Plan>>>,
    started: Arc<Started>,
}

impl PlannedBatch {
    fn start(&self, detached: bool) -> Update {
        let session = self.session.clone();
        let plan = self.plan.clone();
        let started = self.started.clone();
        to_cx(move |cx| {
            let Some(plan) = plan.lock().ok().and_then(|mut plan| plan.take()) else { return };
            cx.query_first(move |engine| {
                let settings = plan.run.settings.clone();
                let run = engine.store.run(engine.submit(&session, plan)?)?;
                Ok(to_cx(move |cx| {
                    started(cx, run.id);
                    if detached { detach(cx, run.id, settings) } else { work(cx, run, settings) }
                }))
            });
        })
    }
}

pub fn detach(cx: &mut Cx, run: RunId, settings: Settings) {
    cx.query(move |engine| {
        engine.detach(run, &settings)?;
        Ok(to_cx(move |cx| {
            cx.say(format!("Run {run} goes on in the background, also after you quit."));
            cx.request(Request::BatchStarted);
        }))
    });
}

/// Works on a stored run, from its start or from where it stopped.
pub fn work(cx: &mut Cx, run: Run, settings: Settings) {
    let id = run.id;
    let work = Work::new(run.id, settings.clone());
    let run = Run { state: RunState::Running, errors: 0, message: None, ..run };
    let active = Active {
        run,
        settings,
        stop: work.stop.clone(),
        detach: false,
        preparing: None,
        last: Instant::now(),
    };
    cx.active.insert(id, active);
    cx.request(Request::BatchStarted);
    cx.spawn(async move |engine, post| {
        let listener = |event| {
            let preparing = matches!(&event, Event::Delta { delta: Delta::Progress { stage, .. }, .. } if *stage != Stage::Read);
            if preparing || matches!(event, Event::Answered(_)) {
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
            active
                .run
                .count(&answer, std::mem::replace(&mut active.last, Instant::now()).elapsed());
            active.preparing = None;
            cx.request(Request::BatchAnswered);
        }
        Event::Delta { delta: Delta::Progress { stage, done, total }, .. } => {
            active.preparing = Some((stage, done, total)).filter(|_| done < total);
            active.last = Instant::now();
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
        Ok(run) if active.detach && run.state != RunState::Done => detach(cx, id, active.settings),
        Ok(Run { message: Some(why), .. }) => {
            cx.complain(format!("Run {id} stopped, and Runs ({runs}) can resume it: {why}"))
        }
        Ok(run) if run.errors > 0 => {
            cx.complain(format!("Run {id} has {}; {runs} shows why.", count(run.errors, "error")))
        }
        Ok(run) => {
            let cost =
                if run.spent > 0.0 { format!(", {}", dollars(run.spent)) } else { String::new() };
            cx.say(format!(
                "Run {id} {}: {} of {} in {}{cost}.",
                run.state,
                run.finished(),
                run.total,
                duration(run.seconds)
            ));
        }
    }
}
