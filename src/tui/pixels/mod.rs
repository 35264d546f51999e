//! Pictures in real pixels.
//!
//! A view reserves an area for a drawing. The event loop has it encoded on another thread, and the
//! terminal sends it once, unless a dialog has been drawn over the area.

mod encode;
pub mod probe;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use ratatui::buffer::{Buffer, CellDiffOption};
use ratatui::layout::{Rect, Size};

use crate::chem::picture::{Charset, Drawing, Medium};
pub use encode::Encoded;
use encode::Graphics;
use probe::Capabilities;

/// How many encoded pictures are kept.
const KEPT: usize = 12;

/// What the views, the loop and the terminal know of pictures. Its clones are the same.
#[derive(Clone, Default)]
pub struct Pixels(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    medium: Medium,
    environment: Environment,
    capabilities: Capabilities,
    /// In the frame that is being drawn.
    reserved: Vec<(Rect, EncodingJob)>,
    /// What the last frame lacked.
    missing: Option<EncodingJob>,
    is_encoding: bool,
    /// The newest last. `None` for a picture that could not be made.
    encoded: VecDeque<(EncodingJob, Option<Arc<Encoded>>)>,
}

/// What is known without asking the terminal.
#[derive(Clone, Copy, Default)]
pub struct Environment {
    /// It has no colour or no braille, so it gets no pixels unless they are asked for.
    pub is_plain: bool,
    pub in_tmux: bool,
    /// tmux and screen answer for themselves, not for the terminal around them.
    pub in_multiplexer: bool,
    /// The size of a cell in pixels, by the size of the window.
    pub cell: Option<(u16, u16)>,
}

impl Environment {
    pub fn detect(has_colours: bool) -> Self {
        let term = std::env::var("TERM").unwrap_or_default();
        let in_tmux = term.starts_with("tmux") || std::env::var_os("TMUX").is_some();
        Self {
            is_plain: !has_colours || Charset::detect() == Charset::Ascii,
            in_tmux,
            in_multiplexer: in_tmux || term.starts_with("screen"),
            cell: None,
        }
    }
}

/// A picture to encode.
#[derive(Clone)]
pub struct EncodingJob {
    drawing: Arc<Drawing>,
    size: Size,
    graphics: Graphics,
}

impl PartialEq for EncodingJob {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.drawing, &other.drawing)
            && self.size == other.size
            && self.graphics == other.graphics
    }
}

impl EncodingJob {
    pub fn encode(&self) -> Option<Encoded> {
        self.graphics.encode(&self.drawing, self.size)
    }
}

/// A picture at its place on the screen.
#[derive(Clone)]
pub struct Placed {
    pub area: Rect,
    pub picture: Arc<Encoded>,
}

impl PartialEq for Placed {
    fn eq(&self, other: &Self) -> bool {
        self.area == other.area && Arc::ptr_eq(&self.picture, &other.picture)
    }
}

impl State {
    fn may_have_pixels(&self) -> bool {
        match self.medium {
            Medium::Auto => !self.environment.is_plain,
            medium => medium != Medium::Braille,
        }
    }

    fn graphics(&self) -> Option<Graphics> {
        if !self.may_have_pixels() {
            return None;
        }
        let cell = self.capabilities.cell.or(self.environment.cell);
        let capabilities = Capabilities { cell, ..self.capabilities };
        Graphics::choose(self.medium, capabilities, self.environment.in_tmux)
    }

    fn outcome(&self, job: &EncodingJob) -> Option<&Option<Arc<Encoded>>> {
        self.encoded.iter().find(|(known, _)| known == job).map(|(_, outcome)| outcome)
    }
}

impl Pixels {
    pub fn set_medium(&self, medium: Medium) {
        self.0.borrow_mut().medium = medium;
    }

    pub fn set_environment(&self, environment: Environment) {
        self.0.borrow_mut().environment = environment;
    }

    pub fn set_capabilities(&self, capabilities: Capabilities) {
        self.0.borrow_mut().capabilities = capabilities;
    }

    pub fn are_on(&self) -> bool {
        self.0.borrow().graphics().is_some()
    }

    /// Whether what the terminal would say matters.
    pub fn wants_probe(&self) -> bool {
        let state = self.0.borrow();
        state.may_have_pixels() && !state.environment.in_multiplexer
    }

    /// Empties the area for the drawing, or says that it must be drawn in text.
    pub fn reserve(&self, drawing: &Arc<Drawing>, area: Rect, buffer: &mut Buffer) -> bool {
        let mut state = self.0.borrow_mut();
        let Some(graphics) = state.graphics().filter(|_| drawing.gains_from_pixels()) else {
            return false;
        };
        let area = area.intersection(buffer.area);
        let used = graphics.usable(area);
        let job = EncodingJob { drawing: drawing.clone(), size: used.as_size(), graphics };
        if used.is_empty() || state.outcome(&job).is_some_and(Option::is_none) {
            return false;
        }

        for position in area.positions() {
            buffer[position].reset();
        }
        // An earlier picture is gone if this one lies over it.
        state.reserved.retain(|(earlier, _)| !earlier.intersects(area));
        for position in used.positions() {
            buffer[position].set_diff_option(CellDiffOption::Skip);
        }
        state.reserved.push((used, job));
        true
    }

    /// The pictures of a finished frame: those that are encoded, and that nothing was drawn over.
    pub fn finish_frame(&self, buffer: &mut Buffer) -> Vec<Placed> {
        let mut state = self.0.borrow_mut();
        state.missing = None;

        let mut placed = Vec::new();
        for (area, job) in std::mem::take(&mut state.reserved) {
            let mut is_untouched = true;
            for position in area.positions() {
                let cell = &mut buffer[position];
                is_untouched &= cell.diff_option == CellDiffOption::Skip && cell.symbol() == " ";
                cell.set_diff_option(CellDiffOption::None);
            }

            match state.outcome(&job).cloned().flatten() {
                _ if !is_untouched => {}
                Some(picture) => placed.push(Placed { area, picture }),
                None => state.missing = Some(job),
            }
        }
        placed
    }

    /// What to encode now. One picture is made at a time, so those that are scrolled past never are.
    pub fn next_job(&self) -> Option<EncodingJob> {
        let mut state = self.0.borrow_mut();
        let job = state.missing.take()?;
        if state.is_encoding {
            return None;
        }
        state.is_encoding = true;
        Some(job)
    }

    pub fn deliver(&self, job: EncodingJob, picture: Option<Encoded>) {
        let mut state = self.0.borrow_mut();
        state.is_encoding = false;
        state.encoded.push_back((job, picture.map(Arc::new)));
        if state.encoded.len() > KEPT {
            state.encoded.pop_front();
        }
    }
}
