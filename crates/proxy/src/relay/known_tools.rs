//! Keeps track of a server's tools for each client: as they are now, and as that client was last told.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rebound_core::tools::list_changes;

use super::tool_list::ToolList;

/// The most clients whose lists are kept.
const MAX_CLIENTS: usize = 100;

/// The lists by their client's credentials, since a server may list other tools for other credentials.
#[derive(Default)]
pub(super) struct KnownTools(RefCell<HashMap<u64, Lists>>);

struct Lists {
    /// This is `None` while the list may be out of date.
    current: Option<Rc<ToolList>>,
    told: Rc<ToolList>,
}

impl KnownTools {
    /// Gives a client's tools, unless they may have changed.
    pub fn current(&self, credentials: u64) -> Option<Rc<ToolList>> {
        self.0.borrow().get(&credentials)?.current.clone()
    }

    /// Takes a fresh list. The first since [`Self::forget`] is the one that the client is taken to know.
    pub fn update(&self, credentials: u64, tools: &Rc<ToolList>) {
        let mut lists = self.0.borrow_mut();
        if lists.len() > MAX_CLIENTS {
            lists.clear();
        }
        let first = || Lists { current: None, told: tools.clone() };
        lists.entry(credentials).or_insert_with(first).current = Some(tools.clone());
    }

    /// Drops what a client knew, since it is listing the tools again.
    pub fn forget(&self, credentials: u64) {
        self.0.borrow_mut().remove(&credentials);
    }

    /// Marks every list as out of date.
    pub fn invalidate(&self) {
        self.0.borrow_mut().values_mut().for_each(|lists| lists.current = None);
    }

    /// Says how a client's tools differ from those that it was told of, if they do.
    pub fn describe_changes(&self, credentials: u64) -> Option<String> {
        let all = self.0.borrow();
        let Lists { current, told } = all.get(&credentials)?;
        list_changes::describe(&told.start.tools, &current.as_ref()?.start.tools)
    }
}
