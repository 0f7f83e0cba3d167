//! The thread that traces the viewer's pictures. The window leaves it the latest scene, and shows the latest
//! picture that it has published. Neither waits for the other.
//!
//! On a GPU, the thread shares the window's device, so pictures are never copied. The software driver does
//! everything on one queue, even compiling. There the thread has its own device, and copies each picture
//! over.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glam::DVec3;

use super::debug::{DebugView, PreviewTimings};
use super::picking::PickHit;
use super::renderer::LiveRenderer;
use super::target::LivePicture;
use crate::gpu::Device;
use crate::{Error, Gpu, Observer, Result, Scene, Terrain, lock};

/// Refinement starts this long after the last change, so that it does not start in the short pauses of a
/// drag.
const REFINE_DELAY: Duration = Duration::from_millis(150);
/// Refined rows are published no more often than this, since each redraw of the window takes time too.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(120);
/// The longest that the window waits to learn what ground is under the cursor.
const PICK_TIMEOUT: Duration = Duration::from_millis(60);

pub(crate) struct RenderThread {
    shared: Arc<ThreadLink>,
    /// The last request, which is not sent again.
    requested: Option<Request>,
    shares_device: bool,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone)]
struct Request {
    terrain: Terrain,
    scene: Scene,
    debug_view: DebugView,
}

/// What the thread has published.
#[derive(Clone, Default)]
pub(crate) struct Status {
    pub picture: Option<LivePicture>,
    /// Whether the picture is of the latest request.
    pub is_current: bool,
    /// The progress of refinement from 0 to 1, or `None` if there is nothing left to refine.
    pub progress: Option<f32>,
    pub pending_tiles: usize,
    pub timings: PreviewTimings,
    /// The ground that was last picked.
    pub hit: Option<PickHit>,
}

#[derive(Default)]
struct Mailbox {
    request: Option<Request>,
    pick_direction: Option<DVec3>,
    /// Whether the window is waiting for that pick.
    is_pick_awaited: bool,
    /// The direction that `status.hit` is for, if it is for the current picture.
    picked_direction: Option<DVec3>,
    status: Status,
    error: Option<Error>,
    should_stop: bool,
}

#[derive(Default)]
struct ThreadLink {
    mailbox: Mutex<Mailbox>,
    changed: Condvar,
    /// The thread holds this while it may submit commands.
    submitting: Mutex<()>,
}

impl Request {
    fn is_on(&self, terrain: &Terrain) -> bool {
        Arc::ptr_eq(&self.terrain.pager, &terrain.pager)
    }
}

impl RenderThread {
    /// Starts the thread for a window on `gpu`. `times` are as for `LiveRenderer::new`. The thread calls
    /// `wake` whenever it has published something.
    pub fn start(
        gpu: &Gpu,
        shares_device: bool,
        times: [Duration; 2],
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let (shared, gpu) = (Arc::<ThreadLink>::default(), gpu.clone());
        let (own, copy_to) = (shared.clone(), (!shares_device).then(|| gpu.device()).transpose()?);
        let thread = std::thread::spawn(move || {
            let opened = if shares_device { Ok(gpu) } else { Gpu::named(&gpu.name()) };
            let outcome =
                opened.and_then(|gpu| LiveRenderer::new(&gpu, times[0], times[1])).and_then(|live| {
                    let (changed, published) = (Instant::now(), Instant::now());
                    let time_slice = times[1];
                    Worker { shared: &own, live, copy_to, shown: None, time_slice, changed, published }
                        .run(&wake)
                });
            lock(&own.mailbox).error = outcome.err();
            wake();
        });
        Ok(Self { shared, requested: None, shares_device, thread: Some(thread) })
    }

    /// Asks for a picture, unless it is the one that was last asked for and `is_forced` is false.
    pub fn show(&mut self, terrain: &Terrain, scene: &Scene, debug_view: DebugView, is_forced: bool) {
        let is_same =
            |last: &Request| last.is_on(terrain) && (&last.scene, last.debug_view) == (scene, debug_view);
        if is_forced || !self.requested.as_ref().is_some_and(is_same) {
            self.requested = Some(Request { terrain: terrain.clone(), scene: scene.clone(), debug_view });
            let mut mailbox = lock(&self.shared.mailbox);
            (mailbox.request, mailbox.picked_direction) = (self.requested.clone(), None);
            mailbox.status.is_current = false;
            self.shared.changed.notify_all();
        }
    }

