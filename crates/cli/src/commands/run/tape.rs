//! This keeps a model's replies for `--record`, and serves them for `--replay`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use hyper::http::request::Parts;
use rebound_base::versioned::pretty;
use rebound_llm::transport::{Response, TransportError};
use rebound_proxy::recording::{Asked, FORMAT, Player, Recording};

use crate::input_files;
use crate::output_guard::{Destination, OutputGuard, OutputKind, opens_as};
use crate::server::forward;
use crate::server::model_routes::{self, Upstream};

const KIND: OutputKind =
    OutputKind { flag: "--record", name: "recording", is_own: |opening| opens_as(&FORMAT, opening) };
const MAX_REPLY_MB: usize = 32;

/// The recording of one batch of runs.
pub struct Tape {
    mode: Mode,
    run: RefCell<String>,
    /// These lines show how the first request of this run that was never recorded differs.
    pub mismatch: RefCell<Option<Vec<String>>>,
}

enum Mode {
    Record(RefCell<Recording>, Destination),
    Replay(RefCell<Player>),
}

/// An upstream whose replies go onto a tape, or come from it.
pub struct Taped(pub Rc<dyn Upstream>, pub Rc<Tape>);

/// Gives the file in which a folder holds its recording.
pub fn file_in(folder: &Path) -> PathBuf {
    folder.join("recording.json")
}

impl Tape {
    /// Begins an empty recording, which is to be saved in this folder.
    pub fn record(folder: &Path, guard: &mut OutputGuard) -> Result<Self> {
        guard.folder(KIND.flag, folder)?;
        Ok(Self::new(Mode::Record(RefCell::default(), guard.file_in_folder(KIND, &file_in(folder))?)))
    }

    /// Opens the recording in this folder.
    pub fn replay(folder: &Path) -> Result<Self> {
        let recording = input_files::open(&file_in(folder), &FORMAT, |text| FORMAT.read(text))?;
        Ok(Self::new(Mode::Replay(Player::new(recording).into())))
    }

    fn new(mode: Mode) -> Self {
        Self { mode, run: RefCell::default(), mismatch: RefCell::default() }
    }

    /// Begins the run with this name.
    pub fn begin_run(&self, name: String) {
        if let Mode::Replay(player) = &self.mode {
            player.borrow_mut().begin_run(&name);
        }
        self.run.replace(name);
        self.mismatch.take();
    }

    /// Saves what has been recorded. If that is nothing, an earlier recording stays.
    pub fn save(&self) -> Result<()> {
        match &self.mode {
            Mode::Record(recording, file) if recording.borrow().count() > 0 => {
                file.write(&[&pretty(&FORMAT.wrap(&*recording.borrow()))]).map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Upstream for Taped {
    fn send<'a>(&'a self, request: &'a Parts, body: String) -> LocalBoxFuture<'a, Result<Response, TransportError>> {
        let (Self(upstream, tape), asked) = (self, Asked::read(request.uri.path(), &body, forward::secrets(request)));
        Box::pin(async move {
            match &tape.mode {
                Mode::Replay(player) => Ok(player.borrow_mut().play(&asked).unwrap_or_else(|difference| {
                    tape.mismatch.borrow_mut().get_or_insert(difference);
                    model_routes::refusal(request, 400, "rebound run has no recording of this request")
                })),
                Mode::Record(recording, _) => {
                    let mut response = upstream.send(request, body).await?;
                    let bytes = response.bytes(MAX_REPLY_MB).await?;
                    let (status, media_type) =
                        (response.status, response.headers.get("content-type").unwrap_or("application/json"));
                    recording.borrow_mut().add(
                        &tape.run.borrow(),
                        &asked,
                        status,
                        media_type,
                        &String::from_utf8_lossy(&bytes),
                    );
                    Ok(Response::of_bytes(status, response.headers, bytes))
                }
            }
        })
    }
}
