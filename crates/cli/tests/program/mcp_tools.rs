//! Trials on the tools of MCP servers of every age, with and without a token.

use serde_json::{Value, json};

use crate::support::*;

/// A server that exits unless its first message has the method in `$1`. One of its two tools only runs as a task.
const PICKY_SERVER: &str = r#"
read -r line; case $line in *"\"$1\""*) ;; *) exit 1 ;; esac
while :; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *tools/list*) result='{"tools":[{"name":"list_cranes","annotations":{"readOnlyHint":true}},{"name":"dredge","execution":{"taskSupport":"required"}}]}' ;;
    *tools/call*) result='{"content":[{"type":"text","text":"2 cranes."}],"structuredContent":{"cranes":["North","South"]}}' ;;
    *) result='{}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
  read -r line || exit 0
done
"#;

fn asking_for_cranes(folder: &Folder, model: &MockModel) -> String {
    folder.write("questions.txt", "Which cranes are there? => North");
    model.reply_with(|request| match last_message(request)["role"] == "tool" {
        true => says(last_message(request)["content"].as_str().unwrap()),
        false => calls("list_cranes", json!({})),
    });
    format!("trials --address {} --trials 1 --policies Basic --min-rate 1 --questions questions.txt", model.url())
}

#[tokio::test]
async fn a_stdio_server_that_exits_on_the_other_era_s_greeting_is_used() {
    for greeting in ["initialize", "server/discover"] {
        let (folder, model) = (Folder::new(), MockModel::ollama());
        folder.write("server.sh", PICKY_SERVER);
        folder
            .rebound(format!("{} --mcp-stdio 'sh server.sh {greeting}'", asking_for_cranes(&folder, &model)))
            .await
            .assert_exit(0);
        assert_lacks(&model.requests()[0].to_string(), "dredge");
    }
}

#[tokio::test]
async fn a_token_comes_from_the_environment_and_stays_out_of_the_results() {
    const TOKEN: &str = "tok-4817-zq";
    let server = Server::start(|request| {
        let message: Value = serde_json::from_slice(request.body()).unwrap();
        let tools = json!({ "tools": [{ "name": "list_cranes", "annotations": { "readOnlyHint": true } }] });
        let listed = json!({ "content": [{ "type": "text", "text": format!("North, for {TOKEN}") }] });
        let result = if message["method"] == "tools/list" { tools } else { listed };
        let is_let_in = request.headers().get("x-harbour").is_some_and(|it| it == TOKEN);
        if is_let_in { Reply::json(200, json!({ "id": message["id"], "result": result })) } else { Reply::new(401, "") }
    });
    let (mut folder, model) = (Folder::new(), MockModel::ollama());
    folder.set_env("HARBOUR", TOKEN);
    let command = format!("{} --mcp {}", asking_for_cranes(&folder, &model), server.url);
    assert_contains(&folder.rebound(&command).await.assert_refused(), "wants a token");
    assert_lacks(&folder.rebound(format!("{command} --mcp-key {TOKEN}")).await.assert_refused(), TOKEN);
    folder.rebound(format!("{command} --mcp-key X-Harbour=HARBOUR --json results.json")).await.assert_exit(0);
    assert_lacks(&folder.text("results.json"), TOKEN);
}
