//! Starting a server's program without our keys or our screen, so that it cannot outlive us.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::llm::{Config, McpServer, path_in_config};
use crate::{seed, text};

/// The variables that a server gets unasked.
const INHERITED: [&str; 11] = [
    "HOME",
    "USER",
    "LOGNAME",
    "PATH",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
];
/// Of each process's standard error.
const MOST_LOGGED_BYTES: u64 = 256_000;

/// Leads the server's process group, and ends all of it when its own input closes. That happens
/// however we exit, even by SIGKILL, when no code of ours could run. It ignores the signals that
/// the whole group gets when the server uses the terminal, as ssh does to ask for a password.
const WATCHDOG: &str =
    "trap '' TERM HUP TTIN TTOU; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// How a server is started.
pub struct Program {
    pub name: String,
    command: PathBuf,
    args: Vec<String>,
    /// That of the config, so that no file in the folder where we happen to run is taken for it.
    folder: PathBuf,
    /// Those that the config sets.
    own_variables: BTreeMap<String, String>,
    inherited: Vec<(String, OsString)>,
}

/// A running server.
pub struct Process {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub lifeline: Lifeline,
}

/// Dropping it ends the server, and all that the server started.
pub struct Lifeline {
    _to_watchdog: ChildStdin,
}

impl Program {
    pub fn new(name: &str, settings: &McpServer, config: &Config) -> Result<Self, String> {
        let passed = settings.pass_variables.iter().map(|variable| variable.0.as_str());
        if let Some(key) = passed.clone().find(|variable| config.is_key_variable(variable)) {
            return Err(format!("{key} holds the key of a model, which no server is given"));
        }
        let value = |name: &str| Some((name.to_owned(), std::env::var_os(name)?));

        let config_path = std::path::absolute(&config.path).map_err(|error| error.to_string())?;
        let folder = config_path.parent().unwrap_or(Path::new("/")).to_owned();
        let command = match settings.command.contains('/') {
            true => path_in_config(Path::new(&settings.command), &config_path),
            false => settings.command.clone().into(),
        };
        Ok(Self {
            name: name.to_owned(),
            command,
            args: settings.args.clone(),
            folder,
            own_variables: settings.env.clone(),
            inherited: INHERITED.into_iter().chain(passed).filter_map(value).collect(),
        })
    }

    /// A digest of the command line, the config's variables, and when the command and its first
    /// argument were last changed, if they are files.
    pub fn edition(&self) -> String {
        let files = [self.command.as_path()].into_iter().chain(self.args.first().map(Path::new));
        let changed = |file| {
            let found = self.folder.join(file).metadata().ok().filter(|found| found.is_file())?;
            found.modified().ok()
        };
        let changes: Vec<_> = files.map(changed).collect();

        let all = format!("{:?}", (&self.command, &self.args, &self.own_variables, changes));
        format!("{:016x}", seed::number(0, &[&all]))
    }

    /// It must be called on a runtime.
    pub fn start(&self) -> Result<Process, String> {
        self.spawn().map_err(|error| format!("{}: {error}", self.command.display()))
    }

    fn spawn(&self) -> io::Result<Process> {
        let mut watchdog = self.command_for(Path::new("/bin/sh"));
        watchdog.args(["-c", WATCHDOG]).process_group(0);
        let mut watchdog = watchdog.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let (Some(group), Some(to_watchdog)) = (watchdog.id(), watchdog.stdin.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

        let mut server = self.command_for(&self.command);
        server.args(&self.args).envs(&self.own_variables).process_group(group.cast_signed());
        let server = server.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        tracing::info!(server = self.name, pid = server.id(), "MCP server starts");

        let (Some(input), Some(output), Some(errors)) =
            (server.stdin, server.stdout, server.stderr)
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        tokio::spawn(log(self.name.clone(), errors));
        Ok(Process { input, output, lifeline: Lifeline { _to_watchdog: to_watchdog } })
    }

    fn command_for(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.inherited.iter().cloned());
        command.current_dir(&self.folder).stdin(Stdio::piped());
        command
    }
}

/// Reads on past what is logged, since a server would block on a full pipe.
async fn log(server: String, mut errors: ChildStderr) -> io::Result<u64> {
    let mut lines = BufReader::new((&mut errors).take(MOST_LOGGED_BYTES)).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        tracing::info!(server, "{}", text::safe(&String::from_utf8_lossy(&line)));
    }
    tokio::io::copy(&mut errors, &mut tokio::io::sink()).await
}
