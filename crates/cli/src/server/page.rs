//! This serves the page, which the program carries as one file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use clap::Args;
use futures::{StreamExt, stream};
use hyper::header::IF_NONE_MATCH;
use hyper::http::request::Parts;
use rebound_llm::transport::Response;

use crate::input_files;

/// This is empty in a program that was built without the page.
const CARRIED: &str = include_str!(concat!(env!("OUT_DIR"), "/page.html"));
/// The page is sent in pieces of this size, so that a room of downloads does not hold a copy for each.
const CHUNK_BYTES: usize = 64 << 10;

/// Says which page to serve.
#[derive(Args, Default)]
pub struct PageFlag {
    /// Serve this one-file build of the page, in place of the one inside the program
    #[arg(long, value_name = "FILE")]
    ui: Option<PathBuf>,
}

impl PageFlag {
    /// Gives the page, or `None` if the program has none and the flag names none.
    pub fn page(&self) -> Result<Option<Page>> {
        let read = |path: &PathBuf| std::fs::read_to_string(path).with_context(|| input_files::cannot_open(path));
        let given = self.ui.as_ref().map(read).transpose()?;
        Ok(Some(given.as_deref().unwrap_or(CARRIED)).filter(|html| !html.is_empty()).map(Page::new))
    }

    /// Gives the page, or says how to get a program that has one.
    pub fn required_page(&self) -> Result<Page> {
        match (self.page()?, option_env!("REBOUND_MISSING_TARGET")) {
            (Some(page), _) => Ok(page),
            (None, Some(target)) => bail!(
                "This rebound has no page, since Rust could not build WebAssembly when it was installed. \
                 Run \"rustup target add {target}\", and then install it again with --force."
            ),
            (None, None) => {
                bail!("This build of rebound has no page. Run scripts/build, and add --ui dist/rebound.html.")
            }
        }
    }
}

/// The whole app, as one HTML file.
pub struct Page {
    html: Rc<str>,
    /// This changes with the content, so that a reload need not fetch it again.
    etag: String,
}

impl Page {
    fn new(html: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        html.hash(&mut hasher);
        Self { html: html.into(), etag: format!("\"{:x}\"", hasher.finish()) }
    }

    /// Gives the same page with one more element in its head.
    pub fn with_in_head(self, element: &str) -> Self {
        Self::new(&self.html.replacen("<title>", &format!("{element}<title>"), 1))
    }

    /// Answers a request for the page.
    pub fn answer(&self, request: &Parts) -> Response {
        let headers = [
            ("Content-Type", "text/html; charset=utf-8"),
            ("X-Frame-Options", "DENY"),
            ("Cache-Control", "no-cache"),
            ("ETag", &self.etag),
        ];
        let headers = headers.into_iter().collect();
        if request.headers.get(IF_NONE_MATCH).is_some_and(|known| *known == self.etag) {
            return Response::of_bytes(304, headers, Vec::new());
        }
        let html = self.html.clone();
        let chunks = (0..).map_while(move |position| html.as_bytes().chunks(CHUNK_BYTES).nth(position).map(Vec::from));
        Response { status: 200, headers, body: stream::iter(chunks).map(Ok).boxed_local() }
    }
}
