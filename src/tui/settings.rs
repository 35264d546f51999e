//! Dialogs for the strategy and the sampling settings.

use super::context::{Cx, to_cx};
use super::dialog::{Fields, Form, Item, Picker};
use super::setup::Setup;
use crate::grade::judge::Scope;
use crate::prompt::STRATEGIES;

pub fn pick_strategy(cx: &mut Cx) {
    let Setup { session, task, strategy, .. } = cx.setup.clone();
    cx.query_first(move |engine| {
        let mut own = engine.store.strategies_used(&session, &task)?;
        own.retain(|name| STRATEGIES.iter().all(|(id, _)| id != name));
        let known = STRATEGIES.iter().map(|(id, about)| ((*id).to_owned(), *about));
        let item = |(id, about): (String, &str)| {
            Item::new(id.clone(), about, to_cx(|cx| cx.change(|setup| setup.strategy = id)))
        };
        let items: Vec<Item> =
            known.chain(own.into_iter().map(|id| (id, "from a prompt file"))).map(item).collect();
        Ok(to_cx(move |cx| cx.open(Picker::new("Strategy", items).on(&strategy))))
    });
}

pub fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn open_form(cx: &mut Cx) {
    let now = cx.setup.settings.clone();
    let mut fields = Fields::default();
    let temperature = fields.add("Temperature", &shown(now.params.temperature), "the model's own");
    let max_tokens =
        fields.add("Reply tokens", &shown(now.params.max_tokens), "the model's own limit");
    let experts =
        fields.add("Experts", if now.quick { "one" } else { "" }, "all; \"one\" is quicker");
    let judge = fields.add("Judge", &shown(now.judge.as_ref()), "none; or PROVIDER:NAME");
    let judge_scope = fields.add(
        "Judge sees",
        if now.judge_scope == Scope::All { "all" } else { "" },
        "needed; \"all\" is the paper's way",
    );
    let reflector = fields.add(
        "Suggestions by",
        &shown(now.reflector.as_ref()),
        "the answering model; or PROVIDER:NAME",
    );

    cx.open(Form::new("Settings", fields, move |fields| {
        let mut settings = now.clone();
        settings.params.temperature = fields.number(temperature, 0.0, 2.0)?;
        settings.params.max_tokens = fields.number(max_tokens, 1, 1_000_000)?;
        settings.quick = fields.either(experts, "all", "one")?;
        settings.reflector = fields.optional(reflector);

        settings.judge = fields.optional(judge);
        if settings.judge != now.judge {
            settings.judge_url =
                settings.base_url.clone().filter(|_| fields.text(judge).starts_with("openai:"));
        }
        let sees_all = fields.either(judge_scope, "needed", "all")?;
        settings.judge_scope = if sees_all { Scope::All } else { Scope::Needed };

        Ok(to_cx(|cx| cx.change(|setup| setup.settings = settings)))
    }));
}
