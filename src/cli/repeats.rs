//! Lets a repeatable flag, such as `--task`, stand on both sides of a command's name.

use std::ffi::OsString;

use clap::{ArgAction, Command};

/// Moves repeatable flags behind the command's name. clap would keep only one side's values.
pub fn gather(root: &Command, args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut args = args.into_iter();
    let mut front = Vec::from_iter(args.next());
    let mut moved = Vec::new();
    let mut command = root;

    while let Some(arg) = args.next() {
        let word = arg.to_string_lossy();
        let (name, joined) = word.split_once('=').map_or((&*word, false), |(name, _)| (name, true));
        let flag = root.get_arguments().find(|flag| {
            flag.get_long().is_some_and(|long| name.strip_prefix("--") == Some(long))
                || flag.get_short().is_some_and(|short| name == format!("-{short}"))
        });

        if let Some(action) = flag.map(clap::Arg::get_action) {
            let side = if matches!(action, ArgAction::Append) { &mut moved } else { &mut front };
            side.push(arg);
            if action.takes_values() && !joined {
                side.extend(args.next());
            }
        } else if let Some(inner) = command.find_subcommand(&arg) {
            command = inner;
            front.push(arg);
        } else {
            moved.push(arg);
            break;
        }
    }
    front.into_iter().chain(moved).chain(args).collect()
}

#[cfg(test)]
mod tests {
    use super::super::parse;

    #[test]
    fn no_value_is_lost_on_either_side_of_a_command() {
        for line in [
            "--task a run --task b,c",
            "-y --task=a --db run --task b run --dry-run --task c",
            "--task a prompt --task b show --task c",
            "--task a,b --task c",
        ] {
            let words = ["chemprompt"].into_iter().chain(line.split(' '));
            let cli = parse(words.map(Into::into)).unwrap();
            assert_eq!(cli.shared.select.task, ["a", "b", "c"], "{line}");
        }
    }
}
