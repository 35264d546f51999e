//! Environment variables, behind a function so that tests can give their own.

/// Reads environment variables.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A variable of this process. An empty one counts as not set.
pub fn process_variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}
