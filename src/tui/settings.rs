//! Dialogs for the strategy and the sampling settings.

use std::str::FromStr;

use super::context::Cx;
use super::dialog::{Form, Item, Picker};
use super::effect::to_cx;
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

/// A field that is empty, or a number within the range.
pub fn optional_number<T>(text: &str, name: &str, low: T, high: T) -> Result<Option<T>, String>
where
    T: FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.parse().ok().filter(|number| low <= *number && *number <= high);
    if text.is_empty() || number.is_some() {
        Ok(number)
    } else {
        Err(format!("{name} is a number from {low} to {high}"))
    }
}

pub fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn open_form(cx: &mut Cx) {
    let now = cx.setup.settings.clone();
    let either = |text: &str, name: &str, no: &str, yes: &str| match text.to_lowercase() {
        text if text == yes || text == no || text.is_empty() => Ok(text == yes),
        _ => Err(format!("{name} is \"{no}\" or \"{yes}\"")),
    };
    let before = now.clone();
    let submit = move |values: &[String]| {
        let mut settings = before.clone();
        settings.params.temperature = optional_number(&values[0], "Temperature", 0.0, 2.0)?;
        settings.params.max_tokens = optional_number(&values[1], "Reply tokens", 1, 1_000_000)?;
        settings.quick = either(&values[2], "Experts", "all", "one")?;
        settings.judge = Some(values[3].clone()).filter(|judge| !judge.is_empty());
        if settings.judge != before.judge {
            settings.judge_url =
                settings.base_url.clone().filter(|_| values[3].starts_with("openai:"));
        }
        settings.judge_scope = if either(&values[4], "Judge sees", "needed", "all")? {
            Scope::All
        } else {
            Scope::Needed
        };
        settings.reflector = Some(values[5].clone()).filter(|model| !model.is_empty());
        Ok(to_cx(|cx| cx.change(|setup| setup.settings = settings)))
    };
    cx.open(
        Form::new("Settings", submit)
            .field("Temperature", &shown(now.params.temperature), "the model's own")
            .field("Reply tokens", &shown(now.params.max_tokens), "the model's own limit")
            .field("Experts", if now.quick { "one" } else { "" }, "all; \"one\" is quicker")
            .field("Judge", &shown(now.judge), "none; or PROVIDER:NAME")
            .field(
                "Judge sees",
                if now.judge_scope == Scope::All { "all" } else { "" },
                "needed; \"all\" is the paper's way",
            )
            .field(
                "Suggestions by",
                &shown(now.reflector),
                "the answering model; or PROVIDER:NAME",
            ),
    );
}
