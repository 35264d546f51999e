//! Boxes over a view that take all keys until they close.

mod form;
mod frame;
mod pager;
mod picker;
mod writer;

pub use form::{Fields, Form};
pub use pager::Pager;
pub use picker::{Checklist, Item, Picker, ranked};
pub use writer::Writer;
