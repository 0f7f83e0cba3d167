//! URLs as inputs. They travel as paths do, so that everything that takes a file takes a URL.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What stands for a key that was left out.
const HIDDEN: &str = "***";
/// A query's value of up to this many bytes, such as `1` or `true`, is no key unless its name says so.
const MAX_PLAIN_VALUE: usize = 5;
const KEY_NAMES: [&str; 8] = ["key", "token", "sig", "secret", "pass", "pwd", "auth", "credential"];
/// The characters that people leave in a URL, and that a request cannot hold.
const UNSAFE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'|');
/// The characters of a file's name that would mean something else in a URL.
const RESERVED: &AsciiSet = &UNSAFE.add(b'?').add(b'#').add(b'{').add(b'}');

/// An HTTP or HTTPS URL. It has no `Display`, so that its keys cannot slip into a message.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Url {
    /// The scheme, and the host with any user and port.
    origin: String,
    /// Empty, or starts with a slash.
    path: String,
    query: Option<String>,
}

impl Url {
    /// Returns `None` if `input` is not a URL. GDAL's prefix `/vsicurl/` is accepted.
    pub fn of(input: &Path) -> Option<Self> {
        let text = input.to_str()?.trim().trim_start_matches("/vsicurl/");
        let (scheme, rest) = text.split_once("://")?;
        let scheme = ["http", "https"].into_iter().find(|own| own.eq_ignore_ascii_case(scheme))?;
        let rest = rest.split('#').next()?;
        let (rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query)));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Some(Self {
            origin: format!("{scheme}://{host}"),
            path: path.to_owned(),
            query: query.map(Into::into),
        })
    }

    /// The text to send in a request, with its keys.
    pub fn to_request(&self) -> String {
        utf8_percent_encode(&self.text(), UNSAFE).to_string()
    }

    /// The URL for messages and saved files. A user and a password are hidden, and so is every value of the
    /// query that could be a key.
    pub fn shown(&self) -> PathBuf {
        let origin = match self.origin.split_once("://").zip(self.origin.rsplit_once('@')) {
            Some(((scheme, _), (_, host))) => format!("{scheme}://{HIDDEN}@{host}"),
            None => self.origin.clone(),
        };
        let hide = |pair: &str| {
            let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
            let is_named_key = KEY_NAMES.iter().any(|part| name.to_lowercase().contains(part));
            let is_plain = value.len() <= MAX_PLAIN_VALUE || (value.contains('{') && value.contains('}'));
            format!("{name}{}", if is_plain && !is_named_key { value } else { HIDDEN })
        };
        let query = self.query.as_ref().map(|query| Vec::from_iter(query.split('&').map(hide)).join("&"));
        Self { origin, query, path: self.path.clone() }.text().into()
    }

    /// Whether this is the `shown` form of a URL that had keys.
    pub fn lacks_keys(&self) -> bool {
        self.query.iter().chain([&self.origin]).any(|part| part.contains(HIDDEN))
    }

    /// The last part of the path.
    pub fn file_name(&self) -> PathBuf {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        percent_decode_str(name).decode_utf8_lossy().replace(['/', '\\'], "_").into()
    }

    /// Resolves a file's path, as a VRT gives it, from this URL's folder. The query is kept, since one key
    /// usually opens a whole folder.
    pub fn join(&self, relative: &str) -> Self {
        let mut parts: Vec<_> = self.path.split('/').skip(1).map(str::to_owned).collect();
        parts.pop();
        for part in relative.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
            match part {
                ".." => drop(parts.pop()),
                name => parts.push(utf8_percent_encode(name, RESERVED).to_string()),
            }
        }
        Self { path: format!("/{}", parts.join("/")), ..self.clone() }
    }

    /// This URL as a folder, so that `join` keeps its last part.
    pub fn as_folder(&self) -> Self {
        Self { path: format!("{}/", self.path.trim_end_matches('/')), ..self.clone() }
    }

    pub fn is_on_server_of(&self, other: &Self) -> bool {
        let server = |url: &Self| url.origin.rsplit(['@', '/']).next().map(str::to_lowercase);
        server(self) == server(other)
    }

    /// Whether the URL has `text`, such as `{x}`. A browser's address bar encodes the braces.
    pub fn contains(&self, text: &str) -> bool {
        self.replace(text, "") != self.replace("{}", "{}")
    }

    pub fn replace(&self, text: &str, with: &str) -> Self {
        let braces = [("%7B", "{"), ("%7b", "{"), ("%7D", "}"), ("%7d", "}")];
        let replace = |part: &String| {
            braces
                .iter()
                .fold(part.clone(), |part, (code, brace)| part.replace(code, brace))
                .replace(text, with)
        };
        Self {
            origin: replace(&self.origin),
            path: replace(&self.path),
            query: self.query.as_ref().map(replace),
        }
    }

    fn text(&self) -> String {
        let Self { origin, path, query } = self;
        query.as_ref().map_or_else(|| format!("{origin}{path}"), |query| format!("{origin}{path}?{query}"))
    }
}

pub(crate) fn is_url(input: &Path) -> bool {
    Url::of(input).is_some()
}

/// Returns an input's name as it may be shown or saved: a URL loses its keys, and a path stays as it is.
pub(crate) fn without_keys(input: &Path) -> PathBuf {
    Url::of(input).map_or_else(|| input.to_owned(), |url| url.shown())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_hidden_and_the_rest_is_kept() {
        for (typed, shown) in [
            ("https://a.example/b.tif?dl=1&k=0123456789", "https://a.example/b.tif?dl=1&k=***"),
            ("https://me:p@ss@a.example:81/b.tif?API_Key=ab", "https://***@a.example:81/b.tif?API_Key=***"),
            ("HTTP://a.example/t?x={x}&0123456789#key", "http://a.example/t?x={x}&***"),
            ("dem?key=1.tif", "dem?key=1.tif"),
        ] {
            assert_eq!(without_keys(typed.as_ref()).as_os_str(), shown);
        }
    }

    #[test]
    fn a_joined_path_stays_on_the_server() {
        let url = Url::of("http://a.example/b/c.vrt?key=1".as_ref()).unwrap();
        assert_eq!(url.join("d e/f?.tif").to_request(), "http://a.example/b/d%20e/f%3F.tif?key=1");
        assert_eq!(url.join("..\\..\\../g.tif").to_request(), "http://a.example/g.tif?key=1");
    }
}
