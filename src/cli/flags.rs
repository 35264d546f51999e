//! Which of the shared flags each command uses. The others are accepted with a warning, since
//! scripts pass the same flags to every command, and are left out of its help.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

const STORAGE: &str = "db config session";
const DATA: &str = "data form";
const MODEL: &str = "model base-url temperature max-tokens reasoning seed no-cache yes";
const JUDGE: &str = "judge judge-all";
const PROMPT: &str = "strategy prompt original";
const EXPERTS: &str = "quick clarify direct pool";
const SELECT: &str = "domain task material split";

/// The shared flags of a command, given by its words. Without any, it is the TUI.
fn used(words: &[&str]) -> Vec<&'static str> {
    let groups: &[&str] = match words {
        [] => &[
            STORAGE,
            DATA,
            MODEL,
            JUDGE,
            EXPERTS,
            "reflect-model strategy prompt task material split",
        ],
        ["ask"] => &[STORAGE, DATA, MODEL, JUDGE, PROMPT, EXPERTS, "json"],
        ["suggest"] => &[STORAGE, DATA, MODEL, JUDGE, PROMPT, EXPERTS, "reflect-model json"],
        ["optimize"] => &[STORAGE, DATA, MODEL, JUDGE, PROMPT, EXPERTS, "reflect-model task json"],
        ["ablate"] => &[STORAGE, DATA, MODEL, JUDGE, PROMPT, EXPERTS, "limit task json"],
        ["race"] => &[STORAGE, DATA, MODEL, JUDGE, EXPERTS, "strategy limit task json"],
        ["run"] => &[STORAGE, DATA, MODEL, JUDGE, PROMPT, EXPERTS, SELECT, "limit json"],
        ["predict"] => &[STORAGE, MODEL, JUDGE, PROMPT, EXPERTS, "data task json"],

        ["questions"] => &[STORAGE, DATA, SELECT, "limit seed json"],
        ["rescore"] => &[STORAGE, JUDGE, "data base-url max-tokens no-cache yes json"],
        ["grade"] => &[DATA, JUDGE, "db config base-url max-tokens no-cache yes json"],
        ["report" | "export"] => &[STORAGE, SELECT, "strategy model json"],
        ["compare"] => &[STORAGE, SELECT, "strategy model data base-url yes json"],
        ["override"] => &[STORAGE, "strategy model"],
        ["runs", ..] => &[STORAGE, "yes json"],

        ["prompt", "export"] => &[STORAGE, DATA, MODEL, PROMPT, SELECT, "quick direct pool json"],
        ["prompt", ..] => &[STORAGE, PROMPT, "data task json"],
        ["case", "ask"] => &[STORAGE, MODEL, "strategy task material json"],
        ["case", "replay" | "fork"] => &[STORAGE, MODEL, "json"],
        ["case", ..] => &[STORAGE, "yes json"],
        ["material", ..] => &[STORAGE, "data json"],
        ["sessions", ..] => &["db config yes json"],

        ["similar"] => &[STORAGE, "data pool limit json"],
        ["facts"] => &["data json"],
        ["data", ..] => &["data seed json"],
        ["models"] => &["config model base-url json"],
        ["doctor"] => &["db config model base-url json"],
        ["tools"] => &["config json"],
        ["keys"] => &["config"],
        ["work"] => &["db config"],
        _ => &[],
    };
    groups.iter().flat_map(|group| group.split(' ')).collect()
}

/// The shared flags on the command line that its command does not use, as in `--seed`.
pub fn ignored(root: &Command, matches: &ArgMatches) -> Vec<String> {
    let mut words = Vec::new();
    let mut innermost = matches;
    while let Some((word, inner)) = innermost.subcommand() {
        words.push(word);
        innermost = inner;
    }

    let used = used(&words);
    let shared = root.get_arguments().filter(|flag| flag.is_global_set());
    let given = shared.filter(|flag| {
        matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
    });
    let ignored = given.filter_map(|flag| flag.get_long().filter(|name| !used.contains(name)));
    ignored.map(|name| format!("--{name}")).collect()
}

/// The command tree as help shows it.
pub fn for_help(mut root: Command) -> Command {
    let shared = root.get_arguments().filter(|flag| flag.is_global_set());
    let shared: Vec<String> =
        shared.filter_map(|flag| flag.get_long().map(str::to_owned)).collect();

    root.build();
    root.mut_subcommands(|command| hide_unused(command, &[], &shared))
}

fn hide_unused(command: Command, outer: &[&str], shared: &[String]) -> Command {
    let name = command.get_name().to_owned();
    let words = [outer, &[&name]].concat();
    let used = used(&words);

    let is_unused = |name: &str| shared.iter().any(|known| known == name) && !used.contains(&name);
    command
        .mut_args(
            |flag| if flag.get_long().is_some_and(is_unused) { flag.hide(true) } else { flag },
        )
        .mut_subcommands(|inner| hide_unused(inner, &words, shared))
}
