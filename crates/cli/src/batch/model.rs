//! This finds the model that the flags ask for.

use std::rc::Rc;

use anyhow::Result;
use rebound_demo::model;
use rebound_eval::trials::runner::Connect;
use rebound_llm::ModelSetup;
use rebound_llm::server::diagnostics::base_url;
use rebound_llm::transport::{ApiKey, AuthTransport};

use super::Flags;
use crate::http::HttpTransport;
use crate::model_server;

/// Finds the model called `name`, or else the server's best, and returns its set-up and a way to reach it. `elsewhere`
/// is an arm's own server, which never gets the key.
pub async fn find(flags: &Flags, name: Option<&str>, elsewhere: Option<&str>) -> Result<(ModelSetup, Connect)> {
    if name == Some("demo") {
        return Ok((model::setup(), Rc::new(model::connect)));
    }
    let typed = elsewhere.or(flags.address.as_deref()).unwrap_or_default();
    let (inner, key) = (HttpTransport::new(base_url(typed))?, key(flags)?.filter(|_| elsewhere.is_none()));
    let http = Rc::new(AuthTransport { inner, key });
    let advice = "Check --address, or try --model demo.";
    let server = model_server::discover(&http, typed, name.unwrap_or_default(), advice).await?;
    Ok((server.setup(model_server::choose(&server, name)?, flags.sampling()), Rc::new(move |_| http.clone())))
}

/// Reads the key for the server of `--address`.
pub fn key(flags: &Flags) -> Result<Option<ApiKey>> {
    model_server::key(flags.address.as_deref())
}
