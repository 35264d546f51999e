//! Which key does what, by the action table and the user's `[keys]`.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::{Action, EVERYWHERE, MOVING};
use crate::error::{BadInput, bad_input};
use crate::text::did_you_mean;

/// Each key's name in the config, its label on the screen, and its code.
const NAMED: [(&str, &str, KeyCode); 15] = [
    ("esc", "Esc", KeyCode::Esc),
    ("enter", "Enter", KeyCode::Enter),
    ("tab", "Tab", KeyCode::Tab),
    ("shift+tab", "Shift+Tab", KeyCode::BackTab),
    ("space", "Space", KeyCode::Char(' ')),
    ("backspace", "Backspace", KeyCode::Backspace),
    ("delete", "Del", KeyCode::Delete),
    ("up", "↑", KeyCode::Up),
    ("down", "↓", KeyCode::Down),
    ("left", "←", KeyCode::Left),
    ("right", "→", KeyCode::Right),
    ("pageup", "PgUp", KeyCode::PageUp),
    ("pagedown", "PgDn", KeyCode::PageDown),
    ("home", "Home", KeyCode::Home),
    ("end", "End", KeyCode::End),
];

/// A key with Ctrl or Alt. Shift is part of the character.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    pub fn parse(text: &str) -> Option<Self> {
        for (prefix, modifier) in [("ctrl+", KeyModifiers::CONTROL), ("alt+", KeyModifiers::ALT)] {
            if let Some(rest) = text.to_lowercase().strip_prefix(prefix) {
                let key = Self::parse(rest)?;
                return Some(Self { modifiers: key.modifiers | modifier, ..key });
            }
        }

        let lower = text.to_lowercase();
        let named = NAMED.iter().find(|(name, ..)| *name == lower).map(|(.., code)| *code);
        let function = || {
            lower.strip_prefix('f')?.parse().ok().filter(|n| (1..=12).contains(n)).map(KeyCode::F)
        };
        let code = named.or_else(function).or_else(|| text.parse().ok().map(KeyCode::Char))?;
        Some(Self { code, modifiers: KeyModifiers::NONE })
    }

    pub fn of(event: KeyEvent) -> Self {
        let modifiers = event.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT);
        Self { code: event.code, modifiers }
    }

    #[cfg(test)]
    pub fn event(self) -> KeyEvent {
        KeyEvent::new(self.code, self.modifiers)
    }

    fn is_typed(self) -> bool {
        matches!(self.code, KeyCode::Char(_)) && self.modifiers.is_empty()
    }

    fn label(self, ctrl: &str) -> String {
        let mut held = String::new();
        if self.modifiers.contains(KeyModifiers::CONTROL) {
            held += ctrl;
        }
        if self.modifiers.contains(KeyModifiers::ALT) {
            held += "Alt+";
        }

        let key = match NAMED.iter().find(|(.., code)| *code == self.code) {
            Some((_, label, _)) => (*label).to_owned(),
            None => self.code.to_string(),
        };
        if held.is_empty() || key.chars().count() > 1 {
            held + &key
        } else {
            held + &key.to_uppercase()
        }
    }
}

/// Every action with its keys.
pub struct Keymap(Vec<(Action, Vec<Key>)>);

impl Keymap {
    /// A key that the user gives to an action is taken from its default holder in the same scope.
    pub fn new(rebound: &BTreeMap<String, Vec<String>>) -> Result<Self, BadInput> {
        let defaults = |action: &Action| {
            (*action, action.row().keys.split_whitespace().filter_map(Key::parse).collect())
        };
        let mut table: Vec<(Action, Vec<Key>)> = Action::ALL.iter().map(defaults).collect();

        for (name, texts) in rebound {
            let parse = |text: &String| {
                Key::parse(text).ok_or_else(|| {
                    bad_input!("[keys] {name}: \"{text}\" is no key; write it like ctrl+r, f5 or x")
                })
            };
            let keys = texts.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
            let Some(&action) = Action::ALL.iter().find(|action| action.row().name == name) else {
                let hint = did_you_mean(name, table.iter().map(|(action, _)| action.row().name));
                return Err(bad_input!(
                    "[keys]: there is no action \"{name}\".{hint} `chemprompt keys` lists them"
                ));
            };

            let scope = action.row().scope;
            for (other, its_keys) in &mut table {
                if *other == action {
                    its_keys.clone_from(&keys);
                } else if scope == other.row().scope || scope == EVERYWHERE {
                    its_keys.retain(|key| !keys.contains(key));
                }
            }
        }
        Ok(Self(table))
    }

    /// The action of a key, looking in the given scopes before the common ones.
    pub fn action(&self, key: Key, scopes: &[&str], typing: bool) -> Option<Action> {
        if typing && key.is_typed() {
            return None;
        }
        let common = if typing { &[EVERYWHERE][..] } else { &[EVERYWHERE, MOVING] };
        let find = |scope: &&str| {
            self.0.iter().find(|(action, keys)| action.row().scope == *scope && keys.contains(&key))
        };
        scopes.iter().chain(common).find_map(find).map(|(action, _)| *action)
    }

    /// Whether any action has this key, in any scope.
    pub fn is_bound(&self, key: Key) -> bool {
        self.0.iter().any(|(_, keys)| keys.contains(&key))
    }

    fn keys(&self, action: Action) -> impl Iterator<Item = Key> {
        self.0.iter().filter(move |(known, _)| *known == action).flat_map(|(_, keys)| keys).copied()
    }

    /// The first key that works just now, as the footer writes it: `^R`.
    pub fn short(&self, action: Action, typing: bool) -> Option<String> {
        self.keys(action).find(|key| !(typing && key.is_typed())).map(|key| key.label("^"))
    }

    /// A key for a sentence, if possible one that also works in the editor: `Ctrl+R`.
    pub fn label(&self, action: impl Into<Action>) -> String {
        let action = action.into();
        match self.keys(action).min_by_key(|key| key.is_typed()) {
            Some(key) => key.label("Ctrl+"),
            None => format!("the command \"{}\"", action.row().name),
        }
    }

    /// All keys, for lists.
    pub fn labels(&self, action: Action) -> String {
        self.keys(action).map(|key| key.label("Ctrl+")).collect::<Vec<_>>().join(" ")
    }

    /// The actions by scope, in the table's order.
    pub fn by_scope(&self) -> Vec<(&'static str, Vec<Action>)> {
        let mut scopes: Vec<(&str, Vec<Action>)> = Vec::new();
        for &action in Action::ALL {
            match scopes.iter_mut().find(|(scope, _)| *scope == action.row().scope) {
                Some((_, actions)) => actions.push(action),
                None => scopes.push((action.row().scope, vec![action])),
            }
        }
        scopes
    }

    /// The whole table in Markdown.
    pub fn markdown(&self) -> String {
        let section = |(scope, actions): (&str, Vec<Action>)| {
            let row = |a: &Action| {
                format!("| {} | {} | `{}` |\n", self.labels(*a), a.row().help, a.row().name)
            };
            let rows: String = actions.iter().map(row).collect();
            format!("## {scope}\n\n| Keys | Does | Name |\n|---|---|---|\n{rows}")
        };
        self.by_scope().into_iter().map(section).collect::<Vec<_>>().join("\n")
    }
}
