//! The Optimise view: a search for a better prompt, with its chart, candidates and steps.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType, Paragraph, Widget};
use tokio_util::sync::CancellationToken;

use super::action::{self, Action, actions, moved, rows_moved};
use super::context::Cx;
use super::dialog::{Form, Pager};
use super::effect::{Post, to, to_cx};
use super::settings::{optional_number, shown};
use super::view::View;
use super::widgets::{self, ACCENT, DIM, GOOD, PLAIN};
use super::workbench::Workbench;
use super::{models, runs};
use crate::chem::picture::Charset;
use crate::engine::PromptChoice;
use crate::engine::optimize::{DEFAULT_REQUESTS, Outcome, Quest, Search, Wanted};
use crate::store::{PromptId, Session, Settings};

const SCOPE: &str = "Optimise";

actions! {
    SCOPE => {
        NEW_SEARCH: "new-search", "n", "new search", "Search for a better prompt, starting from the editor's";
        RESUME_SEARCH: "resume-search", "r", "resume", "Go on with this search";
        STOP_SEARCH: "stop-search", "x", "stop", "Stop the search; it can be resumed";
        REVIEW: "review", "enter", "diff", "Show this candidate's diff, and adopt it or not";
    }
}

#[derive(Default)]
pub struct Optimize {
    search: Option<(Session, Search)>,
    /// While it runs here: how to stop it, and what it is doing.
    running: Option<(CancellationToken, String)>,
    selected: usize,
    top: usize,
}

impl Optimize {
    /// Asks for the limits of a new search, or of one that goes on.
    fn ask_limits(resumed: Option<(Session, Search)>, cx: &mut Cx) {
        let setup = cx.setup.clone();
        let known = resumed.as_ref().map(|(_, search)| search);
        let settings = known.map_or(setup.settings.clone(), |search| {
            runs::with_passwords(search.settings.clone(), &setup.settings)
        });
        let fields = [
            shown(known.and_then(|search| search.max_requests)),
            shown(settings.budget),
            shown(settings.reflector.clone()),
        ];
        let title = format!("Optimise {}", known.map_or(&setup.task, |search| &search.task));
        let submit = move |values: &[String]| {
            let max_requests = optional_number(&values[0], "Requests", 1, 10_000_000)?;
            let budget = optional_number(&values[1], "Dollars", 0.0, 1e6)?;
            let settings = Settings {
                budget,
                reflector: Some(values[2].clone()).filter(|name| !name.is_empty()),
                ..settings.clone()
            };
            let (setup, resumed) = (setup.clone(), resumed.clone());
            Ok(to_cx(move |cx| {
                cx.query_first(move |engine| {
                    let (session, search) = match resumed {
                        Some((session, search)) => (
                            session,
                            Search {
                                max_requests: max_requests.or(search.max_requests),
                                settings,
                                ..search
                            },
                        ),
                        None => {
                            let wanted = Wanted {
                                task: setup.task,
                                strategy: setup.strategy,
                                model: setup.model,
                                prompt: PromptChoice::Session,
                                settings,
                                max_requests,
                            };
                            let search =
                                engine.new_search(&setup.session, &setup.dataset, wanted)?;
                            (setup.session, search)
                        }
                    };
                    Ok(to(|view: &mut Self, cx| view.run(session, search, cx)))
                });
            }))
        };
        cx.open(
            Form::new(&title, submit)
                .intro("The limits cover the final comparison too.")
                .field(
                    "Requests",
                    &fields[0],
                    &format!("{DEFAULT_REQUESTS}, unless dollars are given"),
                )
                .field("Dollars", &fields[1], "no limit")
                .field("Reflection by", &fields[2], "the answering model; or PROVIDER:NAME"),
        );
    }

