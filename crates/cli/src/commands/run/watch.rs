//! This shows the runs of a batch to a page that watches, while they go on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use rebound_core::config::Fault;
use rebound_core::trace::Conversation;
use rebound_core::verdict::Verdict;
use rebound_llm::transport::Response;
use rebound_proxy::control_api::{FaultSettings, Poll, SessionSummary, Update};
use tokio::sync::watch::Sender;

use crate::server;
use crate::server::page::PageFlag;
use crate::server::watch_routes::{WatchRoutes, Watched};

/// Every run so far.
#[derive(Default)]
pub struct Board {
    runs: RefCell<Vec<Shown>>,
    revision: Cell<u64>,
    changed: Sender<()>,
}

#[derive(Default)]
struct Shown {
    title: String,
    faults: Vec<Fault>,
    trace: Conversation,
    verdict: Option<Verdict>,
    notices: Vec<String>,
    /// The board had this revision when the trace last changed.
    revision: u64,
}

impl Board {
    /// Starts serving a new board, and gives it with the line that says how to watch it.
    pub async fn start() -> Result<(Rc<Self>, String)> {
        let (board, listener) = (Rc::new(Self::default()), server::listen(0).await?);
        let routes = Rc::new(WatchRoutes::new(PageFlag::default().page()?, board.changed.subscribe())?);
        let (invitation, shared) = (routes.invitation(&format!("http://{}", listener.local_addr()?)), board.clone());
        tokio::task::spawn_local(server::serve(listener, move |_| {
            let (routes, board) = (routes.clone(), shared.clone());
            async move |request, body| match WatchRoutes::takes(&request) {
                true => routes.answer(board.as_ref(), &request, body).await,
                false => Response::whole(404, "Use the whole address that rebound run printed, on this computer."),
            }
        }));
        Ok((board, invitation))
    }

    /// Adds a run, and gives its number.
    pub fn begin_run(&self, title: String, faults: Vec<Fault>) -> u64 {
        self.runs.borrow_mut().push(Shown { title, faults, ..Shown::default() });
        self.show(Conversation::default(), None);
        self.runs.borrow().len() as u64
    }

    /// Shows the last run as it is now. Once it has ended, `notices` say why it failed or proves nothing.
    pub fn show(&self, trace: Conversation, notices: Option<Vec<String>>) {
        self.revision.update(|revision| revision + 1);
        if let Some(run) = self.runs.borrow_mut().last_mut() {
            run.verdict = notices.as_ref().map(|_| trace.overall_verdict().unwrap_or(Verdict::Unanswered));
            (run.trace, run.notices, run.revision) = (trace, notices.unwrap_or_default(), self.revision.get());
        }
        self.changed.send_replace(());
    }
}

impl Watched for Board {
    fn revision(&self) -> u64 {
        self.revision.get() + 1
    }

    fn news(&self, Poll { revision, shown: (shown, _), wanted }: Poll) -> Update {
        let runs = self.runs.borrow();
        let numbered = || runs.iter().enumerate().map(|(position, run)| (position as u64 + 1, run)).rev();
        let summary =
            |(number, run): (u64, &Shown)| SessionSummary { number, title: run.title.clone(), verdict: run.verdict };
        let mut update = Update {
            revision: self.revision(),
            conversations: numbered().map(summary).collect(),
            is_planned: true,
            ..Update::default()
        };
        let is_wanted =
            |(number, run): &(u64, &Shown)| wanted.map_or(!run.trace.runs().is_empty(), |wanted| wanted == *number);
        if let Some((number, run)) = numbered().find(is_wanted) {
            (update.number, update.staged.faults, update.notices) = (number, run.faults.clone(), run.notices.clone());
            update.is_whole = number != shown || run.revision >= revision;
            update.entries = if update.is_whole { run.trace.entries().to_vec() } else { Vec::new() };
        }
        update
    }

    fn set_faults(&self, _settings: FaultSettings) -> Result<(), String> {
        Err("rebound run chooses its faults by itself".into())
    }
}
