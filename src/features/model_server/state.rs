//! Checks whether the model server can be used, and with which model.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{AbortHandle, Abortable, Aborted};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::timeout;
use rebound_demo::model;
use rebound_eval::trials::runner::Connect;
use rebound_llm::server::diagnostics::{ConnectError, base_url};
use rebound_llm::server::ollama::{PullProgress, SUGGESTED_MODEL};
use rebound_llm::server::{DiscoveryError, ModelServer, ollama};
use rebound_llm::transport::AuthTransport;
use rebound_llm::{ModelSetup, WireFormat, server};

use super::api_key::ServerKey;
use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::platform::clock::BrowserClock;
use crate::platform::fetch::Fetch;
use crate::platform::{served, window};
use crate::settings::Settings;

const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

/// All that the page knows about the model server.
#[derive(Clone, Copy)]
pub struct Connection {
    /// The user's settings, which name the server's address and the wanted model.
    pub settings: Stored<Settings>,
    /// The API key for the server.
    pub key: ServerKey,
    /// The result of the last check, or `None` until the first is back.
    discovery: RwSignal<Option<Result<ModelServer, ConnectError>>>,
    /// The address that was last checked.
    checked_address: StoredValue<String>,
    /// Whether a check is under way.
    pub checking: RwSignal<bool>,
    checks: StoredValue<u32>,
    /// The progress of a model's download, or the reason why it failed.
    pub pull: RwSignal<Option<Result<PullProgress, String>>>,
    pulling: StoredValue<Option<AbortHandle>>,
}

/// Says whether a run could start now.
#[derive(Clone, Debug, PartialEq)]
pub enum ConnectionStatus {
    /// The first check is not back yet.
    Checking,
    /// A run would use this model.
    Ready(ModelSetup),
    /// No model can be used, for this reason.
    Blocked(ConnectError),
}

impl Connection {
    /// Makes a connection that has not been checked yet.
    pub fn new(settings: Stored<Settings>, notices: Notices) -> Self {
        let (discovery, checked_address, checking, checks, pull, pulling) = Default::default();
        Self { settings, key: ServerKey::new(notices), discovery, checked_address, checking, checks, pull, pulling }
    }

    /// Gives the address that the user typed. A page from `rebound serve` always uses that, and leaves the setting alone.
    fn typed_address(self) -> String {
        served::relay_address().unwrap_or_else(|| self.settings.with(|settings| settings.address.clone()))
    }

    /// Gives the server's base URL.
    pub fn address(self) -> String {
        base_url(&self.typed_address())
    }

    /// Gives a transport to the server, which sends the key if there is one.
    pub fn transport(self) -> AuthTransport<Fetch> {
        self.transport_to(untrack(|| self.address()))
    }

    fn transport_to(self, base: String) -> AuthTransport<Fetch> {
        AuthTransport { key: untrack(|| self.key.key_for(&base).ok().flatten()), inner: Fetch { base } }
    }

    /// Connects runs to `model` at the address as it is now, whatever is typed later.
    pub fn connect(self, model: &ModelSetup) -> Connect {
        self.connect_at(model, None)
    }

    /// Works like [`Connection::connect`], but uses the address `elsewhere` if there is one.
    pub fn connect_at(self, model: &ModelSetup, elsewhere: Option<String>) -> Connect {
        if model.demo {
            return Rc::new(model::connect);
        }
        let transport = Rc::new(elsewhere.map_or_else(|| self.transport(), |address| self.transport_to(address)));
        Rc::new(move |_| transport.clone())
    }

    /// Finds the model of this name on another server, or else the one that would be chosen there.
    pub async fn model_at(self, address: String, wanted: &str) -> Result<ModelSetup, ConnectError> {
        let server = timeout(&BrowserClock, CHECK_TIMEOUT * 3, discover(self.transport_to(address), "", wanted))
            .await
            .ok_or(ConnectError::NoAnswerYet)??;
        let model = server.choose(wanted).ok_or(ConnectError::no_model(server.wire_format))?;
        Ok(server.setup(model, untrack(|| self.settings.with(Settings::sampling))))
    }

    /// Gives the server that the last check found.
    pub fn server(self) -> Option<ModelServer> {
        self.discovery.get()?.ok()
    }

    /// Says why the server cannot be reached, also while the demo model stands in.
    pub fn connect_error(self) -> Option<ConnectError> {
        self.discovery.get()?.err()
    }

    /// Names the model that the user chose and that is gone, and the one that stands in for it.
    pub fn replaced_model(self) -> Option<(String, String)> {
        let (server, used) = (self.server()?, self.model().filter(|model| !model.demo)?);
        let wanted = self.settings.with(|settings| settings.model.clone());
        (!wanted.is_empty() && server.find(&wanted).is_none()).then_some((wanted, used.name))
    }

    /// Says whether the server that was found is Ollama.
    pub fn is_ollama(self) -> bool {
        self.server().is_some_and(|server| server.wire_format == WireFormat::Ollama)
    }

