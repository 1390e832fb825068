//! Answers a client's requests about one server's tools.

use std::cell::RefCell;
use std::rc::Rc;

use rebound_base::json::{array_at, text_at};
use rebound_base::time::{Clock, format_duration, timeout};
use rebound_core::config::{Effect, Scenario};
use rebound_core::defences::Defence;
use rebound_core::faults::Injector;
use rebound_core::pipeline::CallContext;
use rebound_core::tools::mcp::{McpError, REQUEST_TIMEOUT, protocol};
use rebound_core::tools::{ERROR_PREFIX, ToolRegistry};
use rebound_core::trace::{Call, Conversation, Entry, Event, FailureKind, Journal};
use rebound_llm::Invocation;
use serde_json::{Value, json};

use super::answer::{Answer, ClientRequest};
use super::call_log::{CallLog, RelayedCall};
use super::history::History;
use super::json_rpc::{self, Envelope, LIST};
use super::known_tools::KnownTools;
use super::link::{ServerLink, ServerRequest};
use super::staged_tool::{CallScope, with_clients_meta};
use super::tool_list::{ListedTool, ToolList, offered_name};
use super::write_guard::{Receipt, WriteGuard};
use super::write_record::{Write, WriteRecord};
use super::{guarded_call, notices, results};

/// The faults and defences in front of one MCP server.
pub struct Relay {
    label: String,
    scenario: Scenario,
    injector: Injector,
    clock: Rc<dyn Clock>,
    record: Rc<dyn WriteRecord>,
    log: Option<Rc<CallLog>>,
    lists: KnownTools,
    history: RefCell<History>,
    /// Each write that waits for its tool's turn holds a clone of this.
    queue: Rc<()>,
}

/// One request while it is being answered.
struct Turn<'a> {
    id: &'a str,
    params: &'a str,
    credentials: u64,
    link: Rc<dyn ServerLink>,
}

impl Relay {
    /// Makes a relay with those of the scenario's defences that a relay can have. With a `log`, it keeps every call there.
    pub fn new(
        label: &str,
        mut scenario: Scenario,
        clock: Rc<dyn Clock>,
        record: Rc<dyn WriteRecord>,
        log: Option<Rc<CallLog>>,
    ) -> Self {
        let defences = &mut scenario.policy.defences;
        defences.retain(|defence| defence.about().works_in_relay);
        // The client is the one to decide what a failure means, and it can only do so if it is told the cause.
        if !defences.is_empty() {
            defences.extend([Defence::ReturnErrors, Defence::HelpfulErrors]);
        }
        let injector = Injector::new(&scenario, Rc::new(ToolRegistry::default()));
        let (lists, history, queue) = Default::default();
        Self { label: label.into(), scenario, injector, clock, record, log, lists, history, queue }
    }

    /// Whether it has any defence, so that a server which ends is to be started again.
    pub fn is_defended(&self) -> bool {
        !self.scenario.policy.defences.is_empty()
    }

    /// Answers `tools/list` or `tools/call`. Dropping the future gives up on the request, and a write then stays in doubt.
    pub async fn answer(&self, request: &ClientRequest, link: Rc<dyn ServerLink>) -> (Answer, Option<Receipt>) {
        let Some(message) = Envelope::read(&request.text) else { return Default::default() };
        if request.has_list_changed {
            self.lists.invalidate();
        }
        let turn =
            Turn { id: message.id_text(), params: message.params_text(), credentials: request.credentials, link };
        if message.is(LIST) { (self.list_for_client(&turn).await, None) } else { self.call(&turn).await }
    }

