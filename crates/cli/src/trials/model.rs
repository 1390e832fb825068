//! Finds the model that the flags ask for.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rebound_core::base::text::list;
use rebound_core::base::time::within;
use rebound_core::lab::runner::Connect;
use rebound_core::model::ollama::reach::Obstacle;
use rebound_core::model::ollama::server;
use rebound_core::model::ollama::server::{SUGGESTED_MODEL, Server, SurveyError};
use rebound_core::trace::ModelSetup;
use rebound_worlds::demo;

use super::Flags;
use crate::clock::SystemClock;
use crate::http::Http;

const PATIENCE: Duration = Duration::from_secs(30);

pub async fn find(flags: &Flags) -> Result<(ModelSetup, Connect)> {
    if flags.model.as_deref() == Some("demo") {
        return Ok((demo::setup(), Box::new(demo::connect)));
    }
    let http = Rc::new(Http::new(&flags.address)?);
    let server = survey(&http).await?;
    let model = match flags.model.as_deref().filter(|name| !name.is_empty()) {
        Some(name) => server.find(name).with_context(|| {
            let installed = list(server.models.iter().map(|model| &model.name));
            format!(
                "The model {name} is not installed. The server has {}.",
                if installed.is_empty() { "none" } else { &installed }
            )
        })?,
        None => server
            .choose("")
            .with_context(|| format!("{}. Run: ollama pull {SUGGESTED_MODEL}", Obstacle::NoModel.title()))?,
    };
    ensure!(model.tools, "{}: {}. Name another with --model.", Obstacle::NoTools.title(), model.name);
    Ok((server.setup(model, flags.sampling()), Box::new(move |_| http.clone())))
}

async fn survey(http: &Http) -> Result<Server> {
    let (obstacle, detail) = match within(&SystemClock, PATIENCE, server::survey(http)).await {
        Some(Ok(server)) => return Ok(server),
        Some(Err(SurveyError::NoResponse(cause))) => (Obstacle::NotRunning, format!(", {cause}")),
        Some(Err(SurveyError::HostRefused)) => (Obstacle::HostRefused, String::new()),
        Some(Err(SurveyError::NotOllama)) => (Obstacle::NotOllama, String::new()),
        None => (Obstacle::NoAnswerYet, String::new()),
    };
    Err(anyhow!("{} ({}{detail}). Check --address, or try --model demo.", obstacle.title(), http.base))
}
