//! A test starts a process, may signal it, and awaits what it printed.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use futures::future::LocalBoxFuture;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use super::checks::MAX_WAIT;
use super::wait_until;

/// A process that has started. Awaiting it gives its [`Output`], and dropping it kills it.
#[must_use]
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

/// What a process left behind when it ended.
#[derive(Debug)]
pub struct Output {
    /// The exit status, which is `None` if a signal killed the process.
    pub code: Option<i32>,
    /// All that it wrote to standard output.
    pub stdout: String,
    /// All that it wrote to standard error.
    pub stderr: String,
}

impl Running {
    /// Starts the command, with no input.
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, stdout: Capture::start(stdout), stderr: Capture::start(stderr) }
    }

    /// Waits for a whole line of standard output that contains `part`, and returns it.
    pub async fn line_with(&self, part: &str) -> String {
        let find = || {
            let printed = self.stdout.text();
            let line = printed.split_inclusive('\n').find(|line| line.contains(part) && line.ends_with('\n'));
            line.map(|line| line.trim_end().to_owned())
        };
        let has_ended = || self.stdout.reader.is_finished() && self.stderr.reader.is_finished();
        wait_until(&format!("{part:?} is printed"), || find().is_some() || has_ended()).await;
        find().unwrap_or_else(|| panic!("it ended without printing {part:?}:\n{}", self.stderr.text()))
    }

    /// Sends the process a signal, and waits for it to end. `SIGINT` is what Ctrl-C sends.
    pub async fn stop(self, signal: Signal) -> Output {
        kill(Pid::from_raw(self.child.id().unwrap().try_into().unwrap()), signal).unwrap();
        self.await
    }
}

impl IntoFuture for Running {
    type Output = Output;
    type IntoFuture = LocalBoxFuture<'static, Output>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move {
            let ending = async { tokio::join!(self.child.wait(), &mut self.stdout.reader, &mut self.stderr.reader) };
            let ended = tokio::time::timeout(MAX_WAIT, ending).await;
            let (stdout, stderr) = (self.stdout.text(), self.stderr.text());
            let (status, ..) = ended.unwrap_or_else(|_| panic!("it did not end:\n{stdout}{stderr}"));
            Output { code: status.unwrap().code(), stdout, stderr }
        })
    }
}

impl Output {
    /// Asserts the exit status, and gives the output back for more assertions.
    #[track_caller]
    pub fn assert_exit(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.printed());
        self
    }

    /// Asserts that the program exited with 2 and wrote nothing to standard output, and returns its standard error.
    #[track_caller]
    pub fn assert_refused(self) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        self.stderr
    }

    /// Returns standard output followed by standard error.
    pub fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

/// A pipe that is read all the time, so that the process never waits for room in it.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(mut pipe: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let shared = bytes.clone();
        let reader = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
                shared.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}
