//! Turning a drawing into the escape sequences of one of the three protocols.

use std::sync::atomic::{AtomicU32, Ordering};

use image::{DynamicImage, RgbaImage};
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::widgets::Widget;
use ratatui_image::Image;
use ratatui_image::picker::cap_parser::Parser;
use ratatui_image::protocol::{self, iterm2::Iterm2, kitty::Kitty, sixel::Sixel};

use super::probe::Capabilities;
use crate::chem::picture::{Drawing, Medium, Paper};

/// Where the size of a cell is unknown, a small one keeps the picture inside its pane.
const SMALL_CELL: Size = Size::new(6, 13);
/// The longest side in pixels. xterm cuts a sixel picture off at 1,000.
const LONGEST_SIXEL: u16 = 1000;
const LONGEST_OTHER: u16 = 3000;
const WHITE: [u8; 3] = [u8::MAX; 3];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Protocol {
    Kitty { compressed: bool },
    Iterm2,
    Sixel,
}

/// All that decides a picture's bytes, besides the drawing and its size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Graphics {
    protocol: Protocol,
    /// In pixels.
    cell: Size,
    background: Option<[u8; 3]>,
    in_tmux: bool,
    outlasts_text: bool,
}

/// A picture that is ready to send.
pub struct Encoded {
    /// As ratatui-image fills them, from the origin.
    pub cells: Buffer,
    /// What frees the terminal's memory of it.
    pub deletion: String,
    /// Whether it may stay under text that is written over it, until the screen is cleared.
    pub outlasts_text: bool,
}

impl Graphics {
    /// `None` means braille.
    pub fn choose(medium: Medium, capabilities: Capabilities, in_tmux: bool) -> Option<Self> {
        let kitty =
            Protocol::Kitty { compressed: capabilities.kitty_compression || !capabilities.kitty };
        let offered = [
            (capabilities.iterm2, Protocol::Iterm2),
            (capabilities.kitty, kitty),
            (capabilities.sixel, Protocol::Sixel),
        ];
        let best = offered.into_iter().find(|(is_offered, _)| *is_offered).map(|(_, one)| one);

        let protocol = match medium {
            Medium::Auto => capabilities.cell.and(best)?,
            Medium::Braille => return None,
            Medium::Pixels => best.unwrap_or(Protocol::Sixel),
            Medium::Kitty => kitty,
            Medium::Iterm2 => Protocol::Iterm2,
            Medium::Sixel => Protocol::Sixel,
        };
        let cell = capabilities.cell.map_or(SMALL_CELL, Size::from);
        // Konsole keeps a picture under new text. xterm does not, and flickers when it is cleared.
        let outlasts_text = protocol != kitty && !capabilities.is_xterm;
        Some(Self { protocol, cell, background: capabilities.background, in_tmux, outlasts_text })
    }

    /// The middle of the area, as far as one picture can fill it.
    pub fn usable(self, area: Rect) -> Rect {
        let longest = if self.protocol == Protocol::Sixel { LONGEST_SIXEL } else { LONGEST_OTHER };
        let width = area.width.min(longest / self.cell.width);
        let height = area.height.min(longest / self.cell.height);
        let x = area.x + (area.width - width) / 2;
        let y = area.y + (area.height - height) / 2;
        Rect { x, y, width, height }
    }

    /// It takes a while. `None` if the picture cannot be made, as without a font.
    pub fn encode(self, drawing: &Drawing, size: Size) -> Option<Encoded> {
        let image = self.paint(drawing, size)?;
        let mut deletion = String::new();
        let protocol = match self.protocol {
            Protocol::Kitty { compressed } => {
                let id = new_id();
                let (start, escape, end) = Parser::tmux_start_escape_end(self.in_tmux);
                deletion = format!("{start}{escape}_Ga=d,d=I,i={id},q=2{escape}\\{end}");
                Kitty::new(image, size, id, self.in_tmux, compressed, false)
                    .map(protocol::Protocol::Kitty)
            }
            Protocol::Iterm2 => {
                Iterm2::new(image, size, self.in_tmux).map(protocol::Protocol::ITerm2)
            }
            // tmux places sixel itself. Passed through it, a picture would miss its pane.
            Protocol::Sixel => Sixel::new(image, size, false).map(protocol::Protocol::Sixel),
        };

        let mut cells = Buffer::empty(Rect::new(0, 0, size.width, size.height));
        Image::new(&protocol.ok()?).render(cells.area, &mut cells);
        Some(Encoded { cells, deletion, outlasts_text: self.outlasts_text })
    }

    /// On the terminal's own background, which shows through; on white where that is unknown.
    fn paint(self, drawing: &Drawing, size: Size) -> Option<DynamicImage> {
        let paper = Paper {
            width: u32::from(size.width) * u32::from(self.cell.width),
            height: u32::from(size.height) * u32::from(self.cell.height),
            row_height: self.cell.height.into(),
            colour: self.background.unwrap_or(WHITE),
        };
        let mut image =
            RgbaImage::from_raw(paper.width, paper.height, drawing.pixels(paper).ok()?)?;

        for pixel in image.pixels_mut() {
            let [red, green, blue, _] = pixel.0;
            if Some([red, green, blue]) == self.background {
                pixel.0[3] = 0;
            }
        }
        Some(image.into())
    }
}

/// Programs that share a kitty window share its ids, so each starts from its own.
fn new_id() -> u32 {
    static MADE: AtomicU32 = AtomicU32::new(0);
    let count = MADE.fetch_add(1, Ordering::Relaxed);
    (std::process::id() << 10).wrapping_add(count) % 0xff_ffff + 1
}