    async fn list_for_client(&self, turn: &Turn<'_>) -> Answer {
        let request = ServerRequest { method: LIST.into(), params: turn.params.into(), headers: Vec::new() };
        let Ok(mut response) = turn.link.send(request).await else { return Answer::default() };
        let result = serde_json::from_str(&response).ok().and_then(|response| protocol::outcome(response).ok());
        let (replaced, mut notices) = (self.injector.replaced_tools(), Vec::new());
        if let Some(mut result) = result {
            let definitions = array_at(&result, "tools").to_vec();
            let is_whole = json_rpc::field(turn.params, "cursor").is_none_or(|cursor| cursor == "null")
                && result.get("nextCursor").is_none_or(Value::is_null);
            self.lists.forget(turn.credentials);
            if is_whole {
                notices = self.unused_settings(&self.remember(definitions, turn.credentials));
            }
            if let Some(tools) = result.get_mut("tools").and_then(Value::as_array_mut).filter(|_| !replaced.is_empty())
            {
                tools.retain_mut(|tool| {
                    let name = offered_name(text_at(tool, "/name"), &replaced);
                    name.zip(tool.get_mut("name")).map(|(name, place)| *place = name.into()).is_some()
                });
                response = json_rpc::response(turn.id, &result);
            }
        }
        Answer { response: Some(results::passed_on(turn.id, &response, &[])), notices, ..Answer::default() }
    }

    /// Says which of the scenario's faults and rules fit none of these tools.
    fn unused_settings(&self, tools: &ToolList) -> Vec<String> {
        // In a run, a tool may be another server's.
        let missing = self.log.is_none().then(|| notices::missing_tools(&self.scenario, &self.label, tools));
        missing.into_iter().flatten().chain(self.scenario.invalid_rules(&tools.start.tools)).collect()
    }

    fn remember(&self, definitions: Vec<Value>, credentials: u64) -> Rc<ToolList> {
        let tools = Rc::new(ToolList::new(definitions, &self.label, &self.scenario, &self.injector.replaced_tools()));
        self.log.iter().for_each(|log| log.add_tools(tools.start.tools.iter()));
        self.lists.update(credentials, &tools);
        tools
    }

    /// Asks the server for its tools, on the relay's own behalf.
    async fn fetch_tools(&self, turn: &Turn<'_>) -> Option<Rc<ToolList>> {
        let page = async |params| {
            let request = ServerRequest {
                method: LIST.into(),
                params: with_clients_meta(params, turn.params),
                headers: Vec::new(),
            };
            let response = turn.link.send(request).await.map_err(|_| McpError::NoResponse)?;
            protocol::outcome(serde_json::from_str(&response).map_err(|_| McpError::NotMcp)?)
        };
        let definitions = timeout(self.clock.as_ref(), REQUEST_TIMEOUT, protocol::all_pages(page)).await?.ok()?;
        Some(self.remember(definitions, turn.credentials))
    }

    /// Gives the tools, and the call as the defences would mend it. The server is asked for its tools if they are not known,
    /// or if the call does not fit them, since they may have changed.
    async fn tools_for(&self, asked: &Invocation, turn: &Turn<'_>) -> (Rc<ToolList>, Invocation) {
        let mended = |tools: &ToolList| {
            let (mut call, context) = (asked.clone(), CallContext { runs: &[], tools: &tools.declared });
            let fits = !self.is_defended() || context.check(&self.scenario.policy, &mut call, &mut Vec::new()).is_ok();
            (fits && tools.find(&call.name).is_some(), call)
        };
        let known = self.lists.current(turn.credentials);
        if let Some((tools, (true, call))) = known.clone().zip(known.as_deref().map(mended)) {
            return (tools, call);
        }
        // A server that will not list its tools may still run them.
        let unlisted = || Rc::new(ToolList::new(vec![json!({ "name": asked.name })], &self.label, &self.scenario, &[]));
        let tools = self.fetch_tools(turn).await.or(known).unwrap_or_else(unlisted);
        let (_, call) = mended(&tools);
        (tools, call)
    }

