//! Stands in for `transport` in a build without the feature `http`.

use std::io;
use std::ops::Range;
use std::time::Duration;

pub(super) struct Response {
    pub status: u16,
    pub body: io::Empty,
}

impl Response {
    pub fn header(&self, _name: &str) -> Option<&str> {
        None
    }

    pub fn status_line(&self) -> String {
        self.status.to_string()
    }
}

pub(super) fn send(_url: String, _range: Option<Range<u64>>, _timeout: Duration) -> io::Result<Response> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this ridgelight was built without the feature `http`"))
}
