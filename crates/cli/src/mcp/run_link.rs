//! This defines what `rebound mcp` and `rebound run` say to each other, as lines of JSON with one connection for each request.
//!
//! During a run, the run decides about every call, and `rebound mcp` only carries the messages. Some agents start a new
//! server for each call, so nothing else could count calls or remember faults.

use rebound_base::versioned::compact;
use rebound_core::config::Scenario;
use rebound_proxy::relay::{Answer, ClientRequest, LinkError, ServerRequest};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::sync::mpsc::UnboundedSender;

use super::lines::{LineReader, line_writer};

/// What one `rebound mcp` was started with.
#[derive(Clone, Serialize, Deserialize)]
pub struct RelaySettings {
    /// This is the same for every process in front of the same server.
    pub identity: String,
    /// This names the server in traces and messages.
    pub label: String,
    /// These are its own faults, rules, limits and defences.
    pub scenario: Scenario,
}

/// The first line of a connection.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    /// The run's secret.
    pub token: String,
    /// The relay that is speaking.
    pub settings: RelaySettings,
    /// The request to answer, or `None` if the relay only announces itself.
    pub request: Option<ClientRequest>,
}

/// A line from the run.
#[derive(Serialize, Deserialize)]
pub enum FromRun {
    /// The relay is part of the run, and has defences there or not.
    Joined(bool),
    /// The server is to be sent this request, which has this number. An earlier one is given up on.
    Send(u64, ServerRequest),
    /// The request that is under way is given up on.
    Cancel,
    /// The server is to be ended.
    Kill,
    /// This is for the client.
    Answered(Answer),
}

/// A later line from the relay.
#[derive(Serialize, Deserialize)]
pub enum ToRun {
    /// The request with this number has come to this.
    Got(u64, Result<String, LinkError>),
    /// The client has read its response.
    Read,
}

/// Sends the lines of one connection, which closes when every clone is gone.
#[derive(Clone)]
pub struct Sender(UnboundedSender<String>);

/// Reads the lines of one connection.
pub struct Receiver(LineReader<OwnedReadHalf>);

/// Splits a connection into its two directions.
pub fn split(stream: TcpStream) -> (Sender, Receiver) {
    stream.set_nodelay(true).ok();
    let (reading, writing) = stream.into_split();
    (Sender(line_writer(writing)), Receiver(LineReader::new(reading)))
}

impl Sender {
    /// Sends a line. If the other side has gone, the receiver finds that out.
    pub fn send(&self, message: &impl Serialize) {
        self.0.send(compact(message)).ok();
    }
}

impl Receiver {
    /// Gives the next line, or `None` once the other side has gone.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next().await?).ok()
    }
}
