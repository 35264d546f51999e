//! Coalescing of repeated work.

/// Lets one query of a kind run at a time, and remembers whether it was asked for again meanwhile.
#[derive(Debug, Default, PartialEq)]
pub enum Latest {
    #[default]
    Idle,
    Busy,
    Stale,
}

impl Latest {
    /// Whether to start now.
    pub fn begin(&mut self) -> bool {
        let idle = *self == Self::Idle;
        *self = if idle { Self::Busy } else { Self::Stale };
        idle
    }

    /// Whether to ask again.
    pub fn end(&mut self) -> bool {
        std::mem::take(self) == Self::Stale
    }
}
