//! Polls the proxy that this tab watches for its conversations, and sends it the Lab's faults.

use std::time::Duration;

use futures::FutureExt;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::clip;
use rebound_base::time::Clock;
use rebound_base::versioned::compact;
use rebound_core::trace::Conversation;
use rebound_llm::server::diagnostics::base_url;
use rebound_llm::transport::{ApiKey, AuthTransport, Request, Transport};
use rebound_proxy::control_api::{self, FaultSettings, Poll, Update};

use crate::features::background_job::BackgroundJob;
use crate::features::lab::RunSetup;
use crate::features::runs::Pane;
use crate::features::storage::tab_storage;
use crate::platform::clock::BrowserClock;
use crate::platform::fetch::Fetch;

/// The pause between two polls, so that a busy proxy does not keep the page busy too.
const POLL_PAUSE: Duration = Duration::from_millis(100);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
const MAX_UPDATE_MB: usize = 200;
const NO_ADDRESS: &str = "That is not the address that rebound proxy printed. It ends in #watch= and a token.";
const NO_ANSWER: &str =
    "The proxy does not answer. It may have stopped, and it only lets a page on this computer watch.";
const WRONG_TOKEN: &str = "The proxy does not know this token. It prints a new address each time that it starts.";

/// The state of the page that watches a proxy.
pub struct ProxyWatcher {
    /// The proxy's address, which is empty while nothing is watched. It holds a token, so it stays in this tab.
    pub address: RwSignal<String>,
    /// The proxy's last update, without its entries, which are in `pane`.
    pub update: RwSignal<Option<Update>>,
    /// The reason why the proxy cannot be watched or steered at the moment.
    pub error: RwSignal<Option<String>>,
    /// The number of the conversation that the user chose, or `None` to follow the newest.
    pub wanted: RwSignal<Option<u64>>,
    /// The pane that shows the watched conversation.
    pub pane: Pane,
    polling: BackgroundJob,
    /// The set-up whose faults are sent to the proxy.
    pub setup: &'static RunSetup,
}

fn transport(address: &str) -> Option<AuthTransport<Fetch>> {
    let (place, token) = address.trim().split_once(&format!("#{}", control_api::PREFIX))?;
    let inner = Fetch { base: base_url(place.split(control_api::ROOT).next()?) };
    Some(AuthTransport { key: Some(ApiKey::read(token).ok()??), inner }).filter(|it| it.inner.has_valid_base())
}

async fn post(proxy: &AuthTransport<Fetch>, path: &str, body: String) -> Result<Vec<u8>, String> {
    // This avoids `AuthTransport`'s own reading, which is made for a model's short lines.
    let mut request = Request::post(path, body);
    proxy.sign(&mut request);
    let mut response = proxy.inner.send(request).await.map_err(|_| NO_ANSWER)?;
    let body = response.bytes(MAX_UPDATE_MB).await.map_err(|_| NO_ANSWER)?;
    match response.status {
        200 => Ok(body),
        403 => Err(WRONG_TOKEN.into()),
        400 => Err(format!("The proxy refused: {}.", clip(&String::from_utf8_lossy(&body), 200))),
        _ => Err(NO_ADDRESS.into()),
    }
}

impl ProxyWatcher {
    /// Makes the state, with the address that this tab watched before a reload.
    pub fn new(setup: &'static RunSetup) -> Self {
        let (update, error, wanted, polling) = Default::default();
        Self { address: tab_storage::signal("proxy"), update, error, wanted, pane: Pane::new(), polling, setup }
    }

    /// Polls whichever address is set from now on, and sends the Lab's faults whenever they change.
    pub fn start(&'static self) {
        Effect::new(move |before: Option<String>| {
            let (address, wanted) = (self.address.get(), self.wanted.get());
            if before.as_ref() != Some(&address) {
                self.update.set(None);
                self.pane.show_copy(Conversation::default());
            }
            self.error.set((!address.is_empty() && transport(&address).is_none()).then(|| NO_ADDRESS.into()));
            match transport(&address) {
                Some(proxy) => self.polling.start(self.follow(proxy, wanted).map(Ok).boxed_local()),
                None => self.polling.stop(),
            }
            address
        });
        // Only a change in the Lab is sent, so that looking on leaves the proxy's own scenario alone.
        let staged = Memo::new(move |_| self.lab_faults());
        Effect::new(move |before: Option<()>| {
            staged.with(|_| before.inspect(|()| untrack(|| self.send_faults())));
        });
    }

    /// Turns to the proxy at this address. An empty address stops the watching.
    pub fn watch(&self, address: String) {
        self.wanted.set(None);
        self.address.set(address);
    }

    /// Whether it is `rebound run` that is watched, which chooses its faults by itself.
    pub fn is_planned(&self) -> bool {
        self.update.with(|update| update.as_ref().is_some_and(|update| update.is_planned))
    }

    /// Gives the Lab's faults in the form that the proxy takes.
    pub fn lab_faults(&self) -> FaultSettings {
        self.setup.lab(|lab| FaultSettings {
            faults: lab.scenario.faults.clone(),
            outage: lab.scenario.outage,
            seed: lab.seed_pinned.then_some(lab.scenario.seed),
            tools: lab.scenario.tools.clone(),
        })
    }

    /// Sends the Lab's faults to the proxy. A link's faults are for its own run, and never reach the user's agent.
    pub fn send_faults(&'static self) {
        let Some(proxy) = transport(&self.address.get()).filter(|_| self.setup.link_lab.with(Option::is_none)) else {
            return;
        };
        if self.is_planned() {
            return;
        }
        let staged = compact(&self.lab_faults());
        spawn_local(async move { self.error.set(post(&proxy, control_api::FAULTS, staged).await.err()) });
    }

    async fn follow(&'static self, proxy: AuthTransport<Fetch>, wanted: Option<u64>) {
        let mut revision = 0;
        loop {
            let shown = self.update.with_untracked(|update| update.as_ref().map_or(0, |update| update.number));
            let poll = Poll { revision, shown: (shown, self.pane.event_count.get_untracked()), wanted };
            let read = |body: Vec<u8>| {
                serde_json::from_str::<Update>(&String::from_utf8_lossy(&body)).map_err(|_| NO_ADDRESS.to_owned())
            };
            let update = post(&proxy, control_api::UPDATES, compact(&poll)).await.and_then(read);
            let pause = if update.is_ok() { POLL_PAUSE } else { RETRY_PAUSE };
            self.error.set(update.as_ref().err().cloned());
            revision = update.as_ref().map_or(0, |update| update.revision);
            update.into_iter().for_each(|update| self.apply_update(update, shown));
            BrowserClock.sleep(pause).await;
        }
    }

    fn apply_update(&self, mut update: Update, shown: u64) {
        if update.number != shown || update.is_whole {
            self.pane.show_copy(Conversation::default());
        }
        let conversation = self.pane.shown();
        if update.entries.drain(..).try_for_each(|entry| conversation.borrow_mut().push(entry)).is_err() {
            self.error.set(Some("The proxy sent events that do not fit together.".into()));
        }
        self.pane.refresh();
        if !update.tools.is_empty() && self.setup.proxy_tools.get_untracked() != update.tools {
            self.setup.proxy_tools.set(update.tools.clone());
        }
        self.update.set(Some(update));
    }
}
