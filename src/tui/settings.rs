//! Dialogs for the strategy and the sampling settings.

use std::path::PathBuf;
use std::str::FromStr;

use super::context::{Cx, to_cx};
use super::dialog::{Fields, Form, Item, Picker};
use super::files;
use super::request::Request;
use crate::dataset::Form as AnswerForm;
use crate::engine::{Choices, Setup};
use crate::error::BadInput;
use crate::prompt::STRATEGIES;

pub fn pick_strategy(cx: &mut Cx) {
    let Setup { workspace, task, strategy, .. } = cx.setup.clone();
    cx.query_first(move |engine| {
        let own = engine.own_strategies(&workspace.session, &task)?;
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

/// Works under these choices from now on.
pub fn choose(choices: Choices, cx: &mut Cx) {
    let setup = cx.setup.clone();
    cx.query_first(move |engine| {
        let setup = engine.with_choices(setup, choices)?;
        // Ahead of any action that waits for the choice.
        Ok(to_cx(|cx| {
            cx.requests.push_front(Request::Change(Box::new(|current| *current = setup)))
        }))
    });
}

/// Switches numerical tasks between five options and the bare value.
pub fn switch_form(cx: &mut Cx) {
    let Some(question) = cx.setup.question() else { return };
    let task = question.task();
    if !task.is_numerical() {
        return cx.complain(format!("{} is no number, so it has one form only", task.id));
    }

    let form = if task.is_value_form() { AnswerForm::Options } else { AnswerForm::Value };
    cx.say(match form {
        AnswerForm::Value => {
            "Numerical tasks are asked for their value, and scored by their error."
        }
        AnswerForm::Options => "Numerical tasks are asked with five options.",
    });
    choose(Choices { form: Some(form), ..cx.setup.choices().clone() }, cx);
}

/// Switches between the answer alone and the prompt's own reasoning and experts.
pub fn switch_direct(cx: &mut Cx) {
    let direct = !cx.setup.choices().direct;
    cx.say(match direct {
        true => "The answer alone is asked for: one request, with no reasoning and no experts.",
        false => "The prompt is sent as it is written, with its reasoning and experts.",
    });
    choose(Choices { direct, ..cx.setup.choices().clone() }, cx);
}

/// What holds while a field is empty.
fn fallback(configured: Option<impl ToString>, otherwise: &str) -> String {
    configured
        .map_or(otherwise.to_owned(), |value| format!("{}, from the config", value.to_string()))
}

pub fn open_form(cx: &mut Cx) {
    let now = cx.setup.choices().clone();
    let config = &cx.engine.config;
    let when = |is_on, word| if is_on { word } else { "" };

    let mut fields = Fields::default();
    let temperature = fields.add(
        "Temperature",
        &shown(now.temperature),
        &fallback(config.temperature, "the model's own"),
    );
    let max_tokens = fields.add(
        "Reply tokens",
        &shown(now.max_tokens),
        &fallback(config.max_tokens, "the model's own limit"),
    );
    let experts = fields.add("Experts", when(now.quick, "one"), "all; \"one\" is quicker");
    let form = fields.add("Form", &shown(now.form), "each task's own; or value, options");
    let reasoning = fields.add(
        "Reasoning",
        &shown(now.reasoning),
        &fallback(config.reasoning, "the model's own; or off, low, medium, high"),
    );
    let clarify = fields.add(
        "Clarify",
        when(now.clarify, "on"),
        "off; \"on\" asks again after an unreadable reply",
    );
    let judge = fields.add(
        "Judge",
        &shown(now.judge.as_ref()),
        &fallback(config.judge.as_ref(), "none; or PROVIDER:NAME"),
    );
    let judge_scope =
        fields.add("Judge sees", when(now.judge_all, "all"), "needed; \"all\" is the paper's way");
    let reflector = fields.add(
        "Suggestions by",
        &shown(now.reflector.as_ref()),
        "the answering model; or PROVIDER:NAME",
    );

    let direct =
        fields.add("Direct", when(now.direct, "on"), "off; \"on\" asks for the answer alone");
    let paths: Vec<_> = now.pools.iter().map(|path| path.to_string_lossy()).collect();
    let pools = fields.add("Pool", &paths.join("; "), "none; or files of analogues, divided by ;");
    let pictures = fields.add(
        "Pictures",
        &shown(now.pictures),
        &fallback(config.pictures, "auto; or braille, pixels, kitty, iterm2, sixel"),
    );

    cx.open(Form::new("Settings", fields, move |fields| {
        let choices = Choices {
            temperature: fields.number(temperature, 0.0, 2.0)?,
            max_tokens: fields.number(max_tokens, 1, 1_000_000)?,
            quick: fields.either(experts, "all", "one")?,
            form: parsed(fields.optional(form))?,
            reasoning: parsed(fields.optional(reasoning))?,
            clarify: fields.either(clarify, "off", "on")?,
            judge: fields.optional(judge),
            judge_all: fields.either(judge_scope, "needed", "all")?,
            reflector: fields.optional(reflector),
            direct: fields.either(direct, "off", "on")?,
            pools: existing_paths(&fields.text(pools))?,
            pictures: parsed(fields.optional(pictures))?,
            ..now.clone()
        };
        Ok(to_cx(|cx| choose(choices, cx)))
    }));
}

fn parsed<T: FromStr<Err = BadInput>>(text: Option<String>) -> Result<Option<T>, String> {
    text.map(|text| text.parse()).transpose().map_err(|error: BadInput| error.0)
}

fn existing_paths(text: &str) -> Result<Vec<PathBuf>, String> {
    let names = text.split(';').map(str::trim).filter(|name| !name.is_empty());
    let existing = |name: &str| match files::typed_path(name) {
        path if path.exists() => Ok(path),
        _ => Err(format!("Pool: there is no file {name}")),
    };
    names.map(existing).collect()
}
