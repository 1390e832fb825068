//! `rebound proxy` does the listening, forwarding and saving around `rebound_proxy`, which has no I/O.

mod log;
mod trace_files;

use std::path::PathBuf;
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use log::Log;
use rebound_base::text::list;
use rebound_core::config::Policy;
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;
use rebound_llm::server::diagnostics::base_url;
use rebound_proxy::Proxy;
use rebound_proxy::control_api::{FaultSettings, Poll, Update};
use tokio::sync::watch as changes;
use trace_files::TraceFiles;

use crate::clock::SystemClock;
use crate::exit_status::ExitStatus;
use crate::http::{HttpTransport, names_port};
use crate::processes::stop_signal;
use crate::server::model_routes;
use crate::server::page::PageFlag;
use crate::server::watch_routes::{WatchRoutes, Watched};
use crate::{input_files, policy_flag, server, terminal};

/// The proxy waits this long between two tries at the traces that it could not save.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Says where the proxy listens and forwards to, and what it stages, defends and saves.
#[derive(Args)]
pub struct Flags {
    /// The model server: Ollama, or one that speaks OpenAI's or Anthropic's API
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// Where it listens, on 127.0.0.1 only. With 0, any free port
    #[arg(long, value_name = "N", default_value_t = 11435)]
    port: u16,
    /// Stage the faults of a scenario file, or of a link copied from the page, under its seed and limits
    #[arg(long, value_name = "FILE|LINK")]
    scenario: Option<String>,
    /// Defend the agent, as Basic, Guarded, or a mix such as Fragile+retry would
    #[arg(long, value_name = "NAME", value_parser = policy_flag::policy)]
    policy: Option<Policy>,
    /// Where each conversation is saved as it grows
    #[arg(long, value_name = "FOLDER", default_value = "rebound-traces")]
    traces: PathBuf,
    #[command(flatten)]
    page: PageFlag,
}

/// Holds all that is needed to answer a request. Every connection shares it.
struct Routes {
    proxy: Rc<Proxy>,
    upstream: HttpTransport,
    watch: WatchRoutes,
    /// This prints the runs, and counts them for the summary.
    log: Log,
}

impl Watched for Proxy {
    fn revision(&self) -> u64 {
        self.revision()
    }

    fn news(&self, poll: Poll) -> Update {
        self.news(poll)
    }

    fn set_faults(&self, settings: FaultSettings) -> Result<(), String> {
        self.set_faults(settings)
    }
}

/// Serves until Ctrl-C or SIGTERM, and then saves what is left and prints a summary.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let (scenario, upstream) = (
        input_files::staging(flags.scenario.as_deref(), flags.policy.as_ref())?,
        HttpTransport::new(base_url(&flags.upstream))?,
    );
    let page = flags.page.page()?;
    let listener = server::listen(flags.port).await?;
    let address = listener.local_addr()?;
    let is_itself = names_port(&upstream.base, address.port());
    ensure!(!is_itself, "The upstream is the proxy itself. Give --upstream the model server's address.");

    let mut traces = TraceFiles::open(&flags.traces)?;
    let (announce, changed) = changes::channel(());
    let proxy =
        Proxy::new(scenario, Rc::new(SystemClock), Rc::new(catalogue()), Box::new(move || announce.send_replace(())));
    let routes = Rc::new(Routes { proxy, upstream, watch: WatchRoutes::new(page, changed)?, log: Log::default() });
    terminal::print(start_message(&routes, &format!("http://{address}"), flags))?;
    let connect = |_| {
        let routes = routes.clone();
        async move |request, body| match WatchRoutes::takes(&request) {
            true => routes.watch.answer(routes.proxy.as_ref(), &request, body).await,
            false => model_routes::answer(&routes.proxy, &routes.upstream, &request, body).await,
        }
    };
    tokio::select! {
        () = server::serve(listener, connect) => {}
        told = save_until_stopped(&routes, &mut traces) => told?,
    }
    routes.proxy.close_abandoned(true);
    save_and_report(&routes, &mut traces).await;
    traces.retry().await;
    terminal::print(routes.log.summary(&routes.proxy.notices).chain(traces.unsaved_notice()))?;
    Ok(ExitStatus::Holds)
}

fn start_message(routes: &Routes, address: &str, flags: &Flags) -> Vec<String> {
    let scenario = routes.proxy.scenario.borrow();
    let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
    vec![
        format!(
            "Listening on {address} in front of {}. OpenAI's clients add /v1, and Anthropic's do not.",
            routes.upstream.base
        ),
        format!("Faults: {}", or_none(faults::faults(&scenario, &catalogue()).join("; "))),
        format!("Defences: {}", or_none(list(scenario.policy.defences.iter().map(|defence| defence.name())))),
        format!("Traces: {}", flags.traces.display()),
        routes.watch.invitation(address),
    ]
}

/// Saves and reports behind the requests, so that it delays none. It returns when told to stop, and never in mid-save.
async fn save_until_stopped(routes: &Routes, traces: &mut TraceFiles) -> std::io::Result<()> {
    let (mut stop, mut last_retry) = (pin!(stop_signal()), Instant::now());
    loop {
        tokio::select! {
            told = &mut stop => return told,
            () = tokio::time::sleep(Duration::from_millis(50)) => {}
        }
        routes.proxy.close_abandoned(false);
        save_and_report(routes, traces).await;
        if last_retry.elapsed() > RETRY_PAUSE {
            traces.retry().await;
            last_retry = Instant::now();
        }
    }
}

async fn save_and_report(routes: &Routes, traces: &mut TraceFiles) {
    routes.log.report_notices(&routes.proxy.notices);
    for session in routes.proxy.take_changed() {
        traces.save(&session).await;
        routes.log.report(&session);
    }
}
