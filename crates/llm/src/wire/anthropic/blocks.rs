//! Writes messages as Anthropic's content blocks.

use serde_json::{Value, json};

use crate::wire::chat_format::overlaid;
use crate::wire::chat_messages::{read_message, read_part};
use crate::wire::parts::{PartFormat, replace_text};
use crate::{Block, Message, Role, ToolCall};

pub(super) const BLOCKS: PartFormat = PartFormat { read: |part| vec![read_part(part)], write: write_block, update };

/// Writes a request's messages. All the results of one reply must stand in the one message after it.
pub(super) fn write_messages<'a>(messages: impl Iterator<Item = &'a Message>) -> Vec<Value> {
    let (mut written, mut follows_a_result) = (Vec::<Value>::new(), false);
    for message in messages {
        let is_own_result = message.role == Role::Tool && message.original.is_null();
        let last_content = written.last_mut().and_then(|last| last.get_mut("content")?.as_array_mut());
        match last_content.filter(|_| is_own_result && follows_a_result) {
            Some(content) => content.extend(content_of(message)),
            None if read_message(&message.original).is_some_and(|it| it.blocks == message.blocks) => {
                written.push(message.original.clone());
            }
            None => {
                let role = if message.role == Role::Tool { Role::User } else { message.role };
                written.push(overlaid(
                    message.original.clone(),
                    json!({ "role": role.name(), "content": content_of(message) }),
                ));
            }
        }
        follows_a_result = is_own_result;
    }
    written
}

/// Gives a message's blocks. Its original is a message of a request, or the content of a reply.
fn content_of(message: &Message) -> Vec<Value> {
    let original = message.original.get("content").unwrap_or(&message.original);
    BLOCKS.edit(original.as_array().map_or(&[], Vec::as_slice), &message.blocks, message.role)
}

fn write_block(block: &Block, _: Role) -> Option<Value> {
    Some(match block {
        Block::Text(text) => json!({ "type": "text", "text": text }),
        Block::Media(media) => media.clone(),
        Block::Call(ToolCall { id, function }) => {
            json!({ "type": "tool_use", "id": id, "name": function.name, "input": function.arguments })
        }
        Block::Result(result) => {
            json!({ "type": "tool_result", "tool_use_id": result.call_id, "content": result.text, "is_error": result.is_error })
        }
        _ => return None,
    })
}

fn update(part: &mut Value, block: &Block) {
    let changed = match block {
        Block::Result(result) => {
            let mut content = part.get("content").cloned().unwrap_or_default();
            replace_text(&mut content, "text", &result.text);
            overlaid(json!({ "content": content }), result.is_error.then(|| json!({ "is_error": true })).into())
        }
        other => write_block(other, Role::Assistant).unwrap_or_default(),
    };
    *part = overlaid(part.take(), changed);
}
