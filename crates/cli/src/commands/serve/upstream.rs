//! This sends the page's requests to the model server, with a key that the page never gets.

use std::cell::RefCell;

use anyhow::Result;
use rebound_llm::WireFormat;
use rebound_llm::server::ModelServer;
use rebound_llm::server::diagnostics::base_url;
use rebound_llm::transport::{ANTHROPIC_VERSION, AuthTransport, Request, Response, Transport};

use crate::http::HttpTransport;
use crate::model_server::{self, KEY_VARIABLE};
use crate::server::RouteResult;
use crate::terminal;

/// The page gets only these of a response's headers. Others can name the account, or set a cookie.
const PASSED_BACK: [&str; 3] = ["content-type", "retry-after", "retry-after-ms"];

/// The one model server behind `rebound serve`.
pub struct Upstream {
    transport: AuthTransport<HttpTransport>,
    /// This is its address as the user typed it.
    typed: String,
    /// This is the problem that the terminal last showed, so that a room does not repeat it thirty times.
    last_problem: RefCell<String>,
}

impl Upstream {
    /// Makes the way to the server at this address, or to the usual Ollama.
    pub fn new(typed: Option<&str>) -> Result<Self> {
        let (key, typed) = (model_server::key(typed)?, typed.unwrap_or_default().to_owned());
        let transport = AuthTransport { inner: HttpTransport::new(base_url(&typed))?, key };
        Ok(Self { transport, typed, last_problem: RefCell::default() })
    }

    /// Gives its base URL.
    pub fn address(&self) -> &str {
        &self.transport.inner.base
    }

    /// Gives the wire format that the user chose by ending the address with its route.
    pub fn typed_format(&self) -> Option<WireFormat> {
        WireFormat::of_path(&self.typed)
    }

    /// Asks it for its models.
    pub async fn discover(&self, wanted: &str, advice: &str) -> Result<ModelServer> {
        model_server::discover(&self.transport, &self.typed, wanted, advice).await
    }

    /// Sends a GET, or a POST with this body. Nothing else of the page's request goes along, such as its cookies.
    pub async fn send(&self, path: &str, body: Option<String>) -> RouteResult {
        let mut request = body.map_or_else(|| Request::get(path), |body| Request::post(path, body));
        let as_anthropic = |request: Request| Request { headers: [ANTHROPIC_VERSION].into_iter().collect(), ..request };
        if path == WireFormat::Anthropic.path() {
            request = as_anthropic(request);
        }
        // Anthropic's list of models is at the same path as OpenAI's, and wants its own headers.
        let second_try = (path == "/v1/models").then(|| as_anthropic(request.clone()));
        let mut sent = self.transport.send(request).await;
        if let Some(request) = second_try.filter(|_| sent.as_ref().is_ok_and(|it| it.status != 200)) {
            sent = self.transport.send(request).await;
        }
        match sent {
            Err(cause) => Err(self.failure(format!("{} does not answer: {cause}.", self.address()))),
            // Such a refusal can quote a part of the key.
            Ok(Response { status: 401 | 403, .. }) => {
                Err(self.failure(format!("{} refuses the request. Check {KEY_VARIABLE}.", self.address())))
            }
            Ok(response) => {
                if response.status == 200 {
                    self.last_problem.take();
                }
                let headers =
                    PASSED_BACK.iter().filter_map(|name| Some((*name, response.headers.get(name)?))).collect();
                Ok(Response { headers, ..response })
            }
        }
    }

    /// Shows a problem in the terminal, and gives the refusal for the page, which names no address.
    fn failure(&self, problem: String) -> (u16, String) {
        if self.last_problem.replace(problem.clone()) != problem {
            terminal::eprint(&problem);
        }
        (502, "rebound serve cannot use its model server. Its terminal says why".into())
    }
}
