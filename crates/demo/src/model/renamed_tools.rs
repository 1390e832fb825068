//! Lets the demo model follow a tool that has been renamed under it, as far as it has been told.

use rebound_core::agent::history::NOTE_PREFIX;
use rebound_core::tools::list_changes::RENAMED;
use rebound_llm::{Block, Message, Prompt, Reply};

/// Gives what `script` replies when each renamed tool still has the name that the script knows, with the new names put
/// into its calls.
pub fn following_renames(prompt: &Prompt, script: fn(&Prompt) -> Reply) -> Reply {
    let notes: Vec<String> =
        prompt.messages.iter().map(Message::text).filter(|it| it.starts_with(NOTE_PREFIX)).collect();
    let is_offered = |(_, new): &(&str, &str)| prompt.tools.iter().any(|tool| tool.name == *new);
    let renames: Vec<(&str, &str)> = notes.iter().flat_map(|note| renames_in(note)).filter(is_offered).collect();
    if renames.is_empty() {
        return script(prompt);
    }
    let mut known = prompt.clone();
    let blocks = known.messages.iter_mut().flat_map(|message| &mut message.blocks);
    let called =
        blocks.filter_map(|block| if let Block::Call(call) = block { Some(&mut call.function.name) } else { None });
    for name in called.chain(known.tools.iter_mut().map(|tool| &mut tool.name)) {
        renames.iter().find(|(_, new)| new == name).into_iter().for_each(|(old, _)| *name = (*old).into());
    }
    let mut reply = script(&known);
    for name in reply.calls.iter_mut().map(|call| &mut call.function.name) {
        renames.iter().find(|(old, _)| old == name).into_iter().for_each(|(_, new)| *name = (*new).into());
    }
    reply
}

/// Lists the old and the new name of each tool that a note calls renamed.
fn renames_in(note: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = note.split(RENAMED).zip(note.split(RENAMED).skip(1));
    pairs.filter_map(|(before, after)| Some((before.rsplit(' ').next()?, after.split([' ', ',', '.']).next()?)))
}
