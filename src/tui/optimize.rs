//! The Optimise view: a search for a better prompt, with its chart, candidates and steps.

mod draw;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use tokio_util::sync::CancellationToken;

use super::action::{AppAction, Hint, Move, OPTIMIZE, OptimizeAction, hint, moved};
use super::context::{Cx, to_cx};
use super::dialog::{Fields, Form, Pager};
use super::inbox::Inbox;
use super::request::{Request, ViewId};
use super::settings::shown;
use super::view::View;
use super::widgets::{self, PLAIN};
use super::{consent, models};
use crate::engine::optimize::{DEFAULT_REQUESTS, Goal, Search, Searching};
use crate::engine::{
    Agreed, Choices, Engine, Limits, Prepared, PromptChoice, PromptId, Session, Setup,
};

/// A search that this process works on.
struct Running {
    stop: CancellationToken,
    doing: String,
}

#[derive(Default)]
pub struct Optimize {
    search: Option<(Session, Search)>,
    running: Option<Running>,
    selected: usize,
    top: usize,
    inbox: Inbox<Self>,
}

impl Optimize {
    pub fn act(&mut self, action: OptimizeAction, cx: &mut Cx) {
        match action {
            OptimizeAction::NewSearch | OptimizeAction::ResumeSearch if self.running.is_some() => {
                cx.complain("a search is running; stop it first")
            }
            OptimizeAction::NewSearch | OptimizeAction::ResumeSearch
                if !models::is_ready(cx, action) => {}
            OptimizeAction::NewSearch => self.ask_limits(None, cx),
            OptimizeAction::ResumeSearch => {
                match self.search.clone().filter(|(_, search)| search.conclusion.is_none()) {
                    None => cx.complain("there is no unfinished search on this task"),
                    unfinished => self.ask_limits(unfinished, cx),
                }
            }
            OptimizeAction::StopSearch => {
                if let Some(running) = &self.running {
                    running.stop.cancel();
                }
            }
            OptimizeAction::Review => self.review(cx),
        }
    }

    /// Asks for the limits of a new search, or of one that goes on.
    fn ask_limits(&self, resumed: Option<(Session, Search)>, cx: &mut Cx) {
        let setup = cx.setup.clone();
        let known = resumed.as_ref().map(|(_, search)| search);
        let budget = known.and_then(|search| search.limits.budget);
        let reflector = known.map_or(&setup.settings().reflector, |search| &search.reflector);
        let reflector = reflector.as_ref().map(|model| &model.name);

        let mut fields = Fields::default();
        let requests = fields.add(
            "Requests",
            &shown(known.and_then(|search| search.max_requests)),
            &format!("{DEFAULT_REQUESTS}, unless dollars are given"),
        );
        let dollars = fields.add("Dollars", &shown(budget), "no limit");
        let reflector =
            fields.add("Reflection by", &shown(reflector), "the answering model; or PROVIDER:NAME");

        let title = format!("Optimise {}", known.map_or(&setup.task, |search| &search.task));
        let inbox = self.inbox.clone();
        let submit = move |fields: &Fields| {
            let max_requests = fields.number(requests, 1, 10_000_000)?;
            let limits =
                Limits { budget: fields.number(dollars, 0.0, 1e6)?, ..setup.choices().limits };
            let choices = Choices {
                reflector: fields.optional(reflector),
                limits,
                ..setup.choices().clone()
            };

            let setup = setup.clone();
            let resumed = resumed.clone();
            let inbox = inbox.clone();
            Ok(to_cx(move |cx| {
                cx.query_first(move |engine| {
                    let resumed = resumed.map(|(_, search)| search);
                    let prepared = prepare(engine, &setup, resumed, &choices, max_requests)?;
                    let shown = (setup.workspace.session.clone(), prepared.work().search.clone());
                    Ok(consent::ask(prepared, move |searching, cx| {
                        inbox.update(|view, cx| view.run(shown, searching, cx))(cx)
                    }))
                });
            }))
        };
        cx.open(
            Form::new(&title, fields, submit).intro("The limits cover the final comparison too."),
        );
    }

    fn run(&mut self, shown: (Session, Search), searching: Agreed<Searching>, cx: &mut Cx) {
        let stop = CancellationToken::new();
        self.search = Some(shown);
        self.running = Some(Running { stop: stop.clone(), doing: String::new() });

        let inbox = self.inbox.clone();
        cx.spawn(async move |engine, post| {
            let listener = |search: &Search, doing: &str| {
                let search = search.clone();
                let doing = doing.to_owned();
                post.send(inbox.update(|view, _| {
                    if let Some((_, shown)) = &mut view.search {
                        *shown = search;
                    }
                    if let Some(running) = &mut view.running {
                        running.doing = doing;
                    }
                }));
            };

            let outcome = engine.optimize(searching, &stop, &listener).await;
            post.send(inbox.update(|view, _| view.running = None));
            let verdict = outcome?.verdict();
            post.send(inbox.update(|view, cx| {
                view.select_best();
                if let Some(verdict) = verdict {
                    cx.say(format!("The search found {verdict}."));
                }
            }));
            Ok(())
        });
    }

