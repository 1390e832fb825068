//! This is a bare MCP client of `rebound mcp`, which can do what a real one only does by accident.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::Folder;
use super::checks::MAX_WAIT;

/// The command of the test server, quoted for a command line.
pub const LEDGER: &str = concat!("python3 \"", env!("CARGO_MANIFEST_DIR"), "/../../tests/support/ledger_server.py\"");

/// A client with its relay, which is killed when this is dropped.
pub struct McpClient {
    /// The process of `rebound mcp`.
    pub relay: Child,
    input: ChildStdin,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    /// The methods of the notifications that it has passed over.
    pub notifications: Vec<String>,
}

impl McpClient {
    /// Starts `rebound` with these arguments, and does not greet it.
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        let mut command = folder.command(arguments);
        let mut relay = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (input, lines) = (relay.stdin.take().unwrap(), BufReader::new(relay.stdout.take().unwrap()).lines());
        Self { relay, input, lines, last_id: 0, notifications: Vec::new() }
    }

    /// Starts `rebound mcp` with these flags before the test server, and greets it.
    pub async fn of_ledger(folder: &Folder, flags: &str) -> Self {
        let mut client = Self::start(folder, &format!("mcp {flags} -- {LEDGER}"));
        client.request("initialize", json!({})).await;
        client.request("tools/list", json!({})).await;
        client
    }

    /// Writes a line as it is.
    pub async fn write(&mut self, line: &str) {
        self.input.write_all(format!("{line}\n").as_bytes()).await.ok();
    }

    /// Reads the next line, or gives `None` once the relay has ended.
    pub async fn line(&mut self) -> Option<String> {
        tokio::time::timeout(MAX_WAIT, self.lines.next_line()).await.expect("nothing came").unwrap()
    }

    /// Reads the next response, or gives null once the relay has ended.
    pub async fn response(&mut self) -> Value {
        while let Some(line) = self.line().await {
            let message: Value = serde_json::from_str(&line).unwrap();
            let Some(method) = message["method"].as_str() else { return message };
            self.notifications.push(method.into());
        }
        Value::Null
    }

    /// Sends a request, and gives its id.
    pub async fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string())
            .await;
        self.last_id
    }

    /// Sends a request, and gives the next response.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).await;
        self.response().await
    }

    /// Sends a call, and does not wait for it.
    pub async fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({ "name": tool, "arguments": arguments })).await
    }

    /// Makes a call, and gives its text, after "error: " if it is marked as an error.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.begin(tool, arguments).await;
        self.result().await
    }

    /// Gives the same for the next response.
    pub async fn result(&mut self) -> String {
        let response = self.response().await;
        let blocks = response["result"]["content"].as_array().into_iter().flatten();
        let text = blocks.map(|block| block["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n");
        match response["error"]["message"].as_str() {
            Some(message) => format!("protocol error: {message}"),
            None if response["result"]["isError"] == true => format!("error: {text}"),
            None => text,
        }
    }

    /// Closes the relay's input without reading any more, and gives its exit status.
    pub async fn close(self) -> Option<i32> {
        let Self { mut relay, input, lines: _lines, .. } = self;
        drop(input);
        relay.wait().await.unwrap().code()
    }
}
