//! An HTTP server on this machine, which serves a folder and can be told to misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::folder::Folder;

#[derive(Clone, Debug)]
pub struct Request {
    /// How many came before it.
    pub number: usize,
    /// The path and the query. A proxy is sent the whole URL.
    pub target: String,
    /// The first and the last byte.
    pub range: Option<(usize, usize)>,
    /// The size of the body that it was sent.
    pub sent_bytes: usize,
}

pub enum Reply {
    /// The file that the path names, or the range of it.
    File,
    /// All of that file, whatever the range.
    WholeFile,
    /// The start of what `File` would send.
    CutShort,
    /// A status and any headers, as in `302 Found\r\nLocation: /a.tif`, and a body.
    Status(String, &'static str),
    /// Nothing, until the client gives up.
    Silence,
}

pub struct Server {
    /// It has no slash at its end.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Serves the folder `served` in `folder`.
    pub fn of(folder: &Folder) -> Self {
        Self::with(folder, |_| Reply::File)
    }

    pub fn with(folder: &Folder, reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let (listener, root, reply) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), folder.join("served"), Arc::new(reply));
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mut server = Self { url, requests: Arc::default(), is_stopped: Arc::default(), thread: None };
        let (requests, is_stopped) = (server.requests.clone(), server.is_stopped.clone());
        server.thread = Some(std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let (root, requests, reply): (PathBuf, _, _) =
                    (root.clone(), requests.clone(), reply.clone());
                std::thread::spawn(move || answer(stream, &root, &requests, &*reply));
            }
        }));
        server
    }

    /// Returns the requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// Returns the bytes that were sent since the last call.
    pub fn take_sent_bytes(&self) -> usize {
        self.take_requests().iter().map(|request| request.sent_bytes).sum()
    }

    /// Closes the port.
    pub fn stop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.is_stopped.store(true, Ordering::SeqCst);
            drop(TcpStream::connect(self.url.trim_start_matches("http://")));
            thread.join().unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn answer(
    mut stream: TcpStream,
    root: &Path,
    requests: &Mutex<Vec<Request>>,
    reply: &dyn Fn(&Request) -> Reply,
) -> Option<()> {
    let mut lines = BufReader::new(stream.try_clone().ok()?).lines().map_while(Result::ok);
    let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let range = head.iter().find_map(|line| {
        let (first, last) = line
            .to_lowercase()
            .strip_prefix("range: bytes=")?
            .split_once('-')
            .map(|(a, b)| (a.parse(), b.parse()))?;
        first.ok().zip(last.ok())
    });
    let mut log = requests.lock().unwrap();
    let mut request = Request {
        number: log.len(),
        target: head.first()?.split(' ').nth(1)?.to_owned(),
        range,
        sent_bytes: 0,
    };
    let reply = reply(&request);
    let path = request
        .target
        .split('?')
        .next()?
        .trim_start_matches("http://")
        .split_once('/')?
        .1
        .replace("%20", " ");
    let (status, body) = match (&reply, std::fs::read(root.join(path))) {
        (Reply::Status(status, body), _) => (status.clone(), body.as_bytes().to_vec()),
        (_, Err(_)) => ("404 Not Found".to_owned(), Vec::new()),
        (_, Ok(file)) => {
            let tag = format!("ETag: \"{}\"", crc32fast::hash(&file));
            match range
                .filter(|_| !matches!(reply, Reply::WholeFile))
                .map(|(first, last)| (first, last.min(file.len() - 1)))
            {
                Some((first, last)) => (
                    format!(
                        "206 Partial Content\r\n{tag}\r\nContent-Range: bytes {first}-{last}/{}",
                        file.len()
                    ),
                    file[first..=last].to_vec(),
                ),
                None => (format!("200 OK\r\n{tag}"), file),
            }
        }
    };
    request.sent_bytes = body.len();
    log.push(request);
    drop(log);
    if matches!(reply, Reply::Silence) {
        return lines.next().map(drop);
    }
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let sent = if matches!(reply, Reply::CutShort) { body.len() / 2 } else { body.len() };
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).ok()
}