    fn select_best(&mut self) {
        let search = self.search.as_ref().map(|(_, search)| search);
        self.selected = search
            .and_then(|search| search.candidates.iter().position(|one| Some(one) == search.best()))
            .unwrap_or(0);
    }

    fn review(&self, cx: &mut Cx) {
        let Some((session, search)) = self.search.clone() else { return };
        let Some(number) = search.candidates.get(self.selected).map(|candidate| candidate.revision)
        else {
            return;
        };

        cx.query_first(move |engine| {
            let id = PromptId::new(&session, &search.task, &search.strategy);
            let start = engine.revision(&id, search.start)?.text;
            let text = engine.revision(&id, number)?.text;
            let lines = if number == search.start {
                widgets::lines(&text, PLAIN)
            } else {
                widgets::diff(&start, &text)
            };

            let adopt = to_cx(move |cx| {
                cx.change(|setup| {
                    setup.task = search.task;
                    setup.strategy = search.strategy;
                    setup.material = setup
                        .question()
                        .map_or(String::new(), |question| question.material.name.clone());
                    setup.settle();
                });
                cx.request(Request::Show(ViewId::Workbench));
                cx.request(Request::ReplacePrompt(text));
            });
            Ok(to_cx(move |cx| {
                cx.open(
                    Pager::new(format!("r{number}, against the start"), lines)
                        .choice("a", "adopt", adopt),
                )
            }))
        });
    }
}

/// A new search on the selected prompt, unless one is `resumed`.
fn prepare(
    engine: &Engine,
    setup: &Setup,
    resumed: Option<Search>,
    choices: &Choices,
    max_requests: Option<u64>,
) -> Result<Prepared<Searching>> {
    if let Some(search) = resumed {
        return engine.prepare_search_resume(&setup.workspace, search, choices, max_requests);
    }

    let goal = Goal {
        task: setup.task.clone(),
        strategy: setup.strategy.clone(),
        prompt: PromptChoice::Session,
        settings: engine.settings(choices)?,
        max_requests,
    };
    engine.prepare_search(&setup.workspace, goal)
}

impl View for Optimize {
    fn tab(&self) -> AppAction {
        AppAction::ShowOptimize
    }

    fn scopes(&self) -> [&'static str; 2] {
        [OPTIMIZE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        match (&self.running, &self.search) {
            (Some(_), _) => vec![
                hint(OptimizeAction::StopSearch),
                hint(OptimizeAction::Review),
                hint(AppAction::ShowWorkbench),
            ],
            (None, Some((_, search))) if search.conclusion.is_none() => {
                vec![
                    hint(OptimizeAction::ResumeSearch),
                    hint(OptimizeAction::Review),
                    hint(OptimizeAction::NewSearch),
                ]
            }
            (None, Some(_)) => vec![
                hint(OptimizeAction::Review),
                hint(OptimizeAction::NewSearch),
                hint(AppAction::ShowHistory),
            ],
            (None, None) => vec![hint(OptimizeAction::NewSearch), hint(AppAction::ShowWorkbench)],
        }
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, _: &mut Cx) {
        let count = self.search.as_ref().map_or(0, |(_, search)| search.candidates.len());
        self.selected = moved(self.selected, movement.rows().unwrap_or(0), count);
    }

    fn cancel(&mut self, cx: &mut Cx) {
        match &self.running {
            Some(running) => running.stop.cancel(),
            None => cx.request(Request::Show(ViewId::Workbench)),
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        let inbox = self.inbox.clone();
        let session = cx.setup.workspace.session.clone();
        let task = cx.setup.task.clone();
        cx.query_first(move |engine| {
            let latest = engine.searches(&session, &task)?.pop().map(|search| (session, search));
            Ok(inbox.update(|view, _| {
                if view.running.is_none() {
                    view.search = latest;
                    view.select_best();
                }
            }))
        });
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let Some((_, search)) = &self.search else {
            let key = cx.keymap.label(OptimizeAction::NewSearch);
            let advice = format!(
                "{key} searches for a better {} prompt for {}.\n\nA model reads the misses on some \
                 dev materials and rewrites the knowledge, or right answers become worked examples. \
                 What helps is scored on the other dev materials. Only the final comparison uses \
                 the test split.",
                cx.setup.strategy, cx.setup.task
            );
            widgets::empty_view(OPTIMIZE, &advice, area, buffer);
            return None;
        };

        let [above, below] = Layout::vertical([Constraint::Fill(1); 2]).areas(area);
        let [list, chart] =
            Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(above);
        draw::candidates(search, self.selected, &mut self.top, list, buffer);
        draw::chart(search, chart, buffer, cx.charset);
        draw::steps(search, self.running.as_ref().map(|running| &*running.doing), below, buffer);
        None
    }
}
