//! This starts the model proxies of a batch, and gives the variables that point an agent at them.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use hyper::http::request::Parts;
use rebound_base::time::{Clock, Timestamp};
use rebound_demo::model::DemoModel;
use rebound_llm::server::diagnostics::base_url;
use rebound_llm::transport::{Request, Response, Transport, TransportError};

use super::flags::Flags;
use super::stage::Current;
use super::tape::{Tape, Taped};
use crate::http::HttpTransport;
use crate::server;
use crate::server::model_routes::{self, Upstream};

/// The value of `--upstream` that stands for the demo model.
pub const DEMO: &str = "demo";

/// One family of clients.
struct Api {
    /// They read their server's address from these.
    variables: &'static [&'static str],
    /// They go here if none is set.
    usual: &'static str,
    /// They expect the address to end in this.
    suffix: &'static str,
    /// They refuse to start without this.
    key: Option<&'static str>,
}

const APIS: [Api; 3] = [
    Api {
        variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
        usual: "https://api.openai.com",
        suffix: "/v1",
        key: Some("OPENAI_API_KEY"),
    },
    Api {
        variables: &["ANTHROPIC_BASE_URL"],
        usual: "https://api.anthropic.com",
        suffix: "",
        key: Some("ANTHROPIC_API_KEY"),
    },
    Api { variables: &["OLLAMA_HOST"], usual: "127.0.0.1:11434", suffix: "", key: None },
];

/// The demo model's pauses are for a room to follow, and a batch has no use for them.
struct NoPauses;

impl Clock for NoPauses {
    fn now(&self) -> Timestamp {
        Timestamp::default()
    }

    fn sleep(&self, _wait: Duration) -> LocalBoxFuture<'static, ()> {
        ready(()).boxed_local()
    }
}

impl Upstream for DemoModel {
    fn send<'a>(&'a self, request: &'a Parts, body: String) -> LocalBoxFuture<'a, Result<Response, TransportError>> {
        match request.uri.path() {
            path @ "/api/chat" => Transport::send(self, Request::post(path, body)),
            _ => ready(Ok(model_routes::refusal(request, 404, "the demo model only answers Ollama's /api/chat")))
                .boxed_local(),
        }
    }
}

/// A server that cannot be used, which only matters once the agent asks it.
struct Unusable(String);

impl Upstream for Unusable {
    fn send<'a>(&'a self, _request: &'a Parts, _body: String) -> LocalBoxFuture<'a, Result<Response, TransportError>> {
        ready(Err(TransportError(self.0.clone()))).boxed_local()
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Starts a proxy for each family of clients, and gives the variables for the agent's environment. Without `--upstream`,
/// each leads to where its clients would have gone.
pub async fn start(flags: &Flags, current: &Current, tape: Option<&Rc<Tape>>) -> Result<Vec<(String, String)>> {
    let given: Option<Rc<dyn Upstream>> = match flags.upstream.as_deref() {
        _ if flags.replay.is_some() => Some(Rc::new(Unusable("only a recording answers".into()))),
        Some(DEMO) => Some(Rc::new(DemoModel { clock: Rc::new(NoPauses) })),
        Some(address) => Some(Rc::new(HttpTransport::new(base_url(address))?)),
        None => None,
    };
    let mut variables = Vec::new();
    for api in APIS {
        let mut upstream = given.clone().unwrap_or_else(|| {
            let address = api.variables.iter().find_map(|name| variable(name)).unwrap_or(api.usual.into());
            match HttpTransport::new(base_url(&address)) {
                Ok(server) => Rc::new(server),
                Err(error) => Rc::new(Unusable(format!("{error:#}"))),
            }
        });
        if let Some(tape) = tape {
            upstream = Rc::new(Taped(upstream, tape.clone()));
        }
        let address = listen(upstream, current.clone()).await? + api.suffix;
        variables.extend(api.variables.iter().map(|name| ((*name).into(), address.clone())));
        let missing_key = api.key.filter(|key| flags.replay.is_some() && variable(key).is_none());
        variables.extend(missing_key.map(|key| (key.into(), "none".into())));
    }
    // A web proxy that the user has set could not reach this computer's loopback.
    for name in ["NO_PROXY", "no_proxy"] {
        let others = variable(name).or_else(|| variable("NO_PROXY")).or_else(|| variable("no_proxy"));
        variables.push((
            name.into(),
            others.map_or("127.0.0.1".into(), |it| if it == "*" { it } else { format!("{it},127.0.0.1") }),
        ));
    }
    Ok(variables)
}

async fn listen(upstream: Rc<dyn Upstream>, current: Current) -> Result<String> {
    let listener = server::listen(0).await?;
    let address = format!("http://{}", listener.local_addr()?);
    tokio::task::spawn_local(server::serve(listener, move |_| {
        let (upstream, current) = (upstream.clone(), current.clone());
        async move |request, body| {
            let stage = current.borrow().clone();
            match stage {
                Some(stage) => model_routes::answer(&stage.proxy, upstream.as_ref(), &request, body).await,
                None => model_routes::refusal(&request, 400, "rebound run has no run under way"),
            }
        }
    }));
    Ok(address)
}
