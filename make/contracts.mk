.PHONY: generate-contracts check-contracts

generate: generate-contracts
check-generated: check-contracts

generate-contracts: $(NPM_TOOLS)
	node contracts/compile.mjs

check-contracts: $(NPM_TOOLS)
	node contracts/compile.mjs --check
