# shellcheck shell=bash
# A private Ollama for tests, with its own port and models, so that the user's own is left alone.

# Sets OLLAMA_URL. The server stops when the script exits.
start_ollama() {
  need_ollama
  need_node
  local port
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
  export OLLAMA_HOST=127.0.0.1:$port OLLAMA_URL=http://127.0.0.1:$port
  OLLAMA_MODELS=$CACHE/models OLLAMA_ORIGINS='' OLLAMA_NO_CLOUD=1 OLLAMA_NOPRUNE=1 ollama serve >"$CACHE/ollama.log" 2>&1 &
  OLLAMA_PID=$!
  trap 'kill "$OLLAMA_PID" 2>/dev/null || true' EXIT
  for _ in {1..100}; do
    # Not `ollama list`, which on macOS starts the desktop app while no server answers.
    if curl --fail --silent --noproxy 127.0.0.1 --output /dev/null "$OLLAMA_URL/api/version"; then return; fi
    sleep 0.3
  done
  fail "Ollama did not start. Its log is $CACHE/ollama.log."
}

# from_hugging_face MODEL FOLDER FILE... HF_ENDPOINT picks a mirror.
from_hugging_face() {
  local file
  mkdir -p "$2"
  for file in "${@:3}"; do
    curl --fail --location --silent --show-error --retry 3 --output "$2/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/$file" || fail "Could not download $file."
  done
}

# register NAME [FLAG...]: makes $CACHE/NAME the model NAME-tools, and then removes the folder.
register() {
  cp "tests/real-model/Modelfile.$1" "$CACHE/$1/Modelfile"
  (cd "$CACHE/$1" && ollama create "$1-tools" "${@:2}" >"$CACHE/ollama-create.log" 2>&1) ||
    fail "Ollama could not import it. The log is $CACHE/ollama-create.log."
  rm -rf "${CACHE:?}/$1"
}

need_smollm2() {
  if ollama show smollm2-tools >/dev/null 2>&1; then return; fi
  local name=SmolLM2-1.7B-Instruct
  say "Downloading $name (3.4 GB, once)"
  from_hugging_face "HuggingFaceTB/$name" "$CACHE/smollm2/$name" \
    {config,generation_config,tokenizer,tokenizer_config,special_tokens_map}.json model.safetensors
  say "Quantising it (a minute or two)"
  register smollm2 --quantize q8_0
}

need_granite() {
  if ollama show granite-tools >/dev/null 2>&1; then return; fi
  need_python
  need_llama_cpp
  local folder=$CACHE/granite name=granite-3.3-2b-instruct
  say "Downloading $name (5 GB, once)"
  from_hugging_face "ibm-granite/$name" "$folder" \
    {config,tokenizer,tokenizer_config}.json model-0000{1,2}-of-00002.safetensors
  say "Converting and quantising it (a few minutes)"
  python scripts/lib/granite_to_gguf.py "$folder" "$folder/granite-f16.gguf" || fail "Could not convert it."
  llama-quantize "$folder"/granite-{f16,q4}.gguf Q4_0 >"$CACHE/llama-quantize.log" 2>&1 ||
    fail "Could not quantise it. The log is $CACHE/llama-quantize.log."
  register granite
}