    pub fn status(&self) -> Status {
        lock(&self.shared.mailbox).status.clone()
    }

    /// Returns the latest failure, once. After one of the device, the thread has ended.
    pub fn check(&mut self) -> Result<()> {
        let ended = self.thread.take_if(|thread| thread.is_finished());
        if let Some(Err(panic)) = ended.map(JoinHandle::join) {
            std::panic::resume_unwind(panic);
        }
        lock(&self.shared.mailbox).error.take().map_or(Ok(()), Err)
    }

    /// Keeps the status's hit up to date for a direction from the eye, or stops doing so.
    pub fn track(&self, direction: Option<DVec3>) {
        lock(&self.shared.mailbox).pick_direction = direction;
        self.shared.changed.notify_all();
    }

    /// Returns the ground along a direction from the eye. It gives up if the thread is busy for too long.
    pub fn pick(&self, direction: DVec3) -> Option<PickHit> {
        let mut mailbox = lock(&self.shared.mailbox);
        (mailbox.pick_direction, mailbox.is_pick_awaited) = (Some(direction), true);
        self.shared.changed.notify_all();
        let is_pending = |mailbox: &mut Mailbox| mailbox.picked_direction != Some(direction);
        let waited = self.shared.changed.wait_timeout_while(mailbox, PICK_TIMEOUT, is_pending);
        let (mut mailbox, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        mailbox.is_pick_awaited = false;
        mailbox.status.hit.filter(|_| !outcome.timed_out())
    }

    /// Keeps the thread off the window's device until the result is dropped. wgpu needs that to resize a
    /// surface.
    pub fn pause(&self) -> Option<MutexGuard<'_, ()>> {
        self.shares_device.then(|| lock(&self.shared.submitting))
    }
}

/// A process that exits while a driver is compiling may crash, so this waits for the thread.
impl Drop for RenderThread {
    fn drop(&mut self) {
        lock(&self.shared.mailbox).should_stop = true;
        self.shared.changed.notify_all();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// The thread's own state.
struct Worker<'a> {
    shared: &'a ThreadLink,
    live: LiveRenderer,
    /// The window's device, if that is another one.
    copy_to: Option<Device>,
    shown: Option<(Request, Observer)>,
    time_slice: Duration,
    /// When the last preview was drawn, and when the last picture was published.
    changed: Instant,
    published: Instant,
}

enum Task {
    Preview(Box<Request>),
    Pick(DVec3),
    Refine,
}

impl Worker<'_> {
    fn run(&mut self, wake: &dyn Fn()) -> Result<()> {
        while let Some(task) = self.next_task() {
            let submitting = lock(&self.shared.submitting);
            let outcome = match task {
                Task::Preview(request) => self.preview(*request),
                Task::Pick(direction) => self.pick(direction),
                Task::Refine => self.refine(),
            };
            drop(submitting);
            match outcome {
                Err(error @ Error::Device(_)) => return Err(error),
                Err(error) => {
                    let mut mailbox = lock(&self.shared.mailbox);
                    (mailbox.error, mailbox.status.progress) = (Some(error), self.live.progress());
                    mailbox.status.is_current = mailbox.request.is_none();
                }
                Ok(false) => continue,
                Ok(true) => {}
            }
            self.shared.changed.notify_all();
            wake();
        }
        Ok(())
    }

