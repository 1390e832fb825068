"""Usage: granite_to_gguf.py FOLDER OUT.gguf

Writes granite-3.3-2b-instruct's safetensors as a 16-bit GGUF file, since Ollama cannot import them.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

Json = dict[str, Any]


def tensors(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each bfloat16 tensor, widened to float32."""
    for path in sorted(folder.glob("*.safetensors")):
        raw = np.memmap(path, mode="r")
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        for name, entry in json.loads(raw[8:start].tobytes()).items():
            if name != "__metadata__":
                first, last = entry["data_offsets"]
                halves = raw[start + first : start + last].view(np.uint16)
                yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """Rotary pairs are neighbours in GGUF, and half a head apart in the source."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(out: gguf.GGUFWriter, config: Json) -> None:
    out.add_name("granite-3.3-2b-instruct")
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_vocab_size(config["vocab_size"])
    out.add_attention_scale(config["attention_multiplier"])
    out.add_embedding_scale(config["embedding_multiplier"])
    out.add_residual_scale(config["residual_multiplier"])
    out.add_logit_scale(config["logits_scaling"])


def add_tokenizer(out: gguf.GGUFWriter, tokenizer: Json, size: int) -> None:
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    words = {number: word for word, number in tokenizer["model"]["vocab"].items()} | added

    def kind(number: int) -> gguf.TokenType:
        if number not in added:
            return gguf.TokenType.NORMAL
        # A control token is dropped from the output, and Ollama's tool parser has to see this one.
        return gguf.TokenType.USER_DEFINED if added[number] == "<|tool_call|>" else gguf.TokenType.CONTROL

    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("refact")
    out.add_token_list([words[number] for number in range(size)])
    out.add_token_types([kind(number) for number in range(size)])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(0)
    out.add_eos_token_id(0)
    out.add_add_bos_token(False)


def add_weights(out: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    for name, weights in tensors(folder):
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        new_name = names.get_name(name, try_suffixes=(".weight",))
        if new_name is None:
            sys.exit(f"GGUF has no name for the tensor {name}.")
        out.add_tensor(new_name, weights.astype(np.float16) if weights.ndim > 1 else weights)


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    out = gguf.GGUFWriter(target, "granite", use_temp_file=True)
    add_shape(out, config)
    add_tokenizer(out, json.loads((folder / "tokenizer.json").read_bytes()), config["vocab_size"])
    out.add_chat_template(json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"])
    add_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
