//! The one distinction that errors carry to the top: whether the user's input is at fault.

/// Bad usage or input. The message names the cause and the place. The process exits with status 2.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Builds a [`BadInput`] as `format!` builds a string.
macro_rules! bad_input {
    ($($argument:tt)*) => {
        $crate::error::BadInput(format!($($argument)*))
    };
}
pub(crate) use bad_input;