    /// Sleeps until there is something to do. Returns `None` when the thread should end.
    fn next_task(&self) -> Option<Task> {
        let mut mailbox = lock(&self.shared.mailbox);
        while !mailbox.should_stop {
            let unpicked = mailbox.pick_direction.filter(|&wanted| mailbox.picked_direction != Some(wanted));
            let delay = self.live.progress().map(|_| REFINE_DELAY.saturating_sub(self.changed.elapsed()));
            // A pick leaves the device idle, so one that can wait does so while more previews may follow.
            let may_pick = mailbox.is_pick_awaited || delay.is_none_or(|delay| delay.is_zero());
            let task = (mailbox.request.take().map(|request| Task::Preview(request.into())))
                .or(unpicked.filter(|_| may_pick).map(Task::Pick))
                .or((delay == Some(Duration::ZERO)).then_some(Task::Refine));
            if task.is_some() {
                return task;
            }
            let waited = self.shared.changed.wait_timeout(mailbox, delay.unwrap_or(Duration::MAX));
            mailbox = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }

    /// This function and the next two return whether the window has anything new to show.
    fn preview(&mut self, request: Request) -> Result<bool> {
        let kept = self.shown.take().filter(|(last, _)| last.is_on(&request.terrain));
        if kept.is_none() {
            self.live.reset();
        }
        let observer = kept.map_or_else(|| Observer::new(&request.terrain), |(_, observer)| observer);
        let (Request { scene, debug_view, .. }, observer) = self.shown.insert((request, observer));
        self.live.preview(observer, scene, *debug_view)?;
        // While previews follow each other, there is no time for a pick that waits for the device.
        let direction = lock(&self.shared.mailbox).pick_direction;
        let hit = direction.map(|direction| self.live.poll_pick(direction)).transpose()?;
        lock(&self.shared.mailbox).status.hit = hit.flatten();
        self.changed = Instant::now();
        self.publish()
    }

    fn pick(&mut self, direction: DVec3) -> Result<bool> {
        let (hit, mut mailbox) = (self.live.pick(direction), lock(&self.shared.mailbox));
        mailbox.picked_direction = mailbox.request.is_none().then_some(direction);
        mailbox.status.hit = hit?;
        Ok(true)
    }

    fn refine(&mut self) -> Result<bool> {
        let Some((_, observer)) = &mut self.shown else { return Ok(false) };
        self.live.refine(observer, Instant::now() + self.time_slice)?;
        let is_due = self.live.progress().is_none() || self.published.elapsed() >= PUBLISH_INTERVAL;
        if is_due { self.publish() } else { Ok(false) }
    }

    fn publish(&mut self) -> Result<bool> {
        let Some((_, observer)) = &mut self.shown else { return Ok(false) };
        let picture = self.live.picture(self.copy_to.as_ref())?;
        let mut mailbox = lock(&self.shared.mailbox);
        mailbox.status = Status {
            picture,
            is_current: mailbox.request.is_none(),
            progress: self.live.progress(),
            pending_tiles: observer.pending_count(),
            timings: self.live.timings.clone(),
            hit: mailbox.status.hit,
        };
        // Finer tiles may have moved the ground.
        mailbox.picked_direction.take_if(|_| self.live.progress().is_none());
        mailbox.error = observer.take_errors().pop().or(mailbox.error.take());
        self.published = Instant::now();
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Renderer;
    use crate::gpu::Queue;

    #[test]
    fn the_last_scene_reaches_the_window_s_device_exactly_whether_or_not_that_is_shared() {
        let (gpu, terrain) = (Gpu::new().unwrap(), Terrain::sample().unwrap());
        let mut scene = Scene { width: 90, height: 50, ..Scene::default() };
        for shares_device in [true, false] {
            let (wake, woken) = std::sync::mpsc::channel();
            let times = [Duration::from_millis(5); 2];
            let mut thread =
                RenderThread::start(&gpu, shares_device, times, move || _ = wake.send(())).unwrap();
            for _ in 0..3 {
                scene.sun.azimuth_deg += 10.0;
                thread.show(&terrain, &scene, DebugView::Off, false);
            }
            while !thread.status().is_current || thread.status().progress.is_some() {
                woken.recv().unwrap();
                thread.check().unwrap();
            }
            let LivePicture { refined, refined_rows, .. } = thread.status().picture.unwrap();
            let texels = refined.read(&mut Queue::new(gpu.device().unwrap()).unwrap()).unwrap();
            let expected = Renderer::new(&gpu).unwrap().render(&terrain, &scene).unwrap();
            assert!(refined_rows == 50 && texels.iter().flat_map(|texel| &texel[..3]).eq(expected.rgb()));
        }
    }
}
