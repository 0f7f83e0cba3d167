//! The `ridgelight` command.

mod cli;

fn main() -> std::process::ExitCode {
    // On a server with no desktop, Mesa's layer for ordering GPUs prints errors about Wayland that
    // look like ours. `--adapter` does that layer's job.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: there is no other thread yet to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    cli::run()
}
