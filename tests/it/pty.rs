//! A program in a pseudo-terminal, with an emulator that shows what a user would see.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::eventually;

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Option<(Box<dyn MasterPty + Send>, Box<dyn Write + Send>)>,
    /// The emulator, and every byte that it was sent.
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    closed: Arc<AtomicBool>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}

impl Pty {
    /// Starts the command at 80×24, with only the environment that it was given.
    pub fn start(command: &Command) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        command.get_current_dir().into_iter().for_each(|folder| builder.cwd(folder));
        let pair = portable_pty::native_pty_system().openpty(size(80, 24)).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let (seen, closed) = (
            Arc::new(Mutex::new((vt100::Parser::new(24, 80, 0), Vec::new()))),
            Arc::new(AtomicBool::new(false)),
        );
        let (mut reader, writer) =
            (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
        let (shared, is_closed) = (seen.clone(), closed.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            // The reader holds the terminal open, so it must end for a hang-up.
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let (parser, raw) = &mut *shared.lock().unwrap();
                parser.process(&bytes[..count]);
                raw.extend(&bytes[..count]);
                if is_closed.load(Ordering::SeqCst) {
                    return;
                }
            }
        });
        Self { child, master: Some((pair.master, writer)), seen, closed }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.master.as_mut().unwrap().1.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().0.screen().clone()
    }

    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        eventually(text, || self.screen().contents().contains(text));
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.seen.lock().unwrap().0.screen_mut().set_size(rows, columns);
        self.master.as_ref().unwrap().0.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap(), signal)
            .unwrap();
        self
    }

    /// Closes the terminal, as a dropped connection does.
    pub fn hang_up(&mut self) -> &mut Self {
        self.closed.store(true, Ordering::SeqCst);
        // A redraw wakes the reader.
        self.send("\x0c").master = None;
        self
    }

    /// Waits for the end, and gives the exit status.
    pub fn ended(&mut self) -> u32 {
        eventually("the process to end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().exit_code()
    }

    /// Waits until the terminal is as a shell expects it.
    pub fn restored(&mut self) -> &mut Self {
        eventually("the terminal's own modes", || {
            let screen = self.screen();
            let mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            !(screen.alternate_screen()
                || screen.bracketed_paste()
                || screen.hide_cursor()
                || mouse)
        });
        self
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.screen().contents());
        }
        let _ = self.child.kill();
    }
}
