//! Choosing a model: an embedded size, what a server offers, or a new endpoint.

use super::action::{Action, WorkbenchAction};
use super::context::{Cx, Update, to_cx};
use super::dialog::{Fields, Form, Item, Picker};
use super::request::Request;
use super::settings;
use crate::engine::{Choices, Engine, ModelRef, is_embedded, without_secrets};
use crate::llm::{self, Config};
use crate::text::bytes;

const FIRST_CHOICE: &str = "Choose a model. An embedded one is downloaded once from Hugging Face \
                            and then runs on this machine.";

/// Whether the model may be asked. If not, the user is first asked about its download, and the
/// action is tried again once they have chosen.
pub fn is_ready(cx: &mut Cx, action: impl Into<Action>) -> bool {
    let action = action.into();
    let model = cx.setup.model().to_owned();
    if !is_embedded(&model) || cx.agreed.as_ref().is_none_or(|agreed| agreed.contains(&model)) {
        return true;
    }
    cx.query_first(move |engine| {
        let on_disk = engine
            .model(&ModelRef::new(&model, None))
            .is_ok_and(|model| model.download_size().is_none());
        Ok(if on_disk {
            choose(model, None, Some(action))
        } else {
            to_cx(move |cx| open_picker(cx, Some(action)))
        })
    });
    false
}

fn choose(model: String, base_url: Option<String>, then: Option<Action>) -> Update {
    to_cx(move |cx| {
        if let Some(agreed) = &mut cx.agreed {
            agreed.insert(model.clone());
        }
        let flags = Choices { models: vec![model.clone()], base_url, ..Choices::default() };
        let choices = match cx.engine.choose(flags, cx.setup.choices().clone()) {
            Ok(choices) => choices,
            Err(error) => return cx.complain(error),
        };

        let may_be_slow = !choices.direct && is_embedded(&model) && then.is_some_and(runs_prompt);
        if !may_be_slow {
            return apply(choices, then)(cx);
        }
        cx.query_first(move |engine| {
            Ok(match engine.is_first_embedded_run(&model) {
                true => to_cx(move |cx| offer_direct(choices, then, cx)),
                false => apply(choices, then),
            })
        });
    })
}

/// Goes to a model that is at today's address if it is of today's provider.
pub fn switch_to(name: String, cx: &mut Cx) {
    let address = cx.setup.settings().conditions.model.beside(&name, None).address;
    let base_url = address.map(|public| cx.engine.whole_address(&public));
    choose(name, base_url, None)(cx);
}

fn runs_prompt(action: Action) -> bool {
    use WorkbenchAction::{FreshRun, QuickRun, Run, RunAll};
    [Run, QuickRun, FreshRun, RunAll].map(Action::from).contains(&action)
}

fn apply(choices: Choices, then: Option<Action>) -> Update {
    to_cx(move |cx| {
        settings::choose(choices, cx);
        if let Some(action) = then {
            cx.request(Request::Act(action));
        }
    })
}

fn offer_direct(choices: Choices, then: Option<Action>, cx: &mut Cx) {
    let direct = Choices { direct: true, ..choices.clone() };
    let items = [
        Item::new("The answer alone", "seconds a question", apply(direct, then)),
        Item::new("Reasoning and experts", "about a minute on two cores", apply(choices, then)),
    ];
    let key = cx.keymap.short(WorkbenchAction::SwitchDirect.into(), false).unwrap_or_default();
    let intro = format!("The embedded model writes slowly. {key} switches between these later.");
    cx.open(Picker::new("What to ask for", items).intro(&intro));
}

/// With `then`, a run waits for the choice.
pub fn open_picker(cx: &mut Cx, then: Option<Action>) {
    let current = cx.setup.model().to_owned();
    let address = cx.setup.settings().conditions.model.address.as_deref();
    let base_url = address.map(|public| cx.engine.whole_address(public));
    cx.query_first(move |engine| {
        let mut items: Vec<Item> =
            llm::presets().iter().map(|preset| embedded_item(engine, preset, then)).collect();
        items.extend(server_items(&engine.config, &current, base_url, then));

        let ask_name = to_cx(move |cx| cx.open(name_form("", None, then)));
        items.push(Item::new("Type a model's name…", "PROVIDER:NAME, or local:FOLDER", ask_name));

        let intro = if then.is_some() { FIRST_CHOICE } else { "" };
        Ok(to_cx(move |cx| cx.open(Picker::new("Model", items).intro(intro).on(&current))))
    });
}

