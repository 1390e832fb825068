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
    if ollama list >/dev/null 2>&1; then return; fi
    sleep 0.3
  done
  fail "Ollama did not start. Its log is $CACHE/ollama.log."
}

# Registers SmolLM2-1.7B-Instruct as `smollm2-tools`. HF_ENDPOINT picks a mirror.
need_smollm2() {
  if ollama show smollm2-tools >/dev/null 2>&1; then return; fi
  local folder=$CACHE/smollm2 name=SmolLM2-1.7B-Instruct file
  say "Downloading $name (3.4 GB, once)"
  mkdir -p "$folder/$name"
  for file in {config,generation_config,tokenizer,tokenizer_config,special_tokens_map}.json model.safetensors; do
    curl --fail --location --silent --show-error --retry 3 --output "$folder/$name/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/$name/resolve/main/$file" || fail "Could not download $file."
  done
  cp tests/real-model/Modelfile "$folder"
  say "Quantising it (a minute or two)"
  (cd "$folder" && ollama create smollm2-tools --quantize q8_0 >"$CACHE/ollama-create.log" 2>&1) ||
    fail "Ollama could not import it. The log is $CACHE/ollama-create.log."
  rm -rf "$folder"
}
