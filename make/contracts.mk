.PHONY: generate-contracts check-generated-contracts

generate-contracts: node_modules
	node contracts/compile.mjs

check-generated-contracts: node_modules
	node contracts/compile.mjs --check
