//! The `ridgelight` command.

mod cli;

fn main() -> std::process::ExitCode {
    // On a server with no desktop, Mesa's layer for ordering GPUs prints errors about Wayland that
    // look like ours. `--adapter` does that layer's job.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: there is no other thread yet to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    #[cfg(target_os = "linux")]
    restart_if_faster();
    cli::run()
}

/// Restarts the program if the graphics driver would be faster with other environment variables. A driver
/// reads them as it loads, and until it has loaded we cannot tell which driver it is.
#[cfg(target_os = "linux")]
fn restart_if_faster() {
    use std::os::unix::process::CommandExt;

    let traces = |command: std::ffi::OsString| {
        ["render", "view", "benchmark", "shadow", "sun-hours", "viewshed"].iter().any(|name| command == *name)
    };
    let environment = if std::env::args_os().nth(1).is_some_and(traces) {
        ridgelight::Gpu::suggested_environment()
    } else {
        Vec::new()
    };
    if let Some(program) = std::env::current_exe().ok().filter(|_| !environment.is_empty()) {
        // It returns only if it fails, and this process then does the work.
        let _ =
            std::process::Command::new(program).args(std::env::args_os().skip(1)).envs(environment).exec();
    }
}
