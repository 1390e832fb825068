//! This decides, before any work is done, whether a command may write where its output flags point.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use rebound_base::versioned::FileFormat;
use same_file::{Handle, is_same_file};

use crate::atomic_write;

/// This much of a file is read to tell whose it is.
const OPENING_BYTES: u64 = 1 << 20;
/// Linux follows no more symbolic links in a row than this either.
const MAX_LINKS: usize = 40;

/// Describes one kind of file that the program writes.
#[derive(Clone, Copy)]
pub struct OutputKind {
    /// This flag says where the file goes.
    pub flag: &'static str,
    /// A message calls the file by this name.
    pub name: &'static str,
    /// Tells whether a file that starts with this text is of this kind, and was written by Rebound.
    pub is_own: fn(&str) -> bool,
}

/// Writes one output to a place that has been allowed.
pub struct Destination {
    /// Messages show this path, which is as the user gave it.
    pub given: PathBuf,
    target: Target,
}

enum Target {
    /// The output is a regular file, which may not exist yet. The path's symbolic links have been followed.
    File(PathBuf),
    Stdout,
    Stderr,
    /// The output is a pipe, a device or an inherited descriptor. It is written to, and never replaced.
    Stream,
}

/// Allows or refuses each output of one command, knowing the files that it reads and the places already taken.
pub struct OutputGuard {
    inputs: Vec<PathBuf>,
    /// Maps each place that has been allowed to the flag that named it.
    claimed: HashMap<PathBuf, &'static str>,
    force: bool,
}

impl OutputGuard {
    /// Makes a guard for a command that reads `inputs`. With `force`, any file but an input may be replaced.
    pub fn new(inputs: Vec<PathBuf>, force: bool) -> Self {
        Self { inputs, claimed: HashMap::new(), force }
    }

    /// Allows the file that a flag names. Its folder must exist, and take a new file.
    pub fn file(&mut self, kind: OutputKind, path: &Path) -> Result<Destination> {
        let destination = self.file_in_folder(kind, path)?;
        if let Some(place) = destination.file() {
            atomic_write::temporary_beside(place).with_context(|| cannot_write(path))?;
        }
        Ok(destination)
    }

    /// Allows a folder, which is made when its first file is saved.
    pub fn folder(&mut self, flag: &'static str, path: &Path) -> Result<()> {
        let place = resolve(path).with_context(|| cannot_write(path))?;
        let is_blocked = place.ancestors().find(|it| it.exists()).is_some_and(|nearest| !nearest.is_dir());
        ensure!(!is_blocked, "{flag} needs a folder, and a file is in the way of {}. Name another.", path.display());
        self.claim(flag, path, place)
    }

    /// Allows a file in a folder that may not exist yet.
    pub fn file_in_folder(&mut self, kind: OutputKind, path: &Path) -> Result<Destination> {
        let (shown, flag) = (path.display(), kind.flag);
        ensure!(!path.is_dir(), "{shown} could not be written: it is a folder, and {flag} needs a file.");
        // Opening a named pipe to compare it would wait for its other end.
        let is_it = |input: &PathBuf| input.is_file() && is_same_file(input, path).unwrap_or(false);
        ensure!(
            !(path.is_file() && self.inputs.iter().any(is_it)),
            "{shown} is read by this command, and would be written over. Give {flag} another file: not even --force replaces an input."
        );
        let target = target(path).with_context(|| cannot_write(path))?;
        if let Target::File(place) = &target {
            self.claim(flag, path, place.clone())?;
            if place.exists() {
                self.check_replaceable(kind, path)?;
            }
        }
        Ok(Destination { given: path.into(), target })
    }

    fn claim(&mut self, flag: &'static str, path: &Path, place: PathBuf) -> Result<()> {
        let Some(other) = self.claimed.insert(place, flag) else { return Ok(()) };
        let advice = "Give each its own name: not even --force lets one replace the other.";
        bail!("{other} and {flag} both write {}. {advice}", path.display())
    }

    fn check_replaceable(&self, kind: OutputKind, path: &Path) -> Result<()> {
        ensure_not_in_use(path)?;
        let reason = match File::open(path).and_then(|file| Ok((file.metadata()?.permissions(), opening(file)?))) {
            _ if self.force => return Ok(()),
            Err(error) => format!("cannot be read ({error})"),
            Ok((_, text)) if !text.is_empty() && !(kind.is_own)(&text) => format!("is not Rebound's {}", kind.name),
            Ok((permissions, _)) if permissions.readonly() => "is read-only".into(),
            Ok(_) => return Ok(()),
        };
        bail!("{} exists, and {reason}. Give {} another name, or add --force to replace it.", path.display(), kind.flag)
    }
}

impl Destination {
    /// Returns the regular file that is replaced, or `None` for a stream, which can only be written once.
    pub fn file(&self) -> Option<&Path> {
        if let Target::File(place) = &self.target { Some(place) } else { None }
    }

    /// Writes the whole output. For a file, it returns the handle that keeps it locked.
    pub fn write(&self, parts: &[&str]) -> Result<Option<File>> {
        let send = |stream: &mut dyn Write| {
            parts.iter().try_for_each(|part| stream.write_all(part.as_bytes()))?;
            stream.flush().map(|()| None)
        };
        let written = match &self.target {
            Target::File(place) => atomic_write::write(place, parts).map(Some),
            Target::Stdout => send(&mut io::stdout()),
            Target::Stderr => send(&mut io::stderr()),
            Target::Stream => File::options().append(true).open(&self.given).and_then(|mut stream| send(&mut stream)),
        };
        written.with_context(|| cannot_write(&self.given))
    }
}

/// Refuses a file that another batch holds locked.
pub fn ensure_not_in_use(path: &Path) -> Result<()> {
    let is_locked = File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
    ensure!(!is_locked, "Another batch is writing {}.", path.display());
    Ok(())
}

/// Tells whether `opening` is the start of a JSON file in this format, however it is indented.
pub fn opens_as(format: &FileFormat, opening: &str) -> bool {
    let tight: String = opening.trim_start_matches('\u{feff}').split_whitespace().take(4).collect();
    tight.starts_with(&format!("{{\"format\":\"rebound.{}\"", format.name))
}

/// Words the start of the error for a file that could not be written.
pub fn cannot_write(path: &Path) -> String {
    format!("{} could not be written", path.display())
}

fn opening(file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(OPENING_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Finds out what kind of place `path` is. A shell may have sent standard output to a file, such as a CI log. That is
/// still a stream, and is only added to.
fn target(path: &Path) -> io::Result<Target> {
    let is = |name: &str, stream: fn() -> io::Result<Handle>| {
        path == Path::new(name) || (path.is_file() && Handle::from_path(path).is_ok_and(|it| stream().ok() == Some(it)))
    };
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    Ok(if is("/dev/stdout", Handle::stdout) {
        Target::Stdout
    } else if is("/dev/stderr", Handle::stderr) {
        Target::Stderr
    } else if is_descriptor || (path.exists() && !path.is_file()) {
        Target::Stream
    } else {
        Target::File(resolve(path)?)
    })
}

/// Returns the one name of the place that `path` leads to. Unlike `canonicalize`, it works for a place that does not
/// exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut place = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(parent), Some(name)) = (place.parent(), place.file_name()) else { return place.canonicalize() };
        match fs::read_link(&place) {
            Ok(linked) => place = parent.join(linked),
            Err(_) if parent.exists() => return Ok(parent.canonicalize()?.join(name)),
            Err(_) if parent.is_symlink() => return Err(io::ErrorKind::NotFound.into()),
            Err(_) => return Ok(resolve(parent)?.join(name)),
        }
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}
