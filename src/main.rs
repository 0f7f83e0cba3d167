//! The `ridgelight` command.

use ridgelight::cli;

fn main() -> std::process::ExitCode {
    // On a server with no desktop, Mesa's layer for ordering GPUs prints errors about Wayland that
    // look like ours. `--adapter` does that layer's job.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: there is no other thread yet to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let arguments = Vec::from_iter(std::env::args_os());
    #[cfg(target_os = "linux")]
    restart_if_faster(&arguments);
    cli::run(arguments).into()
}

/// Restarts the program if the graphics driver would be faster with other environment variables. A driver
/// reads them as it loads, and until it has loaded we cannot tell which driver it is.
#[cfg(target_os = "linux")]
fn restart_if_faster(arguments: &[std::ffi::OsString]) {
    use std::os::unix::process::CommandExt;

    let environment = cli::faster_environment(arguments);
    if let Some(program) = std::env::current_exe().ok().filter(|_| !environment.is_empty()) {
        // It returns only if it fails, and this process then does the work.
        let _ = std::process::Command::new(program).args(&arguments[1..]).envs(environment).exec();
    }
}
