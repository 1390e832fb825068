//! Edits a list of parts in place, so that signatures, cache marks and unknown parts stay where they were.

use serde_json::Value;

use crate::{Block, Role};

/// How one format spells the parts of a message.
pub(super) struct PartFormat {
    /// Gives the blocks that a part holds.
    pub read: fn(&Value) -> Vec<Block>,
    /// Writes a block as a new part, if the format has a way to.
    pub write: fn(&Block, Role) -> Option<Value>,
    /// Changes a part so that it holds this block.
    pub update: fn(&mut Value, &Block),
}

impl PartFormat {
    /// Gives the parts that hold `blocks`. Of the `original` parts, only texts, calls and results are ever changed.
    pub fn edit(&self, original: &[Value], blocks: &[Block], role: Role) -> Vec<Value> {
        let before: Vec<Vec<Block>> = original.iter().map(self.read).collect();
        let text = text_of(blocks.iter());
        let is_text_changed = text != text_of(before.iter().flatten());
        let mut new_text = (is_text_changed && !text.is_empty()).then_some(Block::Text(text));
        let old_ids: Vec<&str> = before.iter().filter_map(|blocks| id_of(blocks.first()?)).collect();
        let with_ids: Vec<&Block> = blocks.iter().filter(|block| id_of(block).is_some()).collect();
        let pairs = pair(&old_ids, &with_ids.iter().copied().filter_map(id_of).collect::<Vec<_>>());

        let (mut parts, mut ids_seen, mut first_call) = (Vec::new(), 0, None);
        for (part, old) in original.iter().zip(before.iter().map(|blocks| blocks.first())) {
            let now = match old {
                Some(Block::Text(_)) if is_text_changed => new_text.take(),
                Some(Block::Call(_) | Block::Result(_)) => {
                    first_call.get_or_insert(parts.len());
                    ids_seen += 1;
                    with_ids
                        .iter()
                        .zip(&pairs)
                        .find(|(_, old)| **old == Some(ids_seen - 1))
                        .map(|(now, _)| (*now).clone())
                }
                _ => {
                    parts.push(part.clone());
                    continue;
                }
            };
            let Some(now) = now else { continue };
            let mut part = part.clone();
            if old != Some(&now) {
                (self.update)(&mut part, &now);
            }
            parts.push(part);
        }
        if let Some(part) = new_text.and_then(|text| (self.write)(&text, role)) {
            parts.insert(first_call.unwrap_or(parts.len()).min(parts.len()), part);
        }
        let unpaired = with_ids.iter().zip(&pairs).filter(|(_, old)| old.is_none()).map(|(block, _)| *block);
        let media = blocks.iter().filter(|block| original.is_empty() && matches!(block, Block::Media(_)));
        parts.extend(unpaired.chain(media).filter_map(|block| (self.write)(block, role)));
        parts
    }
}

fn text_of<'a>(blocks: impl Iterator<Item = &'a Block>) -> String {
    blocks.filter_map(|block| if let Block::Text(text) = block { Some(text.as_str()) } else { None }).collect()
}

fn id_of(block: &Block) -> Option<&str> {
    match block {
        Block::Call(call) => Some(&call.id),
        Block::Result(result) => Some(&result.call_id),
        _ => None,
    }
}

/// Gives for each of the `new` ids the position of the `old` one that it stands for: the same id, or else the one in its
/// place if no other claims that.
pub(super) fn pair(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut pairs: Vec<Option<usize>> = Vec::new();
    for (place, id) in new.iter().enumerate() {
        let same = (0..old.len()).find(|at| old.get(*at) == Some(id) && !pairs.contains(&Some(*at)));
        let is_free = old.get(place).is_some_and(|it| !new.contains(it)) && !pairs.contains(&Some(place));
        pairs.push(same.or(is_free.then_some(place)));
    }
    pairs
}

/// Puts `text` in place of the text of a result's content. If that came in parts, its images and unknown fields stay.
pub(super) fn replace_text(content: &mut Value, part_type: &str, text: &str) {
    let Value::Array(parts) = content else { return *content = text.into() };
    let mut first = parts.iter().find(|part| part.get("text").is_some()).and_then(Value::as_object).cloned();
    first.get_or_insert_default().extend([("type".into(), part_type.into()), ("text".into(), text.into())]);
    parts.retain(|part| part.get("text").is_none());
    parts.insert(0, first.into());
}
