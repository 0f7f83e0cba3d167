//! Sends one HTTP request. It runs on a thread of its own, so that a stalled server cannot keep a call from
//! being cancelled.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use ureq::Agent;
use ureq::http::response::Parts;
use ureq::tls::{RootCerts, TlsConfig};

use crate::monitor::checkpoint;

const CHUNK_BYTES: usize = 1 << 16;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// It follows redirects, takes a proxy from the usual environment variables, and trusts the certificates that
/// the system does.
static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .http_status_as_error(false)
        .user_agent(concat!("ridgelight/", env!("CARGO_PKG_VERSION")))
        .max_idle_connections(32)
        .max_idle_connections_per_host(16)
        .build()
        .into()
});

pub(super) struct Response {
    pub status: u16,
    pub body: Body,
    head: Parts,
}

/// Dropping it ends the download.
pub(super) struct Body {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// The status with its name, as in `404 Not Found`.
    pub fn status_line(&self) -> String {
        self.head.status.to_string()
    }
}

/// Requests `url`, or a `range` of its bytes. `timeout` limits each wait for the server.
pub(super) fn send(url: String, range: Option<Range<u64>>, timeout: Duration) -> io::Result<Response> {
    let ((send_head, head), (send_chunk, chunks)) = (sync_channel(1), sync_channel(4));
    std::thread::Builder::new().spawn(move || {
        let mut request = AGENT.get(url);
        if let Some(Range { start, end }) = range {
            request = request.header("Range", format!("bytes={start}-{}", end - 1));
        }
        let timeout = Some(timeout);
        let config = request.config().timeout_resolve(timeout).timeout_connect(timeout);
        match config.timeout_per_read(timeout).timeout_per_write(timeout).build().call() {
            Ok(response) => {
                let (head, body) = response.into_parts();
                let _ = send_head.send(Ok(head));
                pass_on(body.into_reader(), &send_chunk);
            }
            Err(error) => drop(send_head.send(Err(reworded(error)))),
        }
    })?;
    let head: Parts = receive(&head)?.ok_or_else(|| io::Error::other("the request ended with no answer"))?;
    Ok(Response { status: head.status.as_u16(), head, body: Body { chunks, current: Cursor::default() } })
}

/// Sends the body on in chunks, until it ends or nobody listens.
fn pass_on(mut body: impl Read, chunks: &SyncSender<io::Result<Vec<u8>>>) {
    loop {
        let mut chunk = vec![0; CHUNK_BYTES];
        let read = body.read(&mut chunk).map_err(|error| reworded(error.into()));
        let is_last = !matches!(read, Ok(1..));
        chunk.truncate(*read.as_ref().unwrap_or(&0));
        if chunks.send(read.map(|_| chunk)).is_err() || is_last {
            return;
        }
    }
}

/// Waits for the next message. Returns `None` once the sender is gone.
fn receive<T>(messages: &Receiver<io::Result<T>>) -> io::Result<Option<T>> {
    loop {
        checkpoint().map_err(io::Error::other)?;
        match messages.recv_timeout(POLL_INTERVAL) {
            Ok(message) => return message.map(Some),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(receive(&self.chunks)?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

/// Gives a failure a plain message that has no URL in it. Its kind tells `client` whether to try again.
fn reworded(error: ureq::Error) -> io::Error {
    use io::ErrorKind::{ConnectionAborted, InvalidData, InvalidInput, TimedOut};
    let (kind, cause) = match error {
        ureq::Error::Timeout(_) => (TimedOut, "the server does not answer in time".to_owned()),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => (InvalidInput, "it is not a valid URL".to_owned()),
        ureq::Error::TooManyRedirects => (InvalidInput, "the server redirects without end".to_owned()),
        ureq::Error::RedirectFailed => (InvalidInput, "the server redirects to no valid URL".to_owned()),
        ureq::Error::Protocol(_) => (ConnectionAborted, "the server's answer is not valid HTTP".to_owned()),
        // TLS reports a bad certificate so.
        ureq::Error::Io(error) if error.kind() == InvalidData => (InvalidInput, error.to_string()),
        ureq::Error::Io(error) => (ConnectionAborted, format!("the connection failed: {error}")),
        other => (ConnectionAborted, format!("the connection failed: {other}")),
    };
    io::Error::new(kind, cause)
}
