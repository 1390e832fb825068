//! This saves a file all at once, so that a crash or a full disk leaves the earlier version whole.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces `path` with a file that only the user can read, and makes its folder if that is missing.
///
/// The file stays locked until the returned handle is dropped, which tells another batch that it is in use.
pub fn write(path: &Path, parts: &[&str]) -> io::Result<File> {
    create_folder(folder_of(path))?;
    let mut temporary = temporary_beside(path)?;
    parts.iter().try_for_each(|part| temporary.as_file_mut().write_all(part.as_bytes()))?;
    // Otherwise a power cut could leave an empty file in place of a good one.
    if path.exists() {
        temporary.as_file().sync_data()?;
    }
    // Some network file systems have no locks, and saving matters more than the lock.
    temporary.as_file().try_lock().ok();
    Ok(temporary.persist(path)?)
}

/// Makes a folder and its parents, for the user alone. One that exists keeps its permissions.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Makes an empty file with mode 0600 in the folder of `path`. It is deleted when it is dropped.
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".rebound-").suffix(".tmp").tempfile_in(folder_of(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
