//! Building a batch: tasks, materials, strategies, models and repeats.

use anyhow::Result;

use crate::dataset::{Domain, Selection, Split};
use crate::engine::{Choices, Engine, Limits, Order, PromptChoice, Run, Setup};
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

fn names_or_count(names: &[String], noun: &str) -> String {
    if (1..3).contains(&names.len()) { names.join(", ") } else { count(names.len(), noun) }
}

/// Each task's id, with its domain's.
fn tasks_with_domains(domains: &[Domain]) -> Vec<(String, String)> {
    let mut tasks = Vec::new();
    for domain in domains {
        tasks.extend(domain.tasks.iter().map(|task| (task.id.clone(), domain.id.clone())));
    }
    tasks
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
        let start = self.inbox.update(|builder, cx| builder.clone().start(cx));
        let models = self.inbox.update(|builder, cx| cx.open(builder.models_form()));
        let items = [
            Item::new("Start…", "shows requests, tokens and cost first", start),
            self.tasks_item(&setup.workspace.dataset.domains),
            self.domains_item(&setup.workspace.dataset.domains),
            self.materials_item(cx.marked.len(), setup.split),
            self.strategies_item(&setup.strategy),
            Item::new("Models", names_or_count(&self.models, "model"), models),
            self.size_item(),
        ];
        cx.open(Picker::new("New batch", items).on(on));
    }

    fn tasks_item(&self, domains: &[Domain]) -> Item {
        let set = |builder: &mut Self, ids| builder.tasks = ids;
        let open = self.checklist("Tasks", tasks_with_domains(domains), self.tasks.clone(), set);
        Item::new("Tasks", names_or_count(&self.tasks, "task"), open)
    }

    fn domains_item(&self, domains: &[Domain]) -> Item {
        let is_whole =
            |domain: &&Domain| domain.tasks.iter().all(|task| self.tasks.contains(&task.id));
        let whole: Vec<_> =
            domains.iter().filter(is_whole).map(|domain| domain.id.clone()).collect();
        let detail =
            if whole.is_empty() { "every task of some domains".into() } else { whole.join(", ") };

        let tasks = tasks_with_domains(domains);
        let set = move |builder: &mut Self, ids: Vec<String>| {
            let chosen = tasks.iter().filter(|(_, domain)| ids.contains(domain));
            builder.tasks = chosen.map(|(task, _)| task.clone()).collect();
        };
        let rows =
            domains.iter().map(|domain| (domain.id.clone(), count(domain.tasks.len(), "task")));
        Item::new("Domains", detail, self.checklist("Domains", rows.collect(), whole, set))
    }

    fn materials_item(&self, marked: usize, split: Split) -> Item {
        let detail = match marked {
            0 if split == Split::Dev => "all in dev; Space in Dataset marks some".to_owned(),
            1.. if self.only_marked => format!("{marked} marked"),
            _ => format!("all in {split}"),
        };
        let switch = self.change("Materials", |builder| builder.only_marked = !builder.only_marked);
        Item::new("Materials", detail, switch)
    }

    fn strategies_item(&self, current: &str) -> Item {
        let mut rows = STRATEGIES.map(|(id, about)| (id.to_owned(), about.to_owned())).to_vec();
        if rows.iter().all(|(id, _)| id != current) {
            rows.push((current.to_owned(), "from a prompt file".into()));
        }
        let set = |builder: &mut Self, ids| builder.strategies = ids;
        let open = self.checklist("Strategies", rows, self.strategies.clone(), set);
        Item::new("Strategies", names_or_count(&self.strategies, "strategy"), open)
    }

    fn size_item(&self) -> Item {
        let mut sizes = vec![count(self.repeats as usize, "repeat")];
        sizes.extend(self.limit.map(|most| format!("at most {}", count(most, "question"))));
        sizes.extend(self.budget.map(dollars));
        let open = self.inbox.update(|builder, cx| cx.open(builder.size_form()));
        Item::new("Size", sizes.join(", "), open)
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
        let marked =
            if self.only_marked { cx.marked.iter().cloned().collect() } else { Vec::new() };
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
