//! This lets those who have the join code into a room, and tells one attendee from another.
//!
//! The code and a random seat are kept in a cookie that scripts cannot read. So the code is in no link, trace or export,
//! and the host remembers nothing about who has joined.

use anyhow::{Result, anyhow};
use cookie::{Cookie, SameSite};
use hyper::header::COOKIE;
use hyper::http::request::Parts;
use maud::{DOCTYPE, PreEscaped, html};
use rebound_llm::transport::Response;
use reqwest::Url;
use subtle::ConstantTimeEq;

/// The query parameter that holds the code.
pub const PARAMETER: &str = "join";
/// A code is read off a wall, so it has no 0, O, 1 or I.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const STYLE: &str = "html { color-scheme: light dark; font: 1.1rem/1.5 system-ui, sans-serif } \
                     form { display: grid; gap: 0.6rem; max-width: 18rem; margin: 15vh auto } h1, p { margin: 0 } \
                     input, button { padding: 0.5rem; border: 1px solid #868b99; border-radius: 0.5rem; font: inherit } \
                     button { border: 0; background: #3451ce; color: #fff; font-weight: 600 } \
                     [role=alert] { color: light-dark(#b3261e, #ff9f96) }";

/// One attendee's browser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seat(pub u64);

/// Makes a code of 40 random bits, such as `K7QM-2XRD`.
pub fn new_code() -> Result<String> {
    let mut bytes = [0; 8];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("No join code can be made: {error}."))?;
    let letter = |byte: &u8| ALPHABET.get(usize::from(*byte) % ALPHABET.len()).copied().map(char::from);
    Ok(bytes.chunks(4).map(|half| half.iter().filter_map(letter).collect()).collect::<Vec<String>>().join("-"))
}

/// The door of one room.
pub struct Admission {
    code: String,
    /// This has the port in it, since a browser sends a host's cookies to all of its ports.
    cookie_name: String,
}

impl Admission {
    /// Makes the door of the room that listens on this port.
    pub fn new(code: String, port: u16) -> Self {
        Self { code, cookie_name: format!("rebound-room-{port}") }
    }

    /// Compares in constant time, and ignores case, gaps and hyphens.
    fn is_the_code(&self, given: &str) -> bool {
        let plain = |code: &str| code.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
        plain(given).as_bytes().ct_eq(plain(&self.code).as_bytes()).into()
    }

    /// Gives the seat of a request's sender, if they have joined.
    pub fn seat(&self, request: &Parts) -> Option<Seat> {
        let headers = request.headers.get_all(COOKIE).iter().filter_map(|header| header.to_str().ok());
        let cookie = headers.flat_map(Cookie::split_parse).flatten().find(|it| it.name() == self.cookie_name)?;
        let (code, seat) = cookie.value().split_once('.')?;
        seat.parse().ok().filter(|_| self.is_the_code(code)).map(Seat)
    }

    /// Answers a request for the page, unless its sender has joined and can simply have it.
    pub fn at_the_door(&self, request: &Parts) -> Option<Response> {
        let url = Url::parse(&format!("http://room/?{}", request.uri.query().unwrap_or_default())).ok();
        let given = url.and_then(|url| Some(url.query_pairs().find(|(name, _)| name == PARAMETER)?.1.into_owned()));
        match (given.map(|code| self.is_the_code(&code)), self.seat(request)) {
            (None, Some(_)) => None,
            (Some(_), Some(seat)) => Some(self.welcome(seat)),
            (Some(true), None) => Some(self.welcome(Seat(getrandom::u64().unwrap_or_default()))),
            (given, None) => Some(form(given.is_some())),
        }
    }

    /// Sets the cookie, and takes the code out of the address bar.
    fn welcome(&self, Seat(seat): Seat) -> Response {
        let cookie = Cookie::build((&self.cookie_name, format!("{}.{seat}", self.code)));
        let cookie = cookie.http_only(true).same_site(SameSite::Lax).to_string();
        let headers = [("Location", "/"), ("Set-Cookie", &cookie), ("Cache-Control", "no-store")];
        Response::of_bytes(303, headers.into_iter().collect(), Vec::new())
    }
}

/// Asks for the code. The form has no action, so that a link to a lesson or a scenario keeps its fragment.
fn form(was_wrong: bool) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { "Join Rebound" }
            style { (PreEscaped(STYLE)) }
            main { form {
                h1 { "Rebound" }
                label for="code" { "Join code" }
                input #code name=(PARAMETER) autofocus required autocomplete="off" autocapitalize="characters" spellcheck="false";
                @if was_wrong { p role="alert" { "That is not this room's code. Ask the host for it." } }
                button { "Join" }
            } }
        }
    };
    Response::typed(if was_wrong { 403 } else { 200 }, "text/html; charset=utf-8", page.into_string())
}
