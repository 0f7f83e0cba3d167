//! Finds the file that a VRT names, and keeps it from reaching what the user did not allow.

use std::path::Path;

use crate::source::raster::Outcome;
use crate::storage::{InputFile, file_on_disk};
use crate::url::{Url, without_keys};

/// Where a name in a VRT leads.
#[derive(Clone)]
pub(super) enum Reference {
    Found(InputFile),
    /// The file is not where the VRT says, but one of its name lies beside the VRT.
    Moved(InputFile),
    /// Why the file cannot be had. That is an error only if that part of the raster is read.
    Missing(String),
    /// As `Missing`, for a URL that may not be followed.
    Refused(String),
}

/// Resolves `name`, which is relative to the folder of `vrt` if `is_relative`.
pub(super) fn resolve(vrt: &InputFile, name: &str, is_relative: bool) -> Outcome<Reference> {
    // GDAL names one variable of a file as in `NETCDF:"a.nc":z`.
    let name = name.split_once(":\"").and_then(|(_, rest)| rest.split('"').next()).unwrap_or(name);
    let (storage, shown) = (&vrt.storage, without_keys(name.as_ref()));
    let (url, follows_urls) = (url_in(name), storage.downloads.rules.follows_urls);
    let is_named = vrt.outermost().url().zip(url.as_ref()).is_some_and(|(own, url)| own.is_on_server_of(url));
    if !is_named && !follows_urls && (url.is_some() || name.contains("://")) {
        let shown = url.map_or("a URL".to_owned(), |url| url.shown().display().to_string());
        let cause = format!("it names {shown}, on a server that you did not name; --follow-urls allows that");
        return Ok(Reference::Refused(cause));
    }
    if let Some(url) = url {
        return Ok(Reference::Found(storage.file_at(url)));
    }
    let is_absolute = name.starts_with(['/', '\\']) || name.contains(':');
    if vrt.is_remote() && is_absolute {
        return Err(format!("it names {:.200?}, and a remote file may not read a local one", shown).into());
    }
    if let Some(base) = vrt.base_url() {
        return Ok(Reference::Found(storage.file_at(base.join(name))));
    }

    let in_archive = ["/vsizip/", "/vsigzip/", "/vsitar/"]
        .iter()
        .fold(name, |name, prefix| name.trim_start_matches(prefix));
    let path = in_archive.replace(['{', '}'], "");
    let path = if in_archive == name { name } else { &path };
    for spelling in [path.to_owned(), path.replace('\\', "/")] {
        let on_disk = if is_relative { vrt.path.with_file_name(&spelling) } else { spelling.clone().into() };
        if vrt.is_on_disk() && file_on_disk(&on_disk).is_file() {
            return Ok(Reference::Found(storage.file(&on_disk)));
        }
        if let Some(file) = vrt.sibling(spelling.as_ref())? {
            return Ok(Reference::Found(file));
        }
    }
    let file_name = Path::new(path.rsplit(['/', '\\']).next().unwrap_or_default());
    let missing = || Reference::Missing(format!("it names {shown:.200?}, and there is no such file"));
    Ok(vrt.sibling(file_name)?.map_or_else(missing, Reference::Moved))
}

/// Parses a URL, or GDAL's name for an object in a public bucket.
fn url_in(name: &str) -> Option<Url> {
    let in_bucket = |prefix: &str| name.strip_prefix(prefix)?.split_once('/');
    let text = match (in_bucket("/vsis3/"), in_bucket("/vsigs/")) {
        (Some((bucket, key)), _) => format!("https://{bucket}.s3.amazonaws.com/{key}"),
        (_, Some((bucket, key))) => format!("https://storage.googleapis.com/{bucket}/{key}"),
        _ => name.trim_start_matches("/vsizip/").trim_start_matches("/vsigzip/").to_owned(),
    };
    Url::of(text.as_ref())
}
