// Registers a tiny model that always says the same pieces, so that Ollama's real server, Gemma 4 renderer and parser
// handle output of our choosing. Its one layer is all zeros, so each token depends on the one before alone.
import { createHash } from "node:crypto";

const WIDTH = 64;
const END = 2;
const BASE = ["<unk>", "<s>", "</s>", ...Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`)];
const BASE_KINDS = [2, 3, 3, ...Array(256).fill(6)];
const [U32, I32, F32, STRING, ARRAY] = [4, 5, 6, 8, 9];

const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const u64 = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
const f32 = (values) => Buffer.from(Float32Array.from(values).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const array = (kind, length, bytes) => Buffer.concat([u32(ARRAY, kind), u64(length), bytes]);

function tensors(pieces, endless) {
  const size = BASE.length + pieces;
  const [embedding, output] = [new Float32Array(size * WIDTH), new Float32Array(size * WIDTH)];
  for (let token = 0; token < size; token++) embedding[token * WIDTH + Math.max(0, token - BASE.length + 1)] = 1;
  for (let said = 0; said <= pieces; said++) {
    const next = said < pieces ? BASE.length + said : endless === undefined ? END : BASE.length + endless;
    output[next * WIDTH + said] = 10;
  }
  const zeros = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  return [
    ["token_embd", [WIDTH, size], embedding],
    ["output", [WIDTH, size], output],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, [WIDTH], Array(WIDTH).fill(1)]),
    ...zeros.map((name) => [`blk.0.${name}`, [WIDTH, WIDTH], new Float32Array(WIDTH ** 2)]),
  ];
}

function gguf(pieces, endless) {
  const tokens = [...BASE, ...pieces.map((piece) => piece.replaceAll(" ", "\u2581"))];
  const text = (value) => Buffer.concat([u32(STRING), string(value)]);
  const metadata = Object.entries({
    "general.architecture": text("llama"),
    "general.file_type": u32(U32, 0),
    "llama.context_length": u32(U32, 32768),
    "llama.embedding_length": u32(U32, WIDTH),
    "llama.block_count": u32(U32, 1),
    "llama.feed_forward_length": u32(U32, WIDTH),
    "llama.vocab_size": u32(U32, tokens.length),
    "llama.attention.head_count": u32(U32, 1),
    "llama.attention.head_count_kv": u32(U32, 1),
    "llama.rope.dimension_count": u32(U32, WIDTH),
    "llama.attention.layer_norm_rms_epsilon": Buffer.concat([u32(F32), f32([1e-5])]),
    "tokenizer.ggml.model": text("llama"),
    "tokenizer.ggml.tokens": array(STRING, tokens.length, Buffer.concat(tokens.map(string))),
    "tokenizer.ggml.scores": array(F32, tokens.length, f32(tokens.map(() => 0))),
    "tokenizer.ggml.token_type": array(I32, tokens.length, u32(...BASE_KINDS, ...pieces.map(() => 1))),
    "tokenizer.ggml.bos_token_id": u32(U32, 1),
    "tokenizer.ggml.eos_token_id": u32(U32, END),
    "tokenizer.ggml.unknown_token_id": u32(U32, 0),
  });
  const layers = tensors(pieces.length, endless);
  const parts = [Buffer.from("GGUF"), u32(3), u64(layers.length, metadata.length), ...metadata.flatMap(([key, value]) => [string(key), value])];
  let offset = 0;
  for (const [name, shape, values] of layers) {
    parts.push(string(`${name}.weight`), u32(shape.length), u64(...shape), u32(0), u64(offset));
    offset += values.length * 4;
  }
  const head = Buffer.concat(parts);
  return Buffer.concat([head, Buffer.alloc(-head.length & 31), ...layers.map(([, , values]) => f32(values))]);
}

export async function post(path, body) {
  const response = await fetch(process.env.OLLAMA_URL + path, { method: "POST", body: Buffer.isBuffer(body) ? body : JSON.stringify(body) });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response;
}

/**
 * Gives the model's name. Each piece is one token, so they must differ from each other and from the prompt's last.
 * With `endless`, the piece at that position follows the last, for ever.
 */
export async function scriptedModel(pieces, { parser = "gemma4", renderer = parser, endless } = {}) {
  const weights = gguf(pieces, endless);
  const hash = createHash("sha256").update(weights).digest("hex");
  const model = `scripted-${hash.slice(0, 8)}:latest`;
  await post(`/api/blobs/sha256:${hash}`, weights);
  const files = { "model.gguf": `sha256:${hash}` };
  await post("/api/create", { model, files, renderer, parser, parameters: { num_thread: 1 }, stream: false });
  return model;
}