    async fn call(&self, turn: &Turn<'_>) -> (Answer, Option<Receipt>) {
        let name = json_rpc::field(turn.params, "name").and_then(|name| serde_json::from_str::<String>(&name).ok());
        let asked = Invocation::parse(
            &name.unwrap_or_default(),
            &json_rpc::field(turn.params, "arguments").unwrap_or_default(),
        );
        let logged = RelayedCall { asked: asked.clone(), started: self.clock.now(), ..RelayedCall::default() };
        let logged = Rc::new(RefCell::new(logged));
        self.log.iter().for_each(|log| log.add_call(&logged));
        let (tools, mended) = self.tools_for(&asked, turn).await;
        let unknown = || Rc::new(ListedTool::new(&json!({ "name": asked.name }), &self.label, &self.scenario));
        let target = tools.find(&mended.name).cloned().unwrap_or_else(unknown);
        let journal = self.journal_for(&tools, &mended, turn.credentials);
        let is_guarded = self.scenario.policy.has(Defence::SafeWrites) && target.spec.metadata.effect.may_write();
        let write_guard = match is_guarded && tools.find(&mended.name).is_some() {
            true => match self.guard(&mended, &journal, turn, &logged).await {
                Ok(guard) => Some(guard),
                Err(cause) => return (refused_write(turn.id, &asked.name, &cause), None),
            },
            false => None,
        };
        if let Some((guard, write)) = write_guard.clone().and_then(|it| Some((it.clone(), it.unheard.clone()?))) {
            return self.retell(turn, guard, write, &target);
        }
        let injector = Rc::new(self.injector.for_concurrent_call(tools.declared.clone()));
        let (link, clock, params) = (turn.link.clone(), self.clock.clone(), turn.params.into());
        let (last, faults, attempts) = Default::default();
        let scope =
            CallScope { link, clock, injector, journal, target, params, logged, write_guard, last, faults, attempts };
        let answered = self.run_call(turn, &Rc::new(scope), &tools, &asked).await;
        self.log.iter().for_each(|log| log.note_change());
        answered
    }

    /// Makes the journal for one call, with the earlier calls that bear on it. Each call has its own, since a client's calls
    /// overlap.
    fn journal_for(&self, tools: &ToolList, call: &Invocation, credentials: u64) -> Journal {
        let start = Entry { at: self.clock.now(), event: Event::RunStarted(tools.start.clone()) };
        let history = self.history.borrow();
        let entries = [start].into_iter().chain(history.before(call, credentials).cloned());
        let conversation = Conversation::from_entries(entries).unwrap_or_default();
        Journal::new(Rc::new(conversation.into()), self.clock.clone(), Rc::new(()))
    }

    async fn guard(
        &self,
        call: &Invocation,
        journal: &Journal,
        turn: &Turn<'_>,
        logged: &RefCell<RelayedCall>,
    ) -> Result<Rc<WriteGuard>, String> {
        let (sent, _waiting) = (logged.borrow().started, self.queue.clone());
        let random = getrandom::u32().map_err(|error| format!("it can get no id ({error})"))?;
        let (id, server, credentials) = (format!("{random:08x}"), self.label.clone(), turn.credentials);
        let own =
            Write { id, server, call: call.clone(), sent, credentials, check: None, response: None, expires: None };
        let runs = journal.conversation().runs().to_vec();
        let guard = WriteGuard::take(self.record.clone(), own, &runs).await?;
        guard.recall(journal, self.clock.now(), self.scenario.policy.limits.tool_timeout());
        Ok(Rc::new(guard))
    }

    fn has_waiting_writes(&self) -> bool {
        Rc::strong_count(&self.queue) > 1
    }

    /// Answers a write with the result of the same one, which its client may never have read.
    fn retell(
        &self,
        turn: &Turn<'_>,
        guard: Rc<WriteGuard>,
        write: Write,
        tool: &ListedTool,
    ) -> (Answer, Option<Receipt>) {
        let (signature, age) = (write.call.signature(), format_duration(self.clock.now().since(write.sent)));
        let told = format!("{signature} went through {age} ago, so it did not run again.");
        if write.credentials != turn.credentials {
            let text = format!(
                "{ERROR_PREFIX}{} did not run, since another client has just made the same call.",
                tool.spec.name
            );
            return (
                Answer { response: Some(results::failure(turn.id, &text)), notices: vec![told], ..Answer::default() },
                None,
            );
        }
        let note =
            format!("Note: {told} This is its result. Call it again only if the user wants it done a second time.");
        let response = write.response.as_deref().map(|response| results::passed_on(turn.id, response, &[note]));
        let receipt = guard.retell(write, self.has_waiting_writes());
        (Answer { response, notices: vec![told], ..Answer::default() }, Some(receipt))
    }

