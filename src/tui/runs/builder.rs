//! Building a batch: tasks, materials, strategies, models and repeats.

use anyhow::Result;

use super::{NEW_BATCH, Runs};
use crate::dataset::{Selection, Split};
use crate::engine::{Engine, Lane, Order, PromptChoice};
use crate::prompt::STRATEGIES;
use crate::store::{Run, RunKind, Settings};
use crate::text::{count, dollars};
use crate::tui::batches::{self, Start};
use crate::tui::context::Cx;
use crate::tui::dialog::{Checklist, Form, Item, Picker};
use crate::tui::effect::{Update, to, to_cx};
use crate::tui::settings::{optional_number, shown};
use crate::tui::setup::Setup;

#[derive(Clone)]
pub struct Builder {
    /// The workbench's task, strategy and model when this was begun.
    begun_from: [String; 3],
    tasks: Vec<String>,
    only_marked: bool,
    strategies: Vec<String>,
    models: Vec<String>,
    repeats: u32,
    limit: Option<usize>,
    budget: Option<f64>,
    concurrency: Option<usize>,
}

fn some_of(names: &[String], noun: &str) -> String {
    if (1..3).contains(&names.len()) { names.join(", ") } else { count(names.len(), noun) }
}

/// Makes the change and shows the menu again, on the row that it came from.
fn change(row: &'static str, change: impl FnOnce(&mut Builder) + Send + 'static) -> Update {
    to(move |view: &mut Runs, cx| {
        view.builder.iter_mut().next().map(change);
        view.builder.iter().for_each(|builder| builder.open(row, cx));
    })
}

fn checklist(
    row: &'static str,
    rows: Vec<(String, String)>,
    ticked: Vec<String>,
    set: impl Fn(&mut Builder, Vec<String>) + Clone + Send + 'static,
) -> Update {
    let done = move |names| {
        let set = set.clone();
        change(row, move |builder| set(builder, names))
    };
    to_cx(move |cx| cx.open(Checklist::new(row, rows, &ticked, done)))
}

impl Runs {
    pub(super) fn build(&mut self, cx: &mut Cx) {
        let begun_from = [&cx.setup.task, &cx.setup.strategy, &cx.setup.model].map(String::clone);
        let [tasks, strategies, models] = begun_from.clone().map(|name| vec![name]);
        let kept = self.builder.take().filter(|builder| builder.begun_from == begun_from);
        let builder = kept.unwrap_or(Builder {
            begun_from,
            tasks,
            only_marked: true,
            strategies,
            models,
            repeats: 1,
            limit: None,
            budget: None,
            concurrency: None,
        });
        self.builder.insert(builder).open(NEW_BATCH.hint, cx);
    }
}

impl Builder {
    fn open(&self, on: &str, cx: &mut Cx) {
        let (setup, marked) = (&cx.setup, if self.only_marked { cx.marked.len() } else { 0 });
        let domains = &setup.dataset.domains;
        let tasks = domains.iter().flat_map(|domain| {
            domain.tasks.iter().map(|task| (task.id.clone(), domain.id.clone()))
        });
        let is_whole = |domain: &&crate::dataset::Domain| {
            domain.tasks.iter().all(|task| self.tasks.contains(&task.id))
        };
        let whole: Vec<String> =
            domains.iter().filter(is_whole).map(|domain| domain.id.clone()).collect();
        let (all_tasks, domains) = (
            tasks.clone().collect::<Vec<_>>(),
            domains.iter().map(|domain| (domain.id.clone(), count(domain.tasks.len(), "task"))),
        );
        let of_domains = move |builder: &mut Self, ids: Vec<String>| {
            builder.tasks = all_tasks
                .iter()
                .filter(|(_, domain)| ids.contains(domain))
                .map(|(task, _)| task.clone())
                .collect();
        };
        let mut strategies =
            STRATEGIES.map(|(id, about)| (id.to_owned(), about.to_owned())).to_vec();
        strategies.extend(
            strategies
                .iter()
                .all(|(id, _)| *id != setup.strategy)
                .then(|| (setup.strategy.clone(), "from a prompt file".into())),
        );
        let materials = match (marked, setup.split) {
            (0, Split::Dev) if cx.marked.is_empty() => {
                "all in dev; Space in Dataset marks some".to_owned()
            }
            (0, split) => format!("all in {split}"),
            (marked, _) => format!("{marked} marked"),
        };
        let sizes = [
            Some(count(self.repeats as usize, "repeat")),
            self.limit.map(|most| format!("at most {}", count(most, "question"))),
            self.budget.map(dollars),
        ];
        let (start, sizing, models) = (self.clone(), self.clone(), self.models.join(", "));
        let items = [
            Item::new(
                "Start…",
                "shows requests, tokens and cost first",
                to_cx(move |cx| start.start(cx)),
            ),
            Item::new(
                "Tasks",
                some_of(&self.tasks, "task"),
                checklist("Tasks", tasks.collect(), self.tasks.clone(), |builder, ids| {
                    builder.tasks = ids
                }),
            ),
            Item::new(
                "Domains",
                if whole.is_empty() {
                    "every task of some domains".into()
                } else {
                    whole.join(", ")
                },
                checklist("Domains", domains.collect(), whole, of_domains),
            ),
            Item::new(
                "Materials",
                materials,
                change("Materials", |builder| builder.only_marked ^= true),
            ),
            Item::new(
                "Strategies",
                some_of(&self.strategies, "strategy"),
                checklist("Strategies", strategies, self.strategies.clone(), |builder, ids| {
                    builder.strategies = ids
                }),
            ),
            Item::new(
                "Models",
                some_of(&self.models, "model"),
                to_cx(move |cx| cx.open(models_form(&models))),
            ),
            Item::new(
                "Size",
                sizes.into_iter().flatten().collect::<Vec<_>>().join(", "),
                to_cx(move |cx| cx.open(sizing.size_form())),
            ),
        ];
        cx.open(Picker::new("New batch", items).on(on));
    }

