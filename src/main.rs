//! The `chemprompt` binary.

fn main() -> std::process::ExitCode {
    chemprompt::main()
}
