//! Runs a user's JavaScript in QuickJS, which has no way to reach a file or the network.
//!
//! Each call gets a new engine on a thread of its own, as it gets a new worker in the page.
//!
//! QuickJS was chosen over Boa, which took seven times as long to build and ran a call five times as slowly.

use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::thread;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::LocalBoxFuture;
use rebound_core::tools::custom::script::SandboxMessage;
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::tools::{TextResult, ToolError};
use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Coerced, Context, Ctx, FromJs, Function, Object, Promise, Runtime};

const MEMORY_MB: usize = 256;
/// The thread has far more, so that endless recursion is the engine's error and not a crash.
const SCRIPT_STACK_MB: usize = 4;
const THREAD_STACK_MB: usize = 16;

/// Runs the scripts of custom tools, within limits on memory and stack.
pub struct QuickJs;

/// Tells the script's thread whether its call is still wanted. Nothing is ever sent: the call's future holds the other
/// end, so dropping that ends the wait and the script.
type Wanted = Rc<Receiver<()>>;

impl Sandbox for QuickJs {
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        Box::pin(async move {
            let (source, input) = (script.source(), script.input());
            let (_while_wanted, wanted) = mpsc::channel();
            let (post, mut posted) = unbounded();
            let work = move || execute(&source, &input, &post, Rc::new(wanted));
            thread::Builder::new().stack_size(THREAD_STACK_MB << 20).spawn(work).map_err(unexpected)?;
            while let Some(message) = posted.next().await {
                if let Some(outcome) = script.receive(message) {
                    return outcome;
                }
            }
            Err(unexpected("the sandbox gave no result"))
        })
    }
}

/// Runs until the body ends, or is no longer wanted.
fn execute(source: &str, input: &str, post: &UnboundedSender<SandboxMessage>, wanted: Wanted) -> rquickjs::Result<()> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(MEMORY_MB << 20);
    runtime.set_max_stack_size(SCRIPT_STACK_MB << 20);
    let watched = wanted.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || !is_wanted(&watched))));
    Context::full(&runtime)?.with(|ctx| {
        if let Err(error) = call(&ctx, source, input, post.clone(), &wanted).catch(&ctx) {
            post.unbounded_send(thrown(&ctx, error)).ok();
        }
    });
    Ok(())
}

/// Runs the event loop: promises, then the next timer. A body that waits for nothing waits until its call times out.
fn call(
    ctx: &Ctx<'_>,
    source: &str,
    input: &str,
    post: UnboundedSender<SandboxMessage>,
    wanted: &Wanted,
) -> rquickjs::Result<()> {
    let host: Object = ctx.eval(include_str!("host.js"))?;
    let method = |name: &str| host.get::<_, Function>(name);
    let mut classic = EvalOptions::default();
    classic.strict = false;
    ctx.eval_with_options::<(), _>(source, classic)?;
    let post = Function::new(ctx.clone(), move |kind, text, stack| post.unbounded_send([kind, text, stack]).is_ok())?;
    let post: Function = method("posting")?.call((post,))?;
    let start: Function = ctx.eval("(input, post) => runTool(tool, input, post)")?;
    let running: Promise = start.call((input, post))?;
    while is_wanted(wanted) {
        match running.finish() {
            Err(rquickjs::Error::WouldBlock) => {}
            settled => return settled,
        }
        let wait: Option<f64> = method("nextTimerInMs")?.call(())?;
        let wait = wait.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok()).unwrap_or(Duration::MAX);
        if wanted.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            method("fireNextTimer")?.call::<_, ()>(())?;
        }
    }
    Ok(())
}

fn is_wanted(wanted: &Wanted) -> bool {
    wanted.try_recv() == Err(TryRecvError::Empty)
}

/// Words an error that nothing caught as a browser's worker reports it.
fn thrown<'js>(ctx: &Ctx<'js>, error: CaughtError<'js>) -> SandboxMessage {
    let (stack, value) = match error {
        CaughtError::Exception(exception) => (exception.stack(), exception.into_value()),
        CaughtError::Value(value) => (None, value),
        CaughtError::Error(error) => return [String::new(), error.to_string(), String::new()],
    };
    let text = Coerced::<String>::from_js(ctx, value).map_or_else(|error| error.to_string(), |text| text.0);
    [String::new(), format!("Uncaught {text}"), stack.unwrap_or_default()]
}

fn unexpected(cause: impl ToString) -> ToolError {
    ToolError::Unexpected(cause.to_string())
}

#[cfg(test)]
mod tests {
    use rebound_core::config::CustomTool;
    use rebound_core::tools::custom::form::{ToolForm, ToolTester};
    use rebound_demo::{bundled, sample};

    use super::*;
    use crate::clock::SystemClock;

    async fn try_out(body: &str, seconds: u64) -> String {
        let form = ToolForm::of(CustomTool { body: body.into(), ..bundled::example_tool() });
        let arguments = r#"{"bill": 90, "people": 4}"#;
        let (state, limit) = (Default::default(), Duration::from_secs(seconds));
        let bench =
            ToolTester { built_in: &sample::catalogue(), sandbox: Rc::new(QuickJs), clock: &SystemClock, limit, state };
        form.try_out(arguments, bench).await
    }

    /// The browser tests put the same cases to the page.
    #[tokio::test]
    async fn the_cases_of_both_sandboxes_hold() {
        let cases: Vec<serde_json::Value> =
            serde_json::from_str(include_str!("../../../../tests/sandbox-cases.json")).unwrap();
        for case in cases {
            let [body, label, told] = ["body", "label", "told"].map(|field| case[field].as_str().unwrap());
            let outcome = try_out(body, if label == "timed out" { 1 } else { 60 }).await;
            assert!(outcome.lines().next().unwrap().contains(label) && outcome.contains(told), "{body} gave {outcome}");
        }
    }

    #[tokio::test]
    async fn a_tool_runs_out_of_memory_alone_and_has_no_network() {
        let hoarding = try_out("const kept = []; for (;;) kept.push(new Uint8Array(1e7))", 60).await;
        assert!(hoarding.starts_with("Your code crashed") && hoarding.contains("out of memory"), "{hoarding}");
        let network = try_out("return [typeof fetch, typeof XMLHttpRequest, typeof WebSocket].join()", 60).await;
        assert_eq!(network, "ok\nundefined,undefined,undefined");
    }

    #[test]
    fn a_script_that_is_no_longer_wanted_ends() {
        for body in
            ["for (;;) {}", "for (;;) await null", "/(a+)+$/.test('a'.repeat(99) + '!')", "await new Promise(() => {})"]
        {
            let (while_wanted, wanted) = mpsc::channel();
            let (post, mut posted) = unbounded();
            let source = Script { body, arguments: &Default::default(), state: &Default::default() }.source();
            let running = thread::spawn(move || execute(&source, "[{}, {}]", &post, Rc::new(wanted)));
            thread::sleep(Duration::from_millis(100));
            assert!(!running.is_finished() && posted.try_recv().is_err(), "{body}");
            drop(while_wanted);
            running.join().unwrap().unwrap();
        }
    }
}
