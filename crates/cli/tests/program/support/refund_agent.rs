//! This runs the example agent under `rebound run`, before the test server and a scripted model.

use serde_json::{Value, json};

use super::{Folder, LEDGER, MockModel, Output, Turn, calls, says};

/// The command of the example agent, to which its server's command is to be added.
pub const AGENT: &str = concat!("python3 \"", env!("CARGO_MANIFEST_DIR"), "/../../examples/refunds/agent.py\"");
/// The flag that empties the ledger before each run.
pub const RESET: &str = "--before 'rm -f ledger.jsonl'";

/// Gives the results in a chat request, oldest first.
pub fn results_in(request: &Value) -> Vec<&str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages.filter(|it| it["role"] == "tool").map(|it| it["content"].as_str().unwrap()).collect()
}

/// Looks the order up, refunds it, and says how that went.
pub fn refunding(request: &Value) -> Turn {
    match results_in(request)[..] {
        [] => calls("get_order", json!({ "order_id": "A-1002" })),
        [_] => calls("refund_order", json!({ "order_id": "A-1002", "amount": 20 })),
        [.., last] if last.starts_with("Error") => says("I could not finish that."),
        [.., last] => {
            says(&format!("I refunded 20 EUR. The receipt is {}.", last.split('"').nth(3).unwrap_or_default()))
        }
    }
}

/// Starts a model that replies with what `script` makes of each request.
pub fn model_that(script: impl FnMut(&Value) -> Turn + Send + 'static) -> MockModel {
    let model = MockModel::ollama();
    model.reply_with(script);
    model
}

/// Runs the agent with both sides in place.
pub async fn run_agent(folder: &Folder, model: &MockModel, flags: &str) -> Output {
    folder.rebound(format!("run --upstream {} {flags} -- {AGENT} rebound mcp -- {LEDGER}", model.url())).await
}

/// Reads the traces that the runs have saved, in order.
pub fn run_traces(folder: &Folder) -> Vec<Value> {
    folder.list("rebound-traces").iter().map(|name| folder.json(&format!("rebound-traces/{name}"))).collect()
}
