//! Says why a page cannot reach a model server, and gives the fix for this origin and this operating system.

use crate::WireFormat;
use crate::transport::names_a_version;

/// What stands between the page and a model that can call tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConnectError {
    /// The address is no URL that can be used.
    BadAddress,
    /// Nothing answers on Ollama's port.
    NotRunning,
    /// Nothing answers on some other port.
    NothingThere,
    /// The request is still pending, because of a slow server or a permission prompt that nobody has answered.
    NoAnswerYet,
    /// Something answers, but lists no models.
    NoModelServer,
    /// The server wants a key, and none was sent.
    KeyMissing,
    /// The server does not accept the key that was sent.
    KeyRefused,
    /// The page was opened from disk, and Ollama refuses such pages.
    OnDisk,
    /// The server does not allow the page's origin.
    OriginRefused,
    /// The server does not allow the `Host` header.
    HostRefused,
    /// The browser does not let the page reach the local network.
    BrowserBlocked,
    /// Ollama has no model installed.
    NoModel,
    /// A server that is not Ollama has no model loaded.
    NoModelServed,
    /// The chosen model cannot call tools.
    NoTools,
    /// The `rebound serve` that served the page no longer answers.
    RelayStopped,
    /// `rebound serve` answers, but cannot use the model server behind it.
    NothingBehindRelay,
    /// The room has been opened again, under another join code.
    NotInRoom,
}

/// The user's operating system, which decides the commands in a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatingSystem {
    /// It is macOS.
    Mac,
    /// It is Windows.
    Windows,
    /// It is Linux, or any system that is not recognised.
    Linux,
}

/// A sentence, and the command that it speaks of.
#[derive(Clone, Debug, PartialEq)]
pub struct FixStep {
    /// What to do.
    pub text: String,
    /// The text to copy, if there is any.
    pub command: Option<String>,
}

/// Makes an address as it was typed into a base URL. A trailing slash would cause a redirect that looks like a refusal.
pub fn base_url(typed: &str) -> String {
    let typed = typed.trim();
    if typed.is_empty() {
        return super::DEFAULT_ADDRESS.into();
    }
    let (scheme, rest) = typed.split_once("://").map_or((None, typed), |(scheme, rest)| (Some(scheme), rest));
    let rest = rest.trim_end_matches('/');
    let endpoints = ["/api/chat", "/api", "/chat/completions", "/responses", "/messages", "/v1/models"];
    let rest = endpoints.iter().find_map(|path| rest.strip_suffix(path)).unwrap_or(rest);
    let rest = rest.strip_suffix("/v1").filter(|before| !names_a_version(before)).unwrap_or(rest);
    let (host, path) = rest.split_at_checked(rest.find('/').unwrap_or(rest.len())).unwrap_or((rest, ""));
    // As in OLLAMA_HOST: no scheme and no port means Ollama's own port.
    let port = if scheme.is_none() && (!host.contains(':') || host.ends_with(']')) { ":11434" } else { "" };
    format!("{}://{host}{port}{path}", scheme.unwrap_or("http").to_lowercase())
}

/// Whether a path can follow this base URL, and it carries no credentials.
pub fn is_plain(base: &str) -> bool {
    !base.contains(['?', '#', '@', ' '])
}

/// Gives the part of a URL that stands before its query.
pub fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(before, _)| before)
}

impl OperatingSystem {
    /// Tells the system from a browser's user agent.
    pub fn from_user_agent(agent: &str) -> Self {
        if agent.contains("Windows") {
            Self::Windows
        } else if agent.contains("Mac") {
            Self::Mac
        } else {
            Self::Linux
        }
    }
}

impl ConnectError {
    /// Works out why a fetch failed. Every failed fetch is the same `TypeError`. A `no-cors` fetch and the permission,
    /// read afterwards, tell them apart.
    pub fn behind_failed_fetch(address: &str, something_listens: bool, permission_denied: bool) -> Self {
        match (something_listens, permission_denied) {
            (true, _) => Self::OriginRefused,
            (false, true) => Self::BrowserBlocked,
            (false, false) => Self::silence_at(address),
        }
    }

    /// Gives the error for an address at which nothing answers.
    pub fn silence_at(address: &str) -> Self {
        if address.ends_with(":11434") { Self::NotRunning } else { Self::NothingThere }
    }

    /// Gives the error for a server of this format that has no model.
    pub fn no_model(wire_format: WireFormat) -> Self {
        if wire_format == WireFormat::Ollama { Self::NoModel } else { Self::NoModelServed }
    }

