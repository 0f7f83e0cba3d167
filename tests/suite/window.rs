//! End-to-end tests of the viewer's window. It runs under Xvfb, and xdotool sends it input.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};

const BINARY: &str = env!("CARGO_BIN_EXE_ridgelight");
/// The timeout is generous, since only a failing test waits for all of it.
const TIMEOUT: Duration = Duration::from_secs(120);
/// The width of the side panel, in logical pixels.
const PANEL_WIDTH: u32 = 264;
/// The side of the square at the picture's top right corner that holds the compass, in logical pixels.
const COMPASS_SIZE: u32 = 70;

/// A child process and its standard output. The process is killed when this is dropped.
struct Process(Child, BufReader<ChildStdout>);

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child =
            command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let printed = BufReader::new(child.stdout.take().unwrap());
        Self(child, printed)
    }

    fn read_line(&mut self) -> String {
        self.1.by_ref().lines().next().expect("it ended").unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A private X server, and a temporary folder that commands run in.
struct VirtualDesktop {
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
}

impl VirtualDesktop {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let flags = "-displayfd 1 -screen 0 900x600x24 -nolisten tcp -nocursor -noreset -fbdir".split(' ');
        let mut server =
            Process::start(Command::new("Xvfb").args(flags).arg(folder.path()).stderr(Stdio::null()));
        Self { display: format!(":{}", server.read_line()), _server: server, folder }
    }

    /// Prepares a shell command that uses this display and has `ridgelight` on its path.
    fn shell(&self, line: &str) -> Command {
        let path = format!(
            "{}:{}",
            PathBuf::from(BINARY).with_file_name("").display(),
            std::env::var("PATH").unwrap()
        );
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec {line}")])
            .current_dir(self.folder.path())
            .env_remove("WAYLAND_DISPLAY");
        shell.envs([("DISPLAY", &*self.display), ("PATH", &path), ("RIDGELIGHT_CACHE", "cache")]);
        shell
    }

    fn try_run(&self, line: &str) -> Option<String> {
        let output = self.shell(line).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    fn run(&self, line: &str) -> String {
        self.try_run(line).unwrap_or_else(|| panic!("{line} failed"))
    }

    /// Starts the viewer, and waits until it has loaded its terrain and has the keyboard focus. Returns the
    /// process and the window's id.
    fn open_viewer(&self, scale: u32, flags: &str) -> (Process, String) {
        let mut viewer = Process::start(
            self.shell(&format!("ridgelight view --samples 2 {flags}"))
                .env("WINIT_X11_SCALE_FACTOR", scale.to_string()),
        );
        let window = eventually("the window opens", || {
            assert_eq!(viewer.0.try_wait().unwrap(), None);
            self.try_run("xdotool search --onlyvisible --name ' - ridgelight'")
        });
        self.run(&format!("xdotool windowfocus --sync {window}"));
        (viewer, window)
    }

    /// Reads the screen from the XWD file that Xvfb uses as its framebuffer.
    fn screenshot(&self) -> RgbImage {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (first, row_bytes) = (field(0) + 12 * field(19), field(12));
        RgbImage::from_fn(field(4), field(5), |x, y| {
            Rgb([2, 1, 0].map(|part| file[(first + y * row_bytes + 4 * x + part) as usize]))
        })
    }

    /// Copies the view's command, runs it, and waits until the window shows exactly the same pixels. Returns
    /// the rendered picture.
    fn assert_command_matches_window(&self, viewer: &mut Process, scale: u32) -> RgbImage {
        self.run("xdotool key ctrl+c");
        let command = viewer.read_line();
        eventually("it is copied", || {
            self.try_run("xclip -o -selection clipboard").filter(|copied| *copied == command)
        });
        self.run("xdotool key Escape");
        self.run(&command);
        let picture =
            image::open(self.folder.path().join(command.rsplit(' ').next().unwrap())).unwrap().into_rgb8();
        eventually(&format!("the window shows {command}"), || {
            let screenshot = self.screenshot();
            let is_compass = |x, y| x + scale * COMPASS_SIZE > picture.width() && y < scale * COMPASS_SIZE;
            picture
                .enumerate_pixels()
                .all(|(x, y, pixel)| is_compass(x, y) || *pixel == screenshot[(scale * PANEL_WIDTH + x, y)])
                .then_some(())
        });
        picture
    }

    fn quit(&self, mut viewer: Process) {
        self.run("xdotool key ctrl+q");
        assert_eq!(eventually("it quits", || viewer.0.try_wait().unwrap()).code(), Some(0));
    }
}

/// Retries `attempt` until it returns a value, and panics on timeout.
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(started.elapsed() < TIMEOUT, "never true: {what}"),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// The context switch counts of the viewer's main thread. They stay the same while it sleeps.
fn context_switches(viewer: &Process) -> Vec<String> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", viewer.0.id())).unwrap();
    status.lines().filter(|line| line.contains("ctxt_switches")).map(str::to_owned).collect()
}

