//! Keeps up with what other tabs do to a conversation, and closes a run that none of them is driving.

use std::rc::Rc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::Clock;
use rebound_core::trace::stored;
use rebound_demo::sample::catalogue;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::MessageEvent;

use super::open_conversation::OpenConversation;
use super::{ChatHistory, save_on_unload};
use crate::features::notices::Topic;
use crate::platform::clock::BrowserClock;
use crate::platform::conversation_db::{NewEvents, StoredRecords};
use crate::platform::{lazy, web_locks};

/// A message between tabs is one of these words, followed by a conversation's id.
const CHANGED: &str = "changed";
const DELETED: &str = "deleted";
const WHO_DRIVES: &str = "who";
const I_DRIVE: &str = "me";

impl ChatHistory {
    /// Starts following the messages of other tabs.
    pub(super) fn listen(self) {
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            match event.data().as_string().unwrap_or_default().split_once(' ') {
                Some((CHANGED, id)) => {
                    self.revision.update(|revision| *revision += 1);
                    spawn_local(self.follow(id.into()));
                }
                Some((DELETED, id)) => self.follow_deletion(id),
                Some((WHO_DRIVES, id)) if self.find_open(id).is_some_and(|open| self.is_running(&open)) => {
                    self.broadcast(I_DRIVE, id)
                }
                Some((I_DRIVE, id)) => self.driven_elsewhere.set_value(id.into()),
                _ => {}
            }
        });
        self.other_tabs
            .get_value()
            .inspect(|channel| channel.set_onmessage(Some(on_message.into_js_value().unchecked_ref())));
    }

    fn broadcast(self, what: &str, id: &str) {
        self.other_tabs.get_value().and_then(|channel| channel.post_message(&format!("{what} {id}").into()).ok());
    }

    /// Tells this tab's list and the other tabs that a conversation has changed.
    pub(super) fn broadcast_change(self, id: &str) {
        self.revision.update(|revision| *revision += 1);
        self.broadcast(CHANGED, id);
    }

    /// Tells this tab's list and the other tabs that a conversation was deleted.
    pub(super) fn broadcast_deletion(self, id: &str) {
        self.revision.update(|revision| *revision += 1);
        self.broadcast(DELETED, id);
    }

    fn follow_deletion(self, id: &str) {
        self.revision.update(|revision| *revision += 1);
        if self.current_if_idle(id).is_some() {
            self.new_chat();
            self.notices.tell(Topic::Conversation, "The conversation that was open here was deleted in another tab.");
        }
    }

    /// Gives the conversation on screen, if it is `id` and this tab has nothing of its own in it.
    fn current_if_idle(self, id: &str) -> Option<Rc<OpenConversation>> {
        Some(self.current.get_value())
            .filter(|open| open.id() == id && open.is_saved() && !self.pane.running.get_untracked())
    }

    async fn catch_up(self, id: &str) -> Option<Rc<OpenConversation>> {
        let length = |open: &OpenConversation| open.conversation.borrow().entries().len();
        let known = length(&*self.current_if_idle(id)?);
        let StoredRecords { header, events } = self.records(id, known).await?;
        // Another tab's Undo can bring back less than this tab has. That is no damage, and a write from here makes a
        // copy.
        if stored::read_header(&header).is_ok_and(|header| header.events < known) {
            return None;
        }
        let read = lazy::record_reader().await?;
        let open = self.current_if_idle(id)?;
        // An earlier message may have brought some of them in the meantime.
        let new = events.get(length(&open).checked_sub(known)?..)?;
        let header = read(&mut open.conversation.borrow_mut(), &header, new, &catalogue());
        self.pane.refresh();
        open.apply_header(header.inspect_err(|error| self.report_damage(id, error)).ok()?);
        Some(open)
    }

    /// Takes over another tab's renaming, so that a conversation which is saved anew from here keeps that title.
    async fn follow_title(self, id: &str) -> Option<()> {
        let open = self.find_open(id)?;
        open.rename(self.db.get_value().await?.header(id).await?.title);
        Some(())
    }

    async fn follow(self, id: String) {
        if self.current_if_idle(&id).is_none() {
            self.follow_title(&id).await;
        }
        let had_open_run = self.pane.read(|conversation| conversation.open_run().is_some());
        if self.catch_up(&id).await.is_some() && !had_open_run {
            self.close_if_abandoned(id).await;
        }
    }

    /// Says whether no tab is driving the open run. The run belongs to whichever tab holds the lock, so this waits for
    /// the lock. Where there are no locks, it asks the other tabs.
    async fn is_abandoned(self, id: &str) -> bool {
        if web_locks::are_supported() {
            return web_locks::acquire(id).await.is_some();
        }
        self.driven_elsewhere.set_value(String::new());
        self.broadcast(WHO_DRIVES, id);
        BrowserClock.sleep(Duration::from_secs(1)).await;
        self.driven_elsewhere.with_value(|driven| driven != id)
    }

    /// Ends the open run on screen as interrupted, once no tab is driving it.
    pub(super) async fn close_if_abandoned(self, id: String) {
        if self.pane.read(|conversation| conversation.open_run().is_none()) || !self.is_abandoned(&id).await {
            return;
        }
        let Some(db) = self.db.get_value().await else { return };
        save_on_unload::recover(&db, self.notices).await;
        let Some(open) = self.catch_up(&id).await else { return };
        let mut conversation = self.pane.read(Clone::clone);
        let saved = conversation.entries().len();
        conversation.interrupt();
        let closing = conversation.entries().get(saved..).unwrap_or_default();
        // A conflict means that another tab was quicker, and catching up shows what it wrote.
        if !closing.is_empty() && web_locks::try_acquire(&id).await.is_some() {
            let added =
                NewEvents { title: &open.title(), saved, entries: closing, verdict: conversation.overall_verdict() };
            db.append(&id, added).await.ok();
            self.broadcast_change(&id);
            self.catch_up(&id).await;
        }
    }
}