/// The ways to a server's models: a new server, the one in use, and each known provider.
fn server_items(
    config: &Config,
    current: &str,
    base_url: Option<String>,
    then: Option<Action>,
) -> Vec<Item> {
    let kinds = "llama.cpp, vLLM, Ollama, any like OpenAI";
    let mut items =
        vec![Item::new("Connect to a server…", kinds, to_cx(move |cx| connect(cx, then)))];

    if let Some(url) = base_url {
        let provider = llm::provider_of(current).to_owned();
        let detail = without_secrets(&url);
        let open = to_cx(move |cx| list(cx, provider, Some(url), then));
        items.push(Item::new("This server's models…", detail, open));
    }

    for provider in config.providers() {
        let label = format!("{}…", provider.name);
        let detail = match provider.missing_key {
            Some(variable) => format!("needs ${variable}"),
            None => without_secrets(&provider.base_url),
        };
        items.push(Item::new(label, detail, to_cx(move |cx| list(cx, provider.name, None, then))));
    }
    items
}

fn embedded_item(engine: &Engine, preset: &llm::Preset, then: Option<Action>) -> Item {
    let spec = format!("local:{}", preset.name);
    let download =
        engine.model(&ModelRef::new(&spec, None)).ok().and_then(|model| model.download_size());
    let download =
        download.map_or("on disk".to_owned(), |size| format!("{} download", bytes(size)));
    Item::new(
        spec.clone(),
        format!("{download}, {} of memory", bytes(preset.memory_bytes)),
        choose(spec, None, then),
    )
}

fn name_form(start: &str, base_url: Option<String>, then: Option<Action>) -> Form {
    let submit = move |spec: String| {
        let base_url = base_url.clone();
        Ok(to_cx(move |cx| {
            cx.query_first(move |engine| {
                Ok(match engine.model(&ModelRef::new(&spec, base_url.clone())) {
                    Ok(_) => choose(spec, base_url, then),
                    Err(error) => {
                        to_cx(move |cx| cx.open(name_form(&spec, base_url, then).error(error.0)))
                    }
                })
            });
        }))
    };
    Form::single("Model", "Model", start, "PROVIDER:NAME", submit)
}

fn list(cx: &mut Cx, provider: String, base_url: Option<String>, then: Option<Action>) {
    cx.say(format!("Asking {provider} for its models…"));
    cx.spawn(async move |engine, post| {
        let listed = llm::list_models(&engine.config, &provider, base_url.as_deref()).await;
        post.send(to_cx(move |cx| {
            cx.notice = None;
            match listed {
                Ok(names) => offer_listed(&names, &provider, base_url, then, cx),
                Err(failure) => cx.open(
                    name_form(&format!("{provider}:"), base_url, then).error(failure.message),
                ),
            }
        }));
        Ok(())
    });
}

fn offer_listed(
    names: &[String],
    provider: &str,
    base_url: Option<String>,
    then: Option<Action>,
    cx: &mut Cx,
) {
    if names.is_empty() {
        let form = name_form(&format!("{provider}:"), base_url, then);
        return cx.open(form.error("The server lists no models."));
    }

    let item = |name: &String| {
        Item::new(name, "", choose(format!("{provider}:{name}"), base_url.clone(), then))
    };
    cx.open(Picker::new(&format!("Models of {provider}"), names.iter().map(item)));
}

/// What the form for a new server holds.
#[derive(Default)]
struct Endpoint {
    address: String,
    name: String,
    key_variable: Option<String>,
}

fn connect(cx: &mut Cx, then: Option<Action>) {
    cx.open(endpoint_form(&Endpoint::default(), then));
}

fn endpoint_form(start: &Endpoint, then: Option<Action>) -> Form {
    let mut fields = Fields::default();
    let address = fields.add("Address", &start.address, "http://localhost:8000/v1");
    let name = fields.add("Save as", &start.name, "optional: a name for the config file");
    let key_variable = fields.add(
        "Key's variable",
        start.key_variable.as_deref().unwrap_or_default(),
        "optional: such as LAB_API_KEY, not the key",
    );

    Form::new("Connect to a server", fields, move |fields| {
        let address = fields.optional(address).ok_or("Give the server's address")?;
        match (fields.optional(name), fields.optional(key_variable)) {
            (None, None) => Ok(to_cx(move |cx| list(cx, "openai".into(), Some(address), then))),
            (None, Some(_)) => Err("A server with a key needs a name to be saved under".to_owned()),
            (Some(name), key_variable) => Ok(to_cx(move |cx| {
                let endpoint = Endpoint { address, name, key_variable };
                cx.query_first(move |engine| Ok(save_endpoint(&engine.config, endpoint, then)));
            })),
        }
    })
}

fn save_endpoint(config: &Config, endpoint: Endpoint, then: Option<Action>) -> Update {
    let mut config = config.clone();
    match config.save_endpoint(&endpoint.name, &endpoint.address, endpoint.key_variable.as_deref())
    {
        Ok(()) => to_cx(move |cx| {
            cx.engine = cx.engine.with_config(config);
            list(cx, endpoint.name, None, then);
        }),
        Err(error) => {
            to_cx(move |cx| cx.open(endpoint_form(&endpoint, then).error(format!("{error:#}"))))
        }
    }
}