    fn run(&mut self, session: Session, search: Search, cx: &mut Cx) {
        let quest =
            Quest { session, dataset: cx.setup.dataset.clone(), stop: CancellationToken::new() };
        (self.search, self.running) = (
            Some((quest.session.clone(), search.clone())),
            Some((quest.stop.clone(), String::new())),
        );
        cx.spawn(async move |engine, post: Post<Self>| {
            let listener = |search: &Search, doing: &str| {
                let (search, doing) = (search.clone(), doing.to_owned());
                post.send(|view, _| {
                    view.search
                        .iter_mut()
                        .zip([search])
                        .for_each(|((_, shown), search)| *shown = search);
                    view.running
                        .iter_mut()
                        .zip([doing])
                        .for_each(|((_, shown), doing)| *shown = doing);
                });
            };
            let outcome = engine.optimize(&quest, search, &listener).await;
            post.send(|view, _| view.running = None);
            let verdict = outcome?.verdict();
            post.send(|view, cx| {
                view.select_best();
                verdict
                    .into_iter()
                    .for_each(|verdict| cx.say(format!("The search found {verdict}.")));
            });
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
            let (start, text) = (
                engine.store.revision(&id, search.start)?.text,
                engine.store.revision(&id, number)?.text,
            );
            let lines = if number == search.start {
                widgets::lines(&text, PLAIN)
            } else {
                widgets::diff(&start, &text)
            };
            let adopt = to_cx(move |cx| {
                cx.change(|setup| {
                    (setup.task, setup.strategy) = (search.task, search.strategy);
                    setup.material = setup
                        .question()
                        .map_or(String::new(), |question| question.material.name.clone());
                    setup.settle();
                });
                cx.show::<Workbench>();
                cx.behind_queries(to(move |bench: &mut Workbench, cx| {
                    bench.replace_prompt(&text, cx)
                }));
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

/// Each candidate's validation score, and the best so far, against the requests used.
fn draw_chart(search: &Search, area: Rect, buffer: &mut Buffer, charset: Charset) {
    let points: Vec<(f64, f64)> =
        search.candidates.iter().map(|one| (one.requests as f64, one.accuracy())).collect();
    let mut best: Vec<(f64, f64)> = Vec::new();
    for &(requests, score) in points.iter().chain(&[(search.requests as f64, 0.0)]) {
        let so_far = best.last().map_or(score, |(_, best)| *best);
        best.extend([(requests, so_far), (requests, so_far.max(score))]);
    }
    let most = search.max_requests.unwrap_or(search.requests).max(1);
    let fine = if charset == Charset::Braille { Marker::Braille } else { Marker::Dot };
    let line = Dataset::default()
        .graph_type(GraphType::Line)
        .marker(fine)
        .style(ACCENT)
        .data(if points.is_empty() { &[] } else { &best });
    Chart::new(vec![line, Dataset::default().marker(Marker::Dot).style(GOOD).data(&points)])
        .x_axis(
            Axis::default()
                .bounds([0.0, most as f64])
                .labels(["0".to_owned(), format!("{most} requests")])
                .style(DIM),
        )
        .y_axis(Axis::default().bounds([0.0, 1.0]).labels(["0", "0.5", "1"]).style(DIM))
        .render(widgets::framed(widgets::pane("Validation score", false), area, buffer), buffer);
}

impl View for Optimize {
    fn tab(&self) -> Action {
        action::SHOW_OPTIMIZE
    }

    fn actions(&self) -> &'static [Action] {
        ACTIONS
    }

    fn scopes(&self) -> [&'static str; 2] {
        [SCOPE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Action> {
        match (&self.running, &self.search) {
            (Some(_), _) => vec![STOP_SEARCH, REVIEW, action::SHOW_WORKBENCH],
            (None, Some((_, search))) if search.conclusion.is_none() => {
                vec![RESUME_SEARCH, REVIEW, NEW_SEARCH]
            }
            (None, Some(_)) => vec![REVIEW, NEW_SEARCH, action::SHOW_HISTORY],
            (None, None) => vec![NEW_SEARCH, action::SHOW_WORKBENCH],
        }
    }

    fn act(&mut self, action: Action, cx: &mut Cx) -> bool {
        match (action, &self.running) {
            (STOP_SEARCH | action::CANCEL, Some((stop, _))) => stop.cancel(),
            (NEW_SEARCH | RESUME_SEARCH, Some(_)) => {
                cx.complain("a search is running; stop it first")
            }
            (NEW_SEARCH | RESUME_SEARCH, None) if !models::is_ready(cx, action) => {}
            (NEW_SEARCH, None) => Self::ask_limits(None, cx),
            (RESUME_SEARCH, None) => {
                match self.search.clone().filter(|(_, search)| search.conclusion.is_none()) {
                    None => cx.complain("there is no unfinished search on this task"),
                    unfinished => Self::ask_limits(unfinished, cx),
                }
            }
            (REVIEW, _) => self.review(cx),
            (STOP_SEARCH, None) => {}
            _ => {
                let count = self.search.as_ref().map_or(0, |(_, search)| search.candidates.len());
                return rows_moved(action)
                    .map(|rows| self.selected = moved(self.selected, rows, count))
                    .is_some();
            }
        }
        true
    }

    fn enter(&mut self, cx: &mut Cx) {
        let (session, task) = (cx.setup.session.clone(), cx.setup.task.clone());
        cx.query_first(move |engine| {
            let latest = engine.searches(&session, &task)?.pop().map(|search| (session, search));
            Ok(to(|view: &mut Self, _| {
                if view.running.is_none() {
                    view.search = latest;
                    view.select_best();
                }
            }))
        });
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let Some((_, search)) = &self.search else {
            let hint = format!(
                "{} searches for a better {} prompt for {}.\n\nA model reads the misses on some dev materials and rewrites the knowledge, or right \
                 answers become worked examples. What helps is scored on the other dev materials. Only the final comparison uses the test split.",
                cx.keymap.label(NEW_SEARCH),
                cx.setup.strategy,
                cx.setup.task
            );
            let inner = widgets::framed(widgets::pane(SCOPE, true), area, buffer);
            Paragraph::new(widgets::wrap(widgets::lines(&hint, PLAIN), inner.width.min(90)))
                .render(inner, buffer);
            return None;
        };
        let [above, below] = Layout::vertical([Constraint::Fill(1); 2]).areas(area);
        let [list, chart] = Layout::horizontal([Constraint::Fill(1); 2]).areas(above);
        draw_chart(search, chart, buffer, cx.charset);
        let cells = |at: usize| {
            let one = &search.candidates[at];
            vec![
                format!("r{}", one.revision),
                one.parent.map(|parent| format!("r{parent}")).unwrap_or_default(),
                format!("{:.2}", one.accuracy()),
                one.change.clone(),
            ]
        };
        let table = widgets::Table {
            heading: &["", "from", "score", "change"],
            length: search.candidates.len(),
            selected: self.selected,
            top: self.top,
        };
        self.top = table
            .draw(
                cells,
                widgets::framed(
                    widgets::pane(&format!("{SCOPE} · {}", search.task), true),
                    list,
                    buffer,
                ),
                buffer,
            )
            .0;
        let style =
            |outcome: &Outcome| if matches!(outcome, Outcome::Kept { .. }) { GOOD } else { DIM };
        let mut log: Vec<Line> = search
            .steps
            .iter()
            .flat_map(|step| widgets::lines(&step.to_string(), style(&step.outcome)))
            .collect();
        let doing = self.running.as_ref().map(|(_, doing)| format!("{doing}…"));
        log.extend(widgets::lines(
            &search.verdict().or(doing).unwrap_or_else(|| "stopped".into()),
            PLAIN.bold(),
        ));
        let inner = widgets::framed(
            widgets::pane(&format!("Steps · {}", search.spending()), false),
            below,
            buffer,
        );
        widgets::scrolled(&widgets::wrap(log, inner.width), &mut { usize::MAX }, inner, buffer);
        None
    }
}
