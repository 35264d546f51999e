//! Keeps a panic inside a library that reads structures or files from ending the program or marking the screen.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread is about to be caught. A panic hook should then do nothing.
pub fn panic_is_caught() -> bool {
    GUARDED.get()
}

/// The result of the work, or `None` if it panicked.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !panic_is_caught() {
                report(info);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    result.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_none_and_the_guard_ends() {
        assert_eq!(guarded(panic_is_caught), Some(true));
        assert_eq!(guarded(|| panic!("inside")), None::<()>);
        assert!(!panic_is_caught());
    }
}