    /// Gives the word for it in the page's `data-connection`.
    pub fn state(self) -> &'static str {
        match self {
            Self::BadAddress | Self::NotRunning | Self::NothingThere | Self::NoAnswerYet => "unreachable",
            Self::NoModelServer | Self::KeyMissing | Self::KeyRefused => "unreachable",
            Self::RelayStopped | Self::NothingBehindRelay | Self::NotInRoom => "unreachable",
            Self::OriginRefused | Self::HostRefused | Self::OnDisk => "origin-refused",
            Self::BrowserBlocked => "browser-blocked",
            Self::NoModel | Self::NoModelServed => "no-model",
            Self::NoTools => "no-tools",
        }
    }

    /// Gives the heading under which the page shows it.
    pub fn title(self) -> &'static str {
        match self {
            Self::BadAddress => "That is not a web address",
            Self::NotRunning => "Ollama is not running",
            Self::NoAnswerYet => "No answer from the server yet",
            Self::NothingThere => "The server is not running",
            Self::NoModelServer => "That is no model server",
            Self::KeyMissing => "The server wants a key",
            Self::KeyRefused => "The server refuses your key",
            Self::OnDisk => "A real model needs this file on a web server",
            Self::NoModelServed => "The server has no model loaded",
            Self::OriginRefused => "The server refuses this page",
            Self::HostRefused => "The server refuses this host name",
            Self::BrowserBlocked => "The browser blocks the server",
            Self::NoModel => "No model is installed",
            Self::NoTools => "This model cannot use tools",
            Self::RelayStopped => "rebound serve does not answer",
            Self::NothingBehindRelay => "The model server does not answer",
            Self::NotInRoom => "The room has a new join code",
        }
    }

    /// Lists the steps that put it right, for a server at `address` and a page from `origin`. `file_name` is that of a
    /// page on disk.
    pub fn fix(self, address: &str, origin: &str, file_name: &str, system: OperatingSystem) -> Vec<FixStep> {
        let pull = |text| run(text, format!("ollama pull {}", super::ollama::SUGGESTED_MODEL));
        match self {
            Self::BadAddress => vec![say("In Settings, give the server's host and port, such as 127.0.0.1:11434.")],
            Self::NotRunning => {
                let start = match system {
                    OperatingSystem::Mac => run("Open the Ollama app, or run:", "open -a Ollama"),
                    OperatingSystem::Windows => run("Open Ollama from the Start menu, or run:", "ollama serve"),
                    OperatingSystem::Linux => run("Start it:", "ollama serve"),
                };
                let absent =
                    say(&format!("Nothing answers at {address}. If you have no Ollama, get it from ollama.com."));
                let safari = "Already running? Safari, and any browser on an insecure site, blocks this without \
                              asking. Serve Rebound from localhost instead.";
                [absent, start].into_iter().chain((!is_local(origin)).then(|| say(safari))).collect()
            }
            Self::NoAnswerYet => vec![say(&format!(
                "The request to {address} is still open. If the browser asks whether this page may reach your \
                 computer, allow it. Otherwise check the address in Settings."
            ))],
            Self::NothingThere => vec![say(&format!(
                "Nothing answers at {address}. Start your server, or check the address in Settings. Ollama's usual \
                 port is 11434, llama-server's 8080, LM Studio's 1234 and vLLM's 8000."
            ))],
            Self::NoModelServer => vec![say(&format!(
                "Something answers at {address}, but has neither Ollama's API nor `/v1/models`. Check the address in Settings. \
                 For a server that lists no models, give the whole address that takes requests, such as `/v1/messages`."
            ))],
            Self::KeyMissing => vec![say(&format!("Enter the key for {address} in Settings."))],
            Self::KeyRefused => {
                vec![say(&format!("The key in Settings was sent to {address}, and not accepted. Correct it there."))]
            }
            Self::OnDisk => serve_from_localhost(file_name, system),
            Self::NoModelServed => vec![say(
                "Load a model that can call tools on the server, and check again. If the server lists none, name one in Settings.",
            )],
            Self::OriginRefused => {
                // A browser hides the whole response, so nothing says which server gave it.
                let doubt = if is_local(origin) {
                    " Ollama always allows pages on localhost, so this is probably another program."
                } else {
                    ""
                };
                let lead = say(&format!(
                    "Something answers at {address}, but does not allow this page (CORS).{doubt} \
                     Check the address in Settings."
                ));
                [vec![lead], allow_origin_by_port(address, origin, system)].concat()
            }
            Self::HostRefused => {
                vec![say("Use 127.0.0.1 in Settings, or have your tunnel send `Host: localhost:11434`.")]
            }
            Self::BrowserBlocked => vec![
                say("This site may not reach programs on your computer. Open the site settings from the icon in the \
                     address bar, and allow local network access."),
                say("Or serve Rebound from localhost, which needs no permission."),
            ],
            Self::NoModel => vec![pull("Ollama is running. Pull a model with the button below, or in a terminal:")],
            Self::NoTools => vec![say("Choose a model that can call tools in Settings.")],
            Self::RelayStopped => vec![say(
                "This page gets its model through `rebound serve`. That has stopped, or its computer is out of reach.",
            )],
            Self::NothingBehindRelay => vec![
                say("`rebound serve` cannot use its model server, and its terminal says why. For a server other than \
                     Ollama, start it with `--upstream`."),
                run("If you have Ollama, from ollama.com, start it:", "ollama serve"),
            ],
            Self::NotInRoom => vec![say("Reload the page, and enter the code that the host shows. Your work is kept.")],
        }
    }
}

