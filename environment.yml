# The build toolchain, for machines without rustup. scripts/lib/toolchain.sh installs it when needed.
channels: [conda-forge]
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - trunk=0.21.14
  - binaryen=121
