//! `rebound serve`, for one computer and for a room. A room listens on loopback here, under the name `room.test`.

use std::time::Duration;

use futures::future::join_all;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "the-host-s-own-key-4821";
const ROOM: &str = "--share --listen 127.0.0.1 --name room.test";

/// A running `rebound serve`, and the link that it printed.
struct Served {
    running: Running,
    link: String,
    _folder: Folder,
}

/// One browser, with its cookie if it has joined a room.
#[derive(Clone)]
struct Browser {
    client: Client,
    origin: String,
    cookie: String,
}

async fn serve(upstream: &str, flags: &str) -> Served {
    let mut folder = Folder::new();
    folder.write("page.html", "<title>The page</title>");
    folder.set_env("REBOUND_API_KEY", KEY);
    let running = folder.rebound(format!("serve --ui page.html --port 0 --upstream {upstream} {flags}"));
    let link = running.line_with(" http://").await.rsplit(' ').next().unwrap().to_owned();
    Served { running, link, _folder: folder }
}

impl Served {
    fn browser(&self) -> Browser {
        let client = Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([]);
        let client = client.resolve("room.test", ([127, 0, 0, 1], 0).into()).build().unwrap();
        Browser { client, origin: self.link.split("/?").next().unwrap().into(), cookie: String::new() }
    }

    async fn attendee(&self) -> Browser {
        let browser = self.browser();
        let welcome = browser.client.get(&self.link).send().await.unwrap();
        let cookie = welcome.headers()["set-cookie"].to_str().unwrap();
        assert_contains(cookie, "HttpOnly");
        Browser { cookie: cookie.split(';').next().unwrap().into(), ..browser }
    }
}

impl Browser {
    fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.origin)).header("Cookie", &self.cookie)
    }

    fn post(&self, path: &str, body: Value) -> RequestBuilder {
        self.client.post(format!("{}{path}", self.origin)).header("Cookie", &self.cookie).body(body.to_string())
    }

    fn ask(&self, path: &str, question: &str) -> RequestBuilder {
        self.post(path, json!({ "model": "any", "messages": [user(question)] }))
    }
}

