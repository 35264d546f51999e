//! Building a batch: tasks, materials, strategies, models and repeats.

use anyhow::Result;

use crate::dataset::{Selection, Split};
use crate::engine::Run;
use crate::engine::Setup;
use crate::engine::{Choices, Engine, Limits, Order, PromptChoice};
use crate::prompt::STRATEGIES;
use crate::text::{count, dollars};
use crate::tui::batches::{self, Process};
use crate::tui::context::{Cx, Update, to_cx};
use crate::tui::dialog::{Checklist, Fields, Form, Item, Picker};
use crate::tui::inbox::Inbox;
use crate::tui::settings::shown;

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
    inbox: Inbox<Self>,
}

fn some_of(names: &[String], noun: &str) -> String {
    if (1..3).contains(&names.len()) { names.join(", ") } else { count(names.len(), noun) }
}

impl Builder {
    /// Goes on with the last one, unless the workbench's task, strategy or model has changed.
    pub fn begin(last: Option<Self>, setup: &Setup) -> Self {
        let begun_from = [&*setup.task, &*setup.strategy, setup.model()].map(str::to_owned);
        last.filter(|last| last.begun_from == begun_from).unwrap_or(Self {
            begun_from,
            tasks: vec![setup.task.clone()],
            only_marked: true,
            strategies: vec![setup.strategy.clone()],
            models: vec![setup.model().to_owned()],
            repeats: 1,
            limit: None,
            budget: None,
            concurrency: None,
            inbox: Inbox::default(),
        })
    }

    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    /// Makes the change and shows the menu again, on the row that it came from.
    fn change(&self, row: &'static str, change: impl FnOnce(&mut Self) + Send + 'static) -> Update {
        self.inbox.update(move |builder, cx| {
            change(builder);
            builder.open(row, cx);
        })
    }

    fn checklist(
        &self,
        row: &'static str,
        rows: Vec<(String, String)>,
        ticked: Vec<String>,
        set: impl Fn(&mut Self, Vec<String>) + Clone + Send + 'static,
    ) -> Update {
        let builder = self.clone();
        let done = move |names| {
            let set = set.clone();
            builder.change(row, move |builder| set(builder, names))
        };
        to_cx(move |cx| cx.open(Checklist::new(row, rows, &ticked, done)))
    }

    pub fn open(&self, on: &str, cx: &mut Cx) {
        let setup = &cx.setup;
        let marked = if self.only_marked { cx.marked.len() } else { 0 };
        let domains = &setup.workspace.dataset.domains;
        let tasks = domains.iter().flat_map(|domain| {
            domain.tasks.iter().map(|task| (task.id.clone(), domain.id.clone()))
        });
        let is_whole = |domain: &&crate::dataset::Domain| {
            domain.tasks.iter().all(|task| self.tasks.contains(&task.id))
        };
        let whole: Vec<String> =
            domains.iter().filter(is_whole).map(|domain| domain.id.clone()).collect();
        let all_tasks = tasks.clone().collect::<Vec<_>>();
        let domains =
            domains.iter().map(|domain| (domain.id.clone(), count(domain.tasks.len(), "task")));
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

        let items = [
            Item::new(
                "Start…",
                "shows requests, tokens and cost first",
                self.inbox.update(|builder, cx| builder.clone().start(cx)),
            ),
            Item::new(
                "Tasks",
                some_of(&self.tasks, "task"),
                self.checklist("Tasks", tasks.collect(), self.tasks.clone(), |builder, ids| {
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
                self.checklist("Domains", domains.collect(), whole, of_domains),
            ),
            Item::new(
                "Materials",
                materials,
                self.change("Materials", |builder| builder.only_marked ^= true),
            ),
            Item::new(
                "Strategies",
                some_of(&self.strategies, "strategy"),
                self.checklist(
                    "Strategies",
                    strategies,
                    self.strategies.clone(),
                    |builder, ids| builder.strategies = ids,
                ),
            ),
            Item::new(
                "Models",
                some_of(&self.models, "model"),
                self.inbox.update(|builder, cx| cx.open(builder.models_form())),
            ),
            Item::new(
                "Size",
                sizes.into_iter().flatten().collect::<Vec<_>>().join(", "),
                self.inbox.update(|builder, cx| cx.open(builder.size_form())),
            ),
        ];
        cx.open(Picker::new("New batch", items).on(on));
    }

    fn size_form(&self) -> Form {
        let mut fields = Fields::default();
        let repeats = fields.add("Repeats", &self.repeats.to_string(), "1");
        let limit =
            fields.add("Questions", &shown(self.limit), "all; or a seeded sample of this many");
        let budget = fields.add("Budget", &shown(self.budget), "no limit; or dollars");
        let concurrency =
            fields.add("At once", &shown(self.concurrency), "as many requests as suit the model");

        let before = self.clone();
        Form::new("Size", fields, move |fields| {
            let sized = Self {
                repeats: fields.number(repeats, 1, 1000)?.unwrap_or(1),
                limit: fields.number(limit, 1, 2_000_000)?,
                budget: fields.number(budget, 0.0, 1e6)?,
                concurrency: fields.number(concurrency, 1, 4096)?,
                ..before.clone()
            };
            Ok(before.change("Size", |builder| *builder = sized))
        })
    }

    fn models_form(&self) -> Form {
        let before = self.clone();
        let submit = move |text: String| {
            let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
            let models = names.map(str::to_owned).collect();
            Ok(before.change("Models", |builder| builder.models = models))
        };
        Form::single("Models", "Models", &self.models.join(", "), "PROVIDER:NAME", submit)
            .intro("Separate several with commas.")
    }

    fn start(self, cx: &mut Cx) {
        let lists =
            [(&self.tasks, "task"), (&self.strategies, "strategy"), (&self.models, "model")];
        if let Some((_, noun)) = lists.iter().find(|(names, _)| names.is_empty()) {
            cx.complain(format!("choose at least one {noun}"));
            return self.open("", cx);
        }
        let setup = cx.setup.clone();
        let marked = cx.marked.iter().filter(|_| self.only_marked).cloned().collect();
        batches::launch(cx, move |engine| self.order(engine, &setup, marked));
    }

    fn order(self, engine: &Engine, setup: &Setup, materials: Vec<String>) -> Result<Order> {
        let selection = Selection {
            tasks: self.tasks,
            materials,
            splits: vec![setup.split],
            limit: self.limit,
            ..Selection::default()
        };
        let chosen = setup.choices();
        let limits = Limits { budget: self.budget, concurrency: self.concurrency, ..chosen.limits };
        let settings =
            engine.settings(&Choices { models: self.models, limits, ..chosen.clone() })?;

        let mut order = Order::batch(
            &setup.workspace,
            &selection,
            &self.strategies,
            &PromptChoice::Session,
            &settings,
        )?;
        order.repeats = self.repeats;
        Ok(order)
    }
}

pub fn raise_budget(run: Run, cx: &mut Cx) {
    let intro = format!("Run {} has spent {}.", run.id, dollars(run.spent));
    let mut fields = Fields::default();
    let budget = fields.add("Budget", &shown(run.limits.budget), "no limit");

    let submit = move |fields: &Fields| {
        let mut run = run.clone();
        run.limits.budget = fields.number(budget, 0.0, 1e6)?;
        Ok(to_cx(|cx| batches::resume(run, Process::This, cx)))
    };
    cx.open(Form::new("Resume", fields, submit).intro(intro));
}