    /// Says which model a run would use now, or why there is none.
    pub fn status(self) -> ConnectionStatus {
        self.settings.with(|settings| match self.discovery.get() {
            _ if settings.demo => ConnectionStatus::Ready(model::setup()),
            None => ConnectionStatus::Checking,
            Some(Err(connect_error)) => ConnectionStatus::Blocked(connect_error),
            Some(Ok(server)) => match server.choose(&settings.model) {
                None => ConnectionStatus::Blocked(ConnectError::no_model(server.wire_format)),
                Some(model) if !model.tools => ConnectionStatus::Blocked(ConnectError::NoTools),
                Some(model) => ConnectionStatus::Ready(server.setup(model, settings.sampling())),
            },
        })
    }

    /// Gives the model that a run would use now.
    pub fn model(self) -> Option<ModelSetup> {
        if let ConnectionStatus::Ready(model) = self.status() { Some(model) } else { None }
    }

    /// Lists every model that a run could use now, with the demo model last.
    pub fn models(self) -> Vec<ModelSetup> {
        let sampling = self.settings.with(Settings::sampling);
        let mut models = Vec::new();
        if let Some(server) = self.server() {
            models.extend(server.models.iter().filter(|model| model.tools).map(|model| server.setup(model, sampling)));
        }
        models.push(model::setup());
        models
    }

    /// Checks again when the user comes back to the tab, unless all is well. They may have been in a terminal,
    /// following the advice, or have changed the address in another tab.
    pub fn recheck_on_return(self) {
        if untrack(|| self.model().is_none() || self.address() != self.checked_address.get_value()) {
            self.recheck();
        }
    }

    /// Starts a check in the background.
    pub fn recheck(self) {
        spawn_local(self.check());
    }

    /// Asks the server for its models. A server that is slow to answer is reported as such in the meantime.
    pub async fn check(self) {
        self.checks.update_value(|checks| *checks += 1);
        let this = self.checks.get_value();
        // A slow check of an old address must not replace a newer result.
        let report = |discovery, is_final: bool| {
            if self.checks.get_value() == this {
                self.discovery.set(Some(discovery));
                self.checking.set(!is_final);
            }
        };
        self.checking.set(true);
        self.checked_address.set_value(untrack(|| self.address()));
        let (typed, wanted) = untrack(|| (self.typed_address(), self.settings.with(|it| it.model.clone())));
        let mut discovery = pin!(discover(self.transport(), &typed, &wanted));
        match timeout(&BrowserClock, CHECK_TIMEOUT, &mut discovery).await {
            Some(found) => report(found, true),
            None => {
                report(Err(ConnectError::NoAnswerYet), false);
                report(discovery.await, true);
            }
        }
    }

    /// Has Ollama download the suggested model, and chooses that model once it is there.
    pub fn start_pull(self) {
        let (handle, registration) = AbortHandle::new_pair();
        self.pulling.set_value(Some(handle));
        self.pull.set(Some(Ok(PullProgress::default())));
        let pull = async move {
            let outcome =
                ollama::pull(&self.transport(), SUGGESTED_MODEL, &|progress| self.pull.set(Some(Ok(progress)))).await;
            if outcome.is_ok() {
                self.settings.update(|settings| (settings.model, settings.demo) = (SUGGESTED_MODEL.into(), false));
                self.check().await;
            }
            outcome
        };
        spawn_local(async move {
            match Abortable::new(pull, registration).await {
                Ok(Err(cause)) => self.pull.set(Some(Err(cause))),
                Ok(Ok(())) | Err(Aborted) => self.pull.set(None),
            }
        });
    }

    /// Stops the download.
    pub fn cancel_pull(self) {
        self.pulling.with_value(|handle| handle.iter().for_each(AbortHandle::abort));
    }
}

async fn discover(transport: AuthTransport<Fetch>, typed: &str, wanted: &str) -> Result<ModelServer, ConnectError> {
    // Ollama refuses such a page, but other servers may not.
    if window::file_on_disk().is_some() && transport.inner.base == server::DEFAULT_ADDRESS {
        return Err(ConnectError::OnDisk);
    }
    if !transport.inner.has_valid_base() {
        return Err(ConnectError::BadAddress);
    }
    match server::discover_at(&transport, typed, wanted).await {
        Ok(server) => Ok(server),
        Err(error) if served::relay_address().is_some() && transport.inner.base == window::origin() => {
            Err(match error {
                DiscoveryError::NoResponse(_) => ConnectError::RelayStopped,
                DiscoveryError::KeyRefused if served::is_in_a_room() => ConnectError::NotInRoom,
                _ => ConnectError::NothingBehindRelay,
            })
        }
        Err(DiscoveryError::NoResponse(_)) => Err(transport.inner.diagnose().await),
        Err(DiscoveryError::KeyRefused) if transport.key.is_none() => Err(ConnectError::KeyMissing),
        Err(DiscoveryError::KeyRefused) => Err(ConnectError::KeyRefused),
        Err(DiscoveryError::HostRefused) => Err(ConnectError::HostRefused),
        Err(DiscoveryError::NoModelServer) => Err(ConnectError::NoModelServer),
    }
}