/// Lists the steps that serve the page's file over HTTP. A page opened from disk has the origin `null`, which Ollama
/// refuses and crashes on if asked to allow.
fn serve_from_localhost(file_name: &str, system: OperatingSystem) -> Vec<FixStep> {
    let python = if system == OperatingSystem::Windows { "py" } else { "python3" };
    vec![
        run(
            "Ollama refuses pages opened from disk. To use a real model, run this in the file's folder:",
            format!("{python} -m http.server 8000 --bind 127.0.0.1"),
        ),
        run("Then open:", format!("http://localhost:8000/{file_name}")),
    ]
}

/// Lists the steps that make the server allow this origin. The port is all that hints at which server it is.
fn allow_origin_by_port(address: &str, origin: &str, system: OperatingSystem) -> Vec<FixStep> {
    let others = [
        (":1234", run("If it is LM Studio, start its server with:", "lms server start --cors")),
        (":8080", run("If it is llama-server, start it with:", format!("--cors-origins {origin}"))),
        (":8000", run("If it is vLLM, start it with:", format!("--allowed-origins '[\"{origin}\"]'"))),
    ];
    if let Some((_, step)) = others.iter().find(|(port, _)| address.ends_with(port)) {
        return vec![step.clone()];
    }
    let others = others.into_iter().map(|(_, step)| step).filter(|_| !address.ends_with(":11434"));
    others.chain([say("If it is Ollama:")]).chain(allow_origin(origin, system)).collect()
}

fn allow_origin(origin: &str, system: OperatingSystem) -> Vec<FixStep> {
    let in_terminal = "If you start Ollama in a terminal, stop it and run:";
    let from_shell = run(in_terminal, format!("OLLAMA_ORIGINS=\"{origin}\" ollama serve"));
    let variable = format!("OLLAMA_ORIGINS \"{origin}\"");
    let unit = format!("[Service]\nEnvironment=\"OLLAMA_ORIGINS={origin}\"");
    match system {
        OperatingSystem::Mac => vec![
            run("Run this, then quit and reopen the Ollama app:", format!("launchctl setenv {variable}")),
            from_shell,
        ],
        OperatingSystem::Windows => {
            vec![run("Quit Ollama from the tray, run this, and start it again:", format!("setx {variable}"))]
        }
        OperatingSystem::Linux => vec![
            run("Run `sudo systemctl edit ollama.service` and add:", unit),
            run("Then restart it:", "sudo systemctl daemon-reload && sudo systemctl restart ollama"),
            from_shell,
        ],
    }
}

/// Whether a page from this origin may reach Ollama with no set-up.
pub fn is_local(origin: &str) -> bool {
    let host = origin.split("://").nth(1).and_then(|rest| rest.split(':').next());
    matches!(host, Some("localhost" | "127.0.0.1"))
}

fn say(text: &str) -> FixStep {
    FixStep { text: text.into(), command: None }
}

fn run(text: &str, command: impl Into<String>) -> FixStep {
    FixStep { text: text.into(), command: Some(command.into()) }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn an_address_is_accepted_as_typed() {
        let cases = [
            ("localhost:11434/", "http://localhost:11434"),
            (" 127.0.0.1 ", "http://127.0.0.1:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("HTTPS://box.test/ollama/api/", "https://box.test/ollama"),
            ("https://box.test/v1/messages", "https://box.test"),
            ("https://box.test/v1beta/openai/chat/completions", "https://box.test/v1beta/openai"),
            ("https://box.test/v1/team/openai/v1", "https://box.test/v1/team/openai/v1"),
            ("", "http://127.0.0.1:11434"),
        ];
        for (typed, url) in cases {
            assert_eq!(base_url(typed), url);
        }
    }

    #[test]
    fn the_fix_names_this_origin_on_every_system_and_never_a_wildcard() {
        for (system, command) in [
            (OperatingSystem::Mac, "launchctl setenv"),
            (OperatingSystem::Windows, "setx"),
            (OperatingSystem::Linux, "systemctl restart"),
        ] {
            let steps = format!("{:?}", ConnectError::OriginRefused.fix("", "https://site.test", "", system));
            assert!(
                ["OLLAMA_ORIGINS", "https://site.test", command].iter().all(|part| steps.contains(part)),
                "{steps}"
            );
            assert!(!steps.contains('*'));
        }
    }
}