async fn sent(request: RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

fn echo(request: &Value) -> Turn {
    says(last_message(request)["content"].as_str().unwrap())
}

#[tokio::test]
async fn it_serves_the_page_and_relays_the_model_with_a_key_that_the_page_never_gets() {
    let model = MockModel::openai(KEY);
    model.reply_with(|_| says(&format!("It is {KEY}")));
    let served = serve(model.url(), "").await;
    let browser = served.browser();
    assert!(served.link.starts_with("http://127.0.0.1:"));
    assert_eq!(sent(browser.get("/")).await, (200, r#"<meta id="rebound-serve"><title>The page</title>"#.into()));
    assert_contains(&sent(browser.get("/v1/models")).await.1, "class-model");
    let (status, reply) = sent(browser.ask("/v1/chat/completions", "The key?")).await;
    assert_eq!((status, reply.contains(KEY), reply.contains("[key]")), (200, false, true));
}

#[tokio::test]
async fn another_site_another_host_name_and_another_route_never_reach_the_model_server() {
    let model = MockModel::ollama();
    let served = serve(model.url(), "").await;
    let ask = || served.browser().ask("/api/chat", "Hi");
    assert_eq!(sent(ask().header("Origin", "http://localhost:3000")).await.0, 403);
    assert_eq!(sent(ask().header("Host", "room.test")).await.0, 403);
    assert_eq!(sent(served.browser().post("/api/delete", json!({}))).await.0, 404);
    assert!(model.requests().is_empty());
    assert_eq!(sent(ask().header("Origin", &served.link)).await.0, 200);
}

#[tokio::test]
async fn a_refused_key_is_named_in_the_terminal_and_not_quoted_to_the_page() {
    let model = MockModel::openai("another-key-altogether");
    let served = serve(model.url(), "").await;
    let (status, reply) = sent(served.browser().ask("/v1/chat/completions", "Hi")).await;
    assert_eq!((status, reply.contains("Wrong key")), (502, false));
    assert_contains(&served.running.stop(Signal::SIGINT).await.assert_exit(0).stderr, "Check REBOUND_API_KEY");
}

#[tokio::test]
async fn a_room_answers_only_with_its_code_and_only_about_its_one_model() {
    let model = MockModel::ollama();
    model.install("private-model", &["tools"]);
    let served = serve(model.url(), ROOM).await;
    let (stranger, attendee) = (served.browser(), served.attendee().await);
    assert_contains(&sent(stranger.get("/")).await.1, "Join code");
    assert_eq!(sent(stranger.get("/?join=AAAA-AAAA")).await.0, 403);
    let typed = served.link.rsplit('=').next().unwrap().to_lowercase().replace('-', "+");
    assert_eq!(sent(stranger.get(&format!("/?join={typed}"))).await.0, 303);
    let forged =
        Browser { cookie: format!("{}=AAAA.1", attendee.cookie.split('=').next().unwrap()), ..stranger.clone() };
    for outsider in [stranger, forged] {
        for request in [outsider.ask("/api/chat", "Hi"), outsider.get("/api/tags"), outsider.get("/rebound/invitation")]
        {
            assert_eq!(sent(request).await.0, 403);
        }
    }
    for path in ["/api/pull", "/api/delete", "/api/ps", "/api/generate", "/v1/chat/completions"] {
        assert_eq!(sent(attendee.post(path, json!({ "model": "gemma4:e2b" }))).await.0, 404);
    }
    assert_eq!(sent(attendee.ask("/api/chat", &"a".repeat(1 << 20))).await.0, 413);
    assert!(model.requests().is_empty());
    assert_lacks(&sent(attendee.get("/api/tags")).await.1, "private-model");
    assert_eq!(sent(attendee.ask("/api/chat", "Hi")).await.0, 200);
    assert_eq!(model.requests()[0]["model"], "gemma4:e2b");
}

#[tokio::test]
async fn thirty_attendees_take_turns_and_each_gets_only_their_own_replies() {
    let model = MockModel::ollama();
    model.play([says("Wait.").then_hangs()]);
    let served = serve(model.url(), ROOM).await;
    let attendees = join_all((0..30).map(|_| served.attendee())).await;
    // This reply keeps the model until all are in the queue.
    let blocking = served.attendee().await.ask("/api/chat", "First").send().await.unwrap();
    model.reply_with(echo);
    let questions = (0..30).flat_map(|seat| vec![seat; if seat == 0 { 10 } else { 2 }]);
    let asking = join_all(questions.map(async |seat| {
        let (status, reply) = sent(attendees[seat].ask("/api/chat", &format!("<{seat}>"))).await;
        assert_eq!((status, reply.matches('<').count()), (200, 1));
        assert_contains(&reply, &format!("<{seat}>"));
    }));
    let places = async {
        let place = async |attendee: &Browser| sent(attendee.get("/rebound/place")).await.1.parse::<usize>().ok();
        let mut places = vec![None];
        while places.contains(&None) {
            tokio::time::sleep(Duration::from_millis(20)).await;
            places = join_all(attendees.iter().map(place)).await;
        }
        drop(blocking);
        places.sort();
        assert_eq!(places, (1..=30).map(Some).collect::<Vec<_>>());
    };
    tokio::time::timeout(Duration::from_secs(60), async { tokio::join!(asking, places) }).await.unwrap();
    let first_round: std::collections::HashSet<String> =
        model.requests()[1..=30].iter().map(|request| last_message(request).to_string()).collect();
    assert_eq!(first_round.len(), 30);
}

#[tokio::test]
async fn a_room_does_not_open_without_a_model() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    folder.write("page.html", "<title>");
    let flags = format!("serve --ui page.html --port 0 --upstream {} {ROOM} --model gone", model.url());
    assert_contains(&folder.rebound(flags).await.assert_refused(), "The model gone is not installed");
}