#[test]
fn each_gesture_changes_the_picture_and_the_copied_command_reproduces_it() {
    let desktop = VirtualDesktop::new();
    let (mut viewer, window) = desktop.open_viewer(1, "--size 600x280");
    let mut picture = desktop.assert_command_matches_window(&mut viewer, 1);
    for gesture in [
        "mousemove 430 200 mousedown 1 mousemove 470 230 mouseup 1",
        "key bracketright",
        "click 4",
        "key w",
        // This click moves the sun on its dial.
        "mousemove 180 140 click 1",
        &format!("windowsize --sync {window} 560 301"),
    ] {
        desktop.run(&format!("xdotool {gesture}"));
        if gesture.starts_with("windowsize") {
            eventually("the window is redrawn", || {
                (desktop.screenshot()[(559, 300)] != Rgb([0; 3])).then_some(())
            });
        }
        let before = std::mem::replace(&mut picture, desktop.assert_command_matches_window(&mut viewer, 1));
        assert!(picture != before, "{gesture} changed nothing");
    }
    eventually("it sleeps", || {
        let before = context_switches(&viewer);
        std::thread::sleep(Duration::from_secs(1));
        (!before.is_empty() && context_switches(&viewer) == before).then_some(())
    });
    desktop.quit(viewer);
}

#[test]
fn the_viewer_survives_high_dpi_unmapping_and_device_loss() {
    let desktop = VirtualDesktop::new();
    let (mut viewer, window) = desktop.open_viewer(2, "--size 420x150 --time 2026-12-21T16:00-05:00");
    let picture = desktop.assert_command_matches_window(&mut viewer, 2);
    assert_eq!(picture.dimensions(), (2 * (420 - PANEL_WIDTH), 2 * (150 - 24)));

    desktop.run(&format!(
        "xdotool windowunmap --sync {window} windowmap --sync {window} windowfocus --sync {window}"
    ));
    assert!(desktop.assert_command_matches_window(&mut viewer, 2) == picture);

    let middle = (2 * PANEL_WIDTH + picture.width() / 2, picture.height() - 50);
    let before = desktop.screenshot()[middle];
    desktop.run("xdotool key F9");
    eventually("a message reports the reset", || {
        Some(desktop.screenshot()[middle]).filter(|&now| now != before && now != Rgb([0; 3]))
    });
    assert!(desktop.assert_command_matches_window(&mut viewer, 2) == picture);
    desktop.quit(viewer);
}

#[test]
fn a_fly_through_reports_its_frames() {
    let printed = VirtualDesktop::new().run("ridgelight view --size 400x200 --fly-through 1");
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let [median, worst] = ["p50", "worst"].map(|key| report["frame_ms"][key].as_f64().unwrap());
    assert!(0.0 < median && median <= worst && report["frames"].as_u64() > Some(0), "{report}");
}

#[test]
fn a_missing_display_or_terrain_gives_a_one_line_error() {
    let desktop = VirtualDesktop::new();
    for (line, cause) in [
        ("env -u DISPLAY ridgelight view", "`ridgelight render`"),
        ("ridgelight view absent.tif", "absent.tif"),
    ] {
        let output = desktop.shell(line).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && errors.lines().count() == 1 && errors.contains(cause),
            "{errors}"
        );
    }
}