    async fn run_call(
        &self,
        turn: &Turn<'_>,
        scope: &Rc<CallScope>,
        tools: &ToolList,
        asked: &Invocation,
    ) -> (Answer, Option<Receipt>) {
        let (effect, known_events) = (scope.target.spec.metadata.effect, scope.journal.conversation().entries().len());
        let replaced_before = self.injector.replaced_tools().len();
        if effect != Effect::Reads {
            self.history.borrow_mut().forget_results();
        }
        let mut answer = Answer::default();
        match self.is_defended() {
            true => guarded_call::run(scope, tools, &self.scenario, asked).await,
            false => answer.response = guarded_call::undefended(scope, turn.id, asked).await,
        }
        let last_call = scope.journal.conversation().runs().last().and_then(|run| run.calls().next_back().cloned());
        let call = last_call.unwrap_or_default();
        if self.injector.replaced_tools().len() > replaced_before {
            self.lists.invalidate();
            self.remember(tools.definitions.clone(), turn.credentials);
            answer.has_list_changed = true;
        }
        if self.is_defended() {
            let entries = scope.journal.conversation().entries().get(known_events..).unwrap_or_default().to_vec();
            if effect != Effect::Reads {
                self.history.borrow_mut().forget_results();
            }
            self.history.borrow_mut().add(&call, effect, turn.credentials, &entries);
            let change = self.change_of_tools(&call, turn).await;
            answer.has_list_changed |= change.is_some();
            let is_open = scope.write_guard.is_some()
                && (call.gave_no_outcome() || call.failure() == Some(FailureKind::Repeated));
            let shown = match is_open {
                true => {
                    guarded_call::look_at_record(
                        scope,
                        tools,
                        call.invocation(),
                        self.scenario.policy.limits.tool_timeout(),
                    )
                    .await
                }
                false => None,
            };
            answer.response = guarded_call::response(scope, turn.id, &call, change.into_iter().chain(shown).collect());
        }
        // In the stateless era, only a client that has subscribed is told.
        answer.has_list_changed &= !turn.params.contains("io.modelcontextprotocol/protocolVersion");
        answer.notices = notices::of_call(&call, scope);
        if self.scenario.policy.has(Defence::SwitchTools) && call.was_left_down() {
            answer.notices.extend(notices::proposed_stand_in(&call.invocation().name, tools));
        }
        let settle = |guard: Rc<WriteGuard>| guard.settle(&call, answer.response.as_deref(), self.has_waiting_writes());
        let receipt = scope.write_guard.clone().and_then(settle);
        scope.logged.borrow_mut().finished = Some(call);
        (answer, receipt)
    }

    /// Says how the tools differ from those that the client was last told of, after a failure that this could explain.
    async fn change_of_tools(&self, call: &Call, turn: &Turn<'_>) -> Option<String> {
        use FailureKind::{BadArguments, BadInput, Declined, TypeDrift, Unexpected, UnknownTool};
        match call.failure()? {
            BadInput | Declined | Unexpected => drop(self.fetch_tools(turn).await),
            UnknownTool | BadArguments | TypeDrift => {}
            _ => return None,
        }
        self.lists.describe_changes(turn.credentials)
    }
}

/// Answers a write that cannot be put on record, and so is not sent.
fn refused_write(id: &str, tool: &str, cause: &str) -> Answer {
    let text = format!("{tool} did not run, since {cause}.");
    let response = Some(results::failure(id, &format!("{ERROR_PREFIX}{text} Tell the user that it was not done.")));
    Answer { response, notices: vec![text], ..Answer::default() }
}
