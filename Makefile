.PHONY: demo test lint bench

demo:
	scripts/setup.sh
	cargo run --locked -- demo

test:
	scripts/setup.sh test
	cargo test --locked --workspace

lint:
	scripts/setup.sh test
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	npx oxlint --deny-warnings
	npx tsc --checkJs

bench:
	scripts/setup.sh test
	cargo build --locked --release
	benches/peers/compare.py
	node benches/viewer.mjs