    fn size_form(&self) -> Form {
        let submit = |values: &[String]| {
            let repeats = optional_number(&values[0], "Repeats", 1, 1000)?.unwrap_or(1);
            let limit = optional_number(&values[1], "Questions", 1, 2_000_000)?;
            let budget = optional_number(&values[2], "Budget", 0.0, 1e6)?;
            let concurrency = optional_number(&values[3], "At once", 1, 4096)?;
            Ok(change("Size", move |builder| {
                (builder.repeats, builder.limit, builder.budget, builder.concurrency) =
                    (repeats, limit, budget, concurrency)
            }))
        };
        Form::new("Size", submit)
            .field("Repeats", &self.repeats.to_string(), "1")
            .field("Questions", &shown(self.limit), "all; or a seeded sample of this many")
            .field("Budget", &shown(self.budget), "no limit; or dollars")
            .field("At once", &shown(self.concurrency), "as many requests as suit the model")
    }

    fn start(self, cx: &mut Cx) {
        let lists =
            [(&self.tasks, "task"), (&self.strategies, "strategy"), (&self.models, "model")];
        if let Some((_, noun)) = lists.iter().find(|(names, _)| names.is_empty()) {
            cx.complain(format!("choose at least one {noun}"));
            return self.open("", cx);
        }
        let (setup, marked) =
            (cx.setup.clone(), cx.marked.iter().filter(|_| self.only_marked).cloned().collect());
        batches::launch(
            cx,
            Start::Confirmed,
            move |_: &Engine| self.order(&setup, marked),
            |_, _| (),
        );
    }

    fn order(self, setup: &Setup, materials: Vec<String>) -> Result<Order> {
        let selection = Selection {
            tasks: self.tasks,
            materials,
            splits: vec![setup.split],
            limit: self.limit,
            ..Selection::default()
        };
        let questions = setup.dataset.select(&selection, setup.settings.params.seed)?;
        let lanes = Lane::cross(&self.strategies, &self.models, &PromptChoice::Session, questions);
        let settings = Settings {
            budget: self.budget,
            concurrency: self.concurrency,
            ..setup.settings.clone()
        };
        Ok(Order { kind: RunKind::Batch, lanes, repeats: self.repeats, fresh: false, settings })
    }
}

fn models_form(models: &str) -> Form {
    let submit = |values: &[String]| {
        let models = values[0]
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        Ok(change("Models", |builder| builder.models = models))
    };
    Form::new("Models", submit).intro("Separate several with commas.").field(
        "Models",
        models,
        "PROVIDER:NAME",
    )
}

pub fn raise_budget(run: Run, settings: Settings, cx: &mut Cx) {
    let (intro, budget) =
        (format!("Run {} has spent {}.", run.id, dollars(run.spent)), shown(settings.budget));
    let submit = move |values: &[String]| {
        let (run, budget) = (run.clone(), optional_number(&values[0], "Budget", 0.0, 1e6)?);
        let settings = Settings { budget, ..settings.clone() };
        Ok(to_cx(|cx| batches::work(cx, run, settings)))
    };
    cx.open(Form::new("Resume", submit).intro(intro).field("Budget", &budget, "no limit"));
}
