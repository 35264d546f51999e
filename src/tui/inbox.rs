//! How the result of deferred work gets back to the view, or the part of one, that asked for it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::context::{Cx, Update, to_cx};

type Change<Owner> = Box<dyn FnOnce(&mut Owner, &mut Cx) + Send>;

/// The changes that wait for their owner. Its clones are the same inbox.
pub struct Inbox<Owner>(Arc<Mutex<VecDeque<Change<Owner>>>>);

impl<Owner> Default for Inbox<Owner> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<Owner> Clone for Inbox<Owner> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Owner: 'static> Inbox<Owner> {
    /// An update that changes the owner.
    pub fn update(&self, change: impl FnOnce(&mut Owner, &mut Cx) + Send + 'static) -> Update {
        let inbox = self.clone();
        to_cx(move |_| inbox.changes().push_back(Box::new(change)))
    }

    /// Makes the oldest change, and says whether there was one.
    pub fn deliver(self, owner: &mut Owner, cx: &mut Cx) -> bool {
        let Some(change) = self.changes().pop_front() else { return false };
        change(owner, cx);
        true
    }

    fn changes(&self) -> MutexGuard<'_, VecDeque<Change<Owner>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
